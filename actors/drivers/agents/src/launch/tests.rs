//! What each agent is started with, on a first run and on a later one.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use expect_test::{Expect, expect};
use serde_json::Value;
use tempfile::TempDir;

use super::*;
use crate::fixtures::{config, prompt, session};

const ID: &str = "0a1b2c3d-0000-7000-8000-000000000001";
const CLAUDE_PROMPT: &str = r#"{"type":"user","message":{"content":"hi"}}"#;
const CODEX_PROMPT: &str =
    r#"{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage"}}}"#;

/// A home folder in which every agent is installed.
struct Machine(TempDir);

impl Machine {
    fn new() -> Self {
        let machine = Self(TempDir::new().unwrap());
        for name in ["claude", "codex", "agent", "copilot", "opencode", "aider"] {
            let path = machine.write(&format!("bin/{name}"), "");
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        machine
    }

    fn write(&self, path: &str, line: &str) -> PathBuf {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("{line}\n")).unwrap();
        path
    }

    fn launch(&self, session: &Session, json: &str) -> Result<Invocation, Problem> {
        let home = self.0.path();
        let (text, bin) = (home.to_str().unwrap(), home.join("bin"));
        launch(&Launch {
            session,
            config: &config(json),
            cwd: home,
            env: &[("HOME", text), ("PATH", bin.to_str().unwrap())].into_iter().collect(),
            muster: &bin.join("it's muster"),
            briefing: None,
            chore: &[],
            first_prompt: Some(&prompt(1, "/first")),
        })
    }

    #[track_caller]
    fn check(&self, session: &Session, json: &str, expected: Expect) {
        let spec = self.launch(session, json).unwrap().spec;
        let words = spec.argv.iter().map(|word| if word.starts_with('{') { "{…}" } else { word });
        let line =
            words.collect::<Vec<_>>().join(" ").replace(self.0.path().to_str().unwrap(), "~");
        assert_eq!(spec.prompt_in_argv.is_some(), line.contains("first"));
        expected.assert_eq(&line.replace(&pinned_id(session, self.0.path()), "PINNED"));
    }
}

fn restarted(agent: &str) -> Session {
    let tier = Tier { alias: "S".into(), label: String::new() };
    let tier = ["claude", "codex"].contains(&agent).then_some(tier);
    Session {
        run: 2,
        program: Program::Agent { agent: agent.into(), tier, profile: None },
        conversation: Some(Conversation { id: ID.into(), transcript: None }),
        model: Some("big".into()),
        effort: Some("high".into()),
        ..session(agent)
    }
}

#[test]
fn a_first_run() {
    let (machine, skip) = (Machine::new(), r#"{"agent": {"skip_permissions": true}}"#);
    machine.check(
        &session("claude"),
        skip,
        expect!["~/bin/claude --settings {…} --dangerously-skip-permissions --session-id PINNED"],
    );
    machine.check(&session("codex"), skip, expect![[r#"~/bin/codex --no-daemon -c tui.terminal_title=["activity","thread-id"] --dangerously-bypass-approvals-and-sandbox"#]]);
    machine.check(&session("cursor"), skip, expect![[r#"~/bin/agent -- \/first"#]]);
    machine.check(
        &session("copilot"),
        skip,
        expect![[r#"~/bin/copilot --session-id PINNED --allow-all --interactive=\/first"#]],
    );
    machine.check(
        &session("opencode"),
        skip,
        expect![[r#"~/bin/opencode --prompt=\/first --auto"#]],
    );
}

#[test]
fn unattended_agents_skip_permissions_by_a_setting_of_their_own() {
    let (machine, attended) = (Machine::new(), session("claude"));
    let unattended = Session { unattended: true, ..attended.clone() };
    let asking = || expect!["~/bin/claude --settings {…} --session-id PINNED"];
    let autonomous = r#"{"agent": {"autonomous_skip_permissions": true}}"#;
    machine.check(&unattended, "{}", asking());
    machine.check(&unattended, r#"{"agent": {"skip_permissions": true}}"#, asking());
    machine.check(&attended, autonomous, asking());
    machine.check(
        &unattended,
        autonomous,
        expect!["~/bin/claude --settings {…} --dangerously-skip-permissions --session-id PINNED"],
    );
}

#[test]
fn a_later_run_resumes_at_the_model_last_seen_if_there_is_anything_to_resume() {
    let machine = Machine::new();
    let json = r#"{"agents": {"codex": {"args": ["-m", "small"]},
        "aider": {"command": "aider", "args": ["-v"], "resume_args": ["--resume"]}}}"#;
    machine.write(&format!(".claude/projects/p/{ID}.jsonl"), r#"{"type":"mode"}"#);
    machine.check(
        &restarted("claude"),
        json,
        expect!["~/bin/claude --settings {…} --model big --effort high --session-id PINNED"],
    );
    machine.check(&restarted("codex"), json, expect![[r#"~/bin/codex -c model_reasoning_effort="low" --no-daemon -c tui.terminal_title=["activity","thread-id"] -m big -c model_reasoning_effort="high""#]]);
    machine.write(&format!(".claude/projects/p/{ID}.jsonl"), CLAUDE_PROMPT);
    machine.write(&format!(".codex/sessions/2026/01/02/rollout-x-{ID}.jsonl"), CODEX_PROMPT);
    machine.check(&restarted("claude"), json, expect!["~/bin/claude --settings {…} --model big --effort high --resume 0a1b2c3d-0000-7000-8000-000000000001"]);
    machine.check(&restarted("codex"), json, expect![[r#"~/bin/codex resume 0a1b2c3d-0000-7000-8000-000000000001 -c model_reasoning_effort="low" -C ~ --no-daemon -c tui.terminal_title=["activity","thread-id"] -m big -c model_reasoning_effort="high""#]]);
    machine.check(
        &restarted("opencode"),
        json,
        expect!["~/bin/opencode --session 0a1b2c3d-0000-7000-8000-000000000001"],
    );
    machine.check(&restarted("aider"), json, expect!["~/bin/aider -v --resume"]);
}

#[test]
fn a_pinned_id_is_the_same_for_one_run_and_differs_for_another() {
    let machine = Machine::new();
    let id = |session: &Session| machine.launch(session, "{}").unwrap().conversation.unwrap().id;
    let first = session("claude");
    assert_eq!(id(&first), id(&first));
    assert_ne!(id(&first), id(&Session { run: 2, ..first.clone() }));
    assert_ne!(id(&first), id(&Session { id: muster_events::SessionId(2), ..first.clone() }));
}

#[test]
fn the_users_own_settings_are_kept_beside_the_hooks() {
    let machine = Machine::new();
    machine.write("mine.json", r#"{"tui": "default", "hooks": {"Stop": ["theirs"]}}"#);
    let with = |value: &str| {
        let json = format!(r#"{{"agents": {{"claude": {{"args": ["--settings={value}"]}}}}}}"#);
        machine.launch(&session("claude"), &json)
    };
    let settings: Value = serde_json::from_str(&with("mine.json").unwrap().spec.argv[2]).unwrap();
    assert_eq!(
        (&settings["tui"], &settings["hooks"]["Stop"][0]),
        (&"default".into(), &"theirs".into())
    );
    let command = settings["hooks"]["Stop"][1]["hooks"][0]["command"].as_str().unwrap();
    assert!(command.ends_with(r"/it'\''s muster' hook"), "{command}");
    assert!(with("missing.json").unwrap_err().to_string().contains("missing.json"));
}
