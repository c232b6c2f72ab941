//! Which agent starts, and with what arguments.

use std::fs;

use serde_json::json;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, items, text};

#[test]
fn the_default_agent_is_claude_or_the_configured_one() {
    let fleet = Fleet::new();
    assert_eq!(fleet.start(&["new"]).row()["agent"], "claude");
    fleet.configure("setup:\n  default_agent: codex\n");
    assert_eq!(fleet.start(&["new"]).row()["agent"], "codex");
}

#[test]
fn an_unknown_or_missing_agent_is_an_error_and_never_a_fallback() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).ok();
    let unknown = fleet.muster(&["spawn", "w", "--agent", "codx"]).run();
    assert_ne!(unknown.code, Some(0));
    assert_mentions(&unknown.stderr, &["codx", "codex"]);

    fs::remove_file(fleet.bin("claude")).unwrap();
    assert_mentions(&fleet.muster(&["spawn", "w"]).fails(1), &["claude", "Hint"]);
    assert!(fleet.sessions().is_empty());
}

#[test]
fn every_built_in_agent_is_found_once_installed_and_gets_its_first_prompt() {
    let fleet = Fleet::new();
    let installed = || -> Vec<_> {
        let agents = items(&fleet.json(&["agent"])).into_iter();
        agents.filter(|agent| agent["path"].is_string()).map(|it| text(&it["id"])).collect()
    };
    assert_eq!(installed(), ["claude", "codex"]);

    for (agent, program) in
        [("cursor", "cursor-agent"), ("copilot", "copilot"), ("opencode", "opencode")]
    {
        assert_mentions(&fleet.muster(&["new", "--agent", agent]).fails(1), &[program]);
        fleet.install(program, r#"printf '<%s>\n' "$@"; read _"#);
        assert!(installed().iter().any(|id| id == agent));
        fleet.start(&["new", "--agent", agent, "--prompt", "two words"]).wait_for_text("two words");
    }
}

#[test]
fn a_configured_agent_gets_its_arguments_and_resumes_with_its_own() {
    let fleet = Fleet::with_aider();
    let agent = fleet.agent("aider");
    assert_eq!(agent.witnessed("start")[0]["argv"], json!(["--model", "sonnet"]));
    agent.send("hello");
    agent.wait_for_text("echo: hello");
    assert!(items(&agent.restart()["argv"]).contains(&json!("--resume")));
}

#[test]
fn a_ready_pattern_replaces_the_guess() {
    let fleet = Fleet::new();
    fleet.configure("agents:\n  mine:\n    command: aider\n    ready_patterns: ['>']\n");
    assert_eq!(fleet.agent("mine").row()["inferred"], false);
}

#[test]
fn a_tier_picks_the_model_and_an_unknown_one_lists_the_others() {
    let fleet = Fleet::new();
    fleet.configure(
        "agents:\n  codex:\n    models:\n      default: M\n      tiers:\n        \
         - {alias: S, label: Quick, args: [-m, small]}\n        - {alias: M, args: [-m, middle]}\n",
    );
    for (args, model) in [
        (&["--agent", "claude", "--tier", "S"][..], "haiku"),
        (&["--agent", "codex", "--tier", "S"], "small"),
        (&["--agent", "codex"], "middle"),
    ] {
        let agent = fleet.start(&[&["new"], args].concat());
        agent.ask("hello");
        assert_mentions(&text(&agent.witnessed("start")[0]["model"]), &[model]);
        agent.wait_for_row(model, |row| row["model"].as_str().is_some_and(|it| it.contains(model)));
    }
    let refusal = fleet.muster(&["new", "--agent", "codex", "--tier", "XL"]).run().stderr;
    assert_mentions(&refusal, &["XL", "S", "M"]);
}

#[test]
fn hooks_are_passed_per_launch_and_no_file_of_the_agents_is_edited() {
    let fleet = Fleet::new();
    let [claude, codex] = ["claude", "codex"].map(|agent| fleet.agent(agent));
    assert_mentions(&claude.witnessed("start")[0]["argv"].to_string(), &["--settings"]);
    assert!(!codex.witnessed("start")[0]["argv"].to_string().contains("hooks"));
    let files = files_below(&fleet.user_home);
    let is_expected = |file: &&std::path::PathBuf| {
        file.ends_with(".gitconfig") || file.extension().is_some_and(|it| it == "lock")
    };
    assert_eq!(files.iter().find(|file| !is_expected(file)), None);
}

#[test]
fn transcripts_are_followed_to_where_the_agent_is_told_to_keep_them() {
    let fleet = Fleet::new();
    for (agent, variable) in [("claude", "CLAUDE_CONFIG_DIR"), ("codex", "CODEX_HOME")] {
        let elsewhere = fleet.root.join("elsewhere");
        let new = fleet.muster(&["new", "--json", "--agent", agent]).env(variable, &elsewhere);
        let session = fleet.session(&new.json());
        session.ask("hello");
        assert_eq!(session.row()["conversation"], session.witnessed("prompt")[0]["conversation"]);
    }
}

#[test]
fn cursor_is_asked_for_one_conversation_and_resumes_it() {
    const ID: &str = "0b7e1c52-6f0a-4c1d-9a53-2d8f4e7a9b10";
    let fleet = Fleet::new();
    let create = format!("echo {ID} >> chats; echo {ID}; exit");
    let script = format!(r#"if [ "$1" = create-chat ]; then {create}; fi; echo "$$: $*"; read _"#);
    fleet.install("cursor-agent", &script);
    fleet.muster(&["daemon", "start"]).ok();
    fleet.arm_fault("session.after_launch", "kill");
    let agent = fleet.start(&["new", "--agent", "cursor"]);
    for _ in 0..2 {
        agent.wait_for_text(&format!("{}: --resume {ID}", agent.pid()));
        assert_eq!(agent.row()["conversation"], ID);
        fleet.muster(&["restart", &agent.id]).ok();
    }
    assert_eq!(std::fs::read_to_string(agent.folder().join("chats")).unwrap().lines().count(), 1);
}

#[test]
fn an_agent_that_takes_no_briefing_is_told_it_in_a_prompt() {
    let fleet = Fleet::new();
    fleet.configure("agent: {coordination_prompt: Plan.}\nagents: {aider: {command: aider}}\n");
    let new = ["new", "--agent", "aider", "--prompt", "go"];
    fleet.start(&[&new[..], &["--coordination"]].concat()).wait_for_received(&["Plan.", "go"]);
    fleet.start(&new).wait_for_received(&["go"]);
}
