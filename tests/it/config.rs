//! A mistake in the config names its place, and harmless oddities just work.

use std::fs;

use crate::harness::{Fleet, assert_mentions};

#[test]
fn a_wrong_value_or_bad_yaml_names_the_file_line_and_key() {
    let fleet = Fleet::new();
    let file = fleet.home.join("config.yaml");
    let cases: [(&str, &[&str]); 3] = [
        (
            "# timing\nterminal:\n  agent_dead_on_arrival_ms: soon\n",
            &["config.yaml:3:", "terminal.agent_dead_on_arrival_ms"],
        ),
        (
            "agents:\n  mine:\n    command: aider\n    args: {a: b}\n",
            &["config.yaml:4:", "agents.mine.args"],
        ),
        ("setup:\n  default_agent: \"claude\n", &["config.yaml:2:"]),
    ];
    for (yaml, mentions) in cases {
        fleet.configure(yaml);
        let error = fleet.muster(&["new", "w"]).fails(1);
        assert_mentions(&error, &[file.to_str().unwrap()]);
        assert_mentions(&error, mentions);
        assert_eq!(fs::read_to_string(&file).unwrap(), yaml);
    }
    fleet.configure("");
    assert_eq!(fleet.json(&["new", "w"])["workspace"], "demo/w");
}

#[test]
fn a_config_that_breaks_later_leaves_running_agents_in_reach() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    fleet.configure("terminal: [");
    fleet.kill_daemon();
    agent.keys(&["y", "enter"]);
    agent.wait_for_text("echo: y");
    fleet.muster(&["stop", &agent.id]).ok();
}

#[test]
fn an_unknown_key_warns_with_the_nearest_known_one() {
    let fleet = Fleet::new();
    fleet.configure("setup:\n  defualt_agent: codex\n");
    let output = fleet.muster(&["new", "--json"]).run().exited_with(0);
    assert_mentions(&output.stderr, &["defualt_agent", "default_agent"]);
    assert_eq!(fleet.session(&output.json()).row()["agent"], "claude");
}

#[test]
fn a_byte_order_mark_crlf_and_a_tilde_just_work() {
    let fleet = Fleet::new();
    fs::rename(fleet.bin("aider"), fleet.user_home.join("my-agent")).unwrap();
    fleet.configure("\u{feff}agents:\r\n  mine:\r\n    command: ~/my-agent\r\n");
    let output = fleet.muster(&["new", "--json", "--agent", "mine"]).run().exited_with(0);
    assert_eq!(output.stderr, "");
    fleet.session(&output.json()).wait_for_text("Scripted agent");
}

#[test]
fn a_setting_that_decisions_depend_on_is_logged_when_it_changes() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).ok();
    fleet.configure("terminal:\n  agent_dead_on_arrival_ms: 1234\n");
    fleet.muster(&["spawn", "w", "--shell"]).ok();
    fleet.muster(&["daemon", "restart"]).ok();
    let changes = fleet.records(&["--type", "settings.changed"]);
    let values: Vec<_> = changes.iter().map(|it| &it["data"]["agent_dead_on_arrival_ms"]).collect();
    assert_eq!(values, [1234]);
}

#[test]
fn without_muster_home_files_follow_xdg() {
    let fleet = Fleet::with_home("user/.local/state/muster");
    let config = fleet.user_home.join(".config/muster");
    fs::create_dir_all(&config).unwrap();
    fs::write(config.join("config.yaml"), "setup:\n  default_agent: codex\n").unwrap();
    let made = fleet.muster(&["new", "w", "--json"]).env("MUSTER_HOME", "").json();
    let agent = fleet.session(&made);
    assert_eq!(agent.row()["agent"], "codex");
    assert_eq!(agent.folder(), fleet.user_home.join(".local/share/muster/worktrees/demo/w"));
}
