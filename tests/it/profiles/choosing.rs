//! Adding profiles, spawning on them, and moving a conversation between them.

use serde_json::json;

use super::{read, with_profiles, write};
use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, items, text};

fn transcripts(fleet: &Fleet, folder: &str) -> usize {
    let files = files_below(&fleet.user_home.join(folder));
    files.iter().filter(|file| file.extension().is_some_and(|it| it == "jsonl")).count()
}

#[test]
fn a_worktree_gets_the_profile_of_its_main_checkout() {
    let fleet = with_profiles("");
    let first = fleet.start(&["new", "a"]);
    first.ask("hello");
    assert_eq!(first.row()["profile"], "work");
    assert_eq!((transcripts(&fleet, ".claude-work"), transcripts(&fleet, ".claude-home")), (1, 0));
    assert_eq!(fleet.start(&["spawn", "a"]).row()["profile"], "work");
    let inside = fleet.muster(&["run", "--dry-run", "--json"]).cwd(first.folder()).json();
    assert_eq!((&inside["profile"], &inside["chosen_by"]), (&json!("work"), &json!("root")));

    let neighbour = fleet.repository("demo-two");
    let other = fleet.start(&["new", "b", "--repo", neighbour.to_str().unwrap()]);
    assert_eq!(other.row()["profile"], "home");
    assert_eq!(fleet.start(&["spawn", "b", "--profile", "cx"]).row()["agent"], "codex");
    assert_mentions(&fleet.muster(&["ls"]).ok(), &["claude@work", "codex@cx"]);
    assert_mentions(&fleet.muster(&["new", "c", "--profile", "wrk"]).fails(1), &["cx, home, work"]);
    assert_mentions(&fleet.muster(&["profile", "remove", "cx"]).fails(1), &["is on profile cx"]);
}

#[test]
fn a_restart_takes_the_conversation_to_another_profile_of_the_same_agent() {
    let fleet = with_profiles("");
    let agent = fleet.agent("claude");
    agent.ask("remember");
    let before = agent.row();
    let refusal = fleet.muster(&["restart", "s1", "--profile", "cx"]).fails(1);
    assert_mentions(&refusal, &["Profile cx runs codex, not claude"]);
    assert_eq!(agent.row()["pid"], before["pid"]);

    fleet.json(&["restart", "s1", "--profile", "home"]);
    agent.ask("again");
    assert_eq!(agent.row()["conversation"], before["conversation"]);
    assert_eq!((transcripts(&fleet, ".claude-work"), transcripts(&fleet, ".claude-home")), (0, 1));
    fleet.kill_daemon();
    agent.restart();
    let after = agent.row();
    assert_eq!(
        (text(&after["profile"]), &after["conversation"]),
        ("home".into(), &before["conversation"])
    );
}

#[test]
fn profiles_are_added_listed_and_removed_without_touching_the_rest() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&["profile"]).ok(), &["No profiles yet"]);
    let config = "# Mine\nprofiles:\n  old: {}\n";
    fleet.configure(config);
    let refusal = fleet.muster(&["profile", "add", "x", "--agent", "codx"]).fails(1);
    assert_mentions(&refusal, &["no agent is called `codx`", "`codex`"]);
    fleet.json(&[
        "profile",
        "add",
        "cx",
        "--agent",
        "codex",
        "--config-dir",
        "~/c x",
        "--roots",
        ".",
    ]);
    let cx = json!({
        "name": "cx", "agent": "codex", "config_dir": fleet.user_home.join("c x"),
        "roots": [fleet.repo], "default": false, "here": true,
    });
    assert_eq!(items(&fleet.json(&["profile", "list"]))[0], cx);
    fleet.json(&["profile", "remove", "cx"]);
    assert_eq!(read(fleet.home.join("config.yaml")), config);
}

#[test]
fn another_tools_profiles_and_hooks_are_imported_once() {
    let fleet = Fleet::new();
    let file = write(
        &fleet,
        ".config/lazy-harness/config.toml",
        r#"
        [agent]
        type = "claude-code"
        [profiles]
        default = "mine"
        [profiles.mine]
        config_dir = "~/.mine"
        billing_model = "flat_rate"
        [profiles.lab]
        agent = "codex"
        roots = ["~/lab"]
        [hooks.session_stop]
        scripts = ["session-export"]
        [hooks.pre_tool_use]
        external = ["true", { command = "echo 'no: #1' >&2; exit 2", matcher = "Edit|Write" }]
    "#,
    );
    let imported = fleet.json(&["profile", "import"]);
    assert_eq!(imported["added"], json!(["mine", "lab"]));
    assert_mentions(&imported["left_out"].to_string(), &["billing_model", "session-export"]);
    assert_eq!(fleet.json(&["profile", "import"])["added"], json!([]));
    let listed = fleet.json(&["profile"]);
    assert_eq!((&listed[0]["agent"], &listed[1]["default"]), (&json!("codex"), &json!(true)));
    assert_eq!(fleet.json(&["deploy"])[0]["omitted"], json!([]));
    let denied = super::hooks::call(&fleet, ".mine", "pre_tool_use", &json!({"tool_name": "Edit"}));
    assert_mentions(&denied.fails(2), &["no: #1"]);

    std::fs::write(&file, "[profiles.x]\nagent = 'gemini'").unwrap();
    assert_mentions(
        &fleet.muster(&["profile", "import"]).fails(1),
        &["no agent is called `gemini`"],
    );
}
