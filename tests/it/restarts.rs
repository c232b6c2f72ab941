//! A restart keeps the session's id, and resumes its own conversation as it was.

use serde_json::Value;

use crate::harness::process::{self, Signal};
use crate::harness::{Fleet, Session, number};

const TIERS: &str = r#"
agents:
  claude:
    models:
      tiers: [{alias: S, args: [--model, small, --effort, low]}]
  codex:
    models:
      tiers: [{alias: S, args: [-m, small, -c, 'model_reasoning_effort="low"']}]
"#;

/// The conversation that its latest prompt went to.
fn conversation(agent: &Session) -> Value {
    agent.witnessed("prompt").pop().unwrap()["conversation"].take()
}

fn check_restarts(name: &str) {
    let fleet = Fleet::new();
    fleet.configure(TIERS);
    let agent = fleet.start(&["new", "--agent", name, "--tier", "S"]);
    let restart = || {
        let start = agent.restart();
        assert_eq!([&start["model"], &start["effort"]], ["small", "low"]);
        start["conversation"].clone()
    };
    let clear = || {
        let before = agent.row()["conversation"].clone();
        agent.send_with("/clear", &["--command"]);
        agent.wait_for_row("a new conversation", |row| row["conversation"] != before);
    };

    // A conversation that never got a prompt cannot be resumed.
    agent.wait_for_state("idle");
    restart();
    agent.ask("one");
    let first = conversation(&agent);
    assert_eq!(agent.row()["conversation"], first);
    assert_eq!(restart(), first);

    clear();
    agent.ask("two");
    let second = conversation(&agent);
    assert_ne!(second, first);
    assert_eq!(restart(), second);

    clear();
    assert!(![first, second].contains(&restart()));
    agent.ask("three");
    assert_eq!(agent.received(), ["one", "two", "three"]);
}

#[test]
fn claude_resumes_at_its_model_and_effort_also_after_clear_or_before_any_prompt() {
    check_restarts("claude");
}

#[test]
fn codex_resumes_at_its_model_and_effort_also_after_clear_or_before_any_prompt() {
    check_restarts("codex");
}

#[test]
fn two_agents_of_one_kind_in_one_worktree_each_resume_their_own() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--no-agent"]).ok();
    for name in ["claude", "codex"] {
        let twins = [(); 2].map(|()| fleet.start(&["spawn", "w", "--agent", name]));
        twins.iter().for_each(|twin| twin.ask("the same words"));
        assert_ne!(conversation(&twins[0]), conversation(&twins[1]));
        for twin in &twins {
            assert_eq!(twin.restart()["conversation"], conversation(twin));
        }
    }
}

#[test]
fn a_killed_holder_is_a_failed_session_that_can_be_restarted() {
    let fleet = Fleet::new();
    let (agent, bystander) = (fleet.agent("claude"), fleet.agent("claude"));
    agent.ask("before");
    let row = agent.row();
    process::kill(number(&row["holder_pid"]));
    assert_eq!(agent.wait_for_state("failed")["ending"], "lost");
    process::wait_until_gone(number(&row["pid"]));
    bystander.ask("unharmed");

    assert_eq!(agent.restart()["conversation"], row["conversation"]);
    agent.ask("after");
    assert_eq!(agent.received(), ["before", "after"]);
}

#[test]
fn after_a_reboot_workspaces_are_back_and_sessions_resume_when_asked() {
    let fleet = Fleet::new();
    let agents = ["claude", "codex"].map(|agent| fleet.agent(agent));
    let held = agents.each_ref().map(|agent| {
        agent.keep_busy();
        agent.send("held")
    });
    let folders = agents.each_ref().map(Session::folder);
    fleet.reboot();

    for ((agent, prompt), folder) in agents.iter().zip(held).zip(folders) {
        assert_eq!(agent.wait_for_state("failed")["ending"], "lost");
        agent.wait_for_hold(&prompt, "down");
        assert_eq!((agent.folder(), agent.witnessed("start").len()), (folder, 1));

        let before = conversation(agent);
        assert_eq!(agent.restart()["conversation"], before);
        agent.wait_for_received(&["UNTIL", "held"]);
    }
}

#[test]
fn agents_hung_up_just_before_the_daemon_stops_take_no_workspace_with_them() {
    let fleet = Fleet::new();
    let mut sessions = vec![fleet.agent("claude"), fleet.agent("codex")];
    for code in [0, 1] {
        let session = fleet
            .script(&format!("trap 'exit {code}' HUP; echo ready; while sleep 0.1; do :; done"));
        session.wait_for_text("ready");
        sessions.push(session);
    }
    let places = || -> Vec<_> {
        let place = |it: &Value| [&it["workspace"], &it["path"], &it["state"]].map(Value::clone);
        fleet.workspaces().iter().map(place).collect()
    };
    let before = places();

    let pids: Vec<_> = sessions.iter().map(Session::pid).collect();
    pids.into_iter().for_each(|pid| process::signal(pid, Signal::HUP));
    fleet.muster(&["daemon", "stop"]).ok();

    sessions[0].wait_for_state("failed");
    sessions[2].wait_for_row("nothing", Value::is_null);
    assert_eq!(sessions[3].wait_for_state("failed")["exit_code"], 1);
    assert_eq!(places(), before);
}

#[test]
fn a_stopped_session_restarts_without_its_first_prompt() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "--agent", "codex", "--prompt", "only once"]);
    agent.wait_for_status("p1", "answered");
    fleet.muster(&["stop", &agent.id]).ok();
    agent.wait_for_state("exited");
    assert_eq!(agent.restart()["conversation"], conversation(&agent));
    agent.ask("marker");
    assert_eq!(agent.received(), ["only once", "marker"]);
}
