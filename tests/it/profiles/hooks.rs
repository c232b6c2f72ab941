//! The runner, asked for verdicts as each agent asks. No command in a payload is ever run.

use serde_json::{Value, json};

use super::{read, with_profiles, write};
use crate::harness::{Fleet, Invocation, assert_mentions};

const COPILOT: &str = "  cp: {agent: copilot}\n";

pub fn call(fleet: &Fleet, folder: &str, event: &str, payload: &Value) -> Invocation {
    let folder = fleet.user_home.join(folder);
    let args = ["hook", "--deployed-to", folder.to_str().unwrap(), "--event", event];
    fleet.muster(&args).stdin(payload.to_string())
}

fn bash(command: &str) -> Value {
    json!({"session_id": "c1", "tool_name": "Bash", "tool_input": {"command": command}})
}

fn deployed(more: &str) -> Fleet {
    let fleet = with_profiles(more);
    fleet.json(&["deploy"]);
    fleet
}

#[test]
fn the_guard_denies_in_each_agents_own_way_even_with_a_broken_config() {
    let fleet = deployed(COPILOT);
    fleet.configure("profiles: [");
    let ask = |folder, payload: &Value| call(&fleet, folder, "pre_tool_use", payload);
    assert_mentions(
        &ask(".claude-work", &bash("git stash")).fails(2),
        &["command-guard", "Commit it"],
    );
    let codex = ask(".codex-cx", &bash("git stash")).json();
    assert_eq!(codex["hookSpecificOutput"]["permissionDecision"], "deny");
    let copilot = json!({"toolName": "bash", "toolArgs": {"command": "git reset --hard"}});
    assert_eq!(ask(".copilot-cp", &copilot).json()["permissionDecision"], "deny");
    for folder in [".claude-work", ".codex-cx"] {
        assert_eq!(ask(folder, &bash("git status")).ok(), "");
    }
    assert_mentions(&ask(".claude-work", &json!({})).stdin("{").fails(2), &["not JSON"]);
    assert_mentions(&ask(".nowhere", &bash("ls")).fails(1), &["muster deploy"]);
}

#[test]
fn a_users_command_gets_one_shape_of_payload_and_its_verdict_is_translated() {
    let hooks = "deploy:\n  hooks:\n    \
        mine: {events: pre_tool_use, operations: modify_file, verdicts: deny, command: mine}\n    \
        noisy: {events: [pre_tool_use, session_stop], command: exit 1}";
    let fleet = deployed(&format!("{COPILOT}{hooks}"));
    let patch =
        json!({"tool_name": "apply_patch", "tool_input": {"command": "*** Add File: a\n+x"}});
    let edits = [
        (".claude-work", json!({"tool_name": "Write", "tool_input": {"file_path": "a"}})),
        (".codex-cx", patch),
        (".copilot-cp", json!({"toolName": "create", "toolArgs": r#"{"path": "a"}"#})),
    ];
    let ask = |at: usize| call(&fleet, edits[at].0, "pre_tool_use", &edits[at].1);
    fleet.install("mine", "cat > seen");
    for at in 0..edits.len() {
        let output = ask(at).run().exited_with(0);
        assert_eq!((output.stdout.as_str(), output.stderr.contains("noisy")), ("", true));
        let seen: Value = serde_json::from_str(&read(fleet.repo.join("seen"))).unwrap();
        assert_eq!((&seen["operation"], &seen["paths"]), (&json!("modify_file"), &json!(["a"])));
    }

    fleet.install("mine", r#"echo '{"verdict": "ask", "reason": "Sure?"}'"#);
    assert_eq!(ask(0).json()["hookSpecificOutput"]["permissionDecision"], "ask");
    assert_mentions(&ask(1).ok(), &["\"deny\"", "does not deliver the verdict ask"]);
    fleet.install("mine", "exit 3");
    assert_mentions(&ask(0).fails(2), &["mine", "failed"]);
    assert_eq!(call(&fleet, ".claude-work", "pre_tool_use", &bash("ls")).ok(), "");
    assert_eq!(call(&fleet, ".claude-work", "session_stop", &json!({})).ok(), "");
}

#[test]
fn the_stop_guard_objects_once_to_an_open_goal_that_nothing_has_checked() {
    let fleet = deployed("");
    let goal =
        |met| json!({"attachment": {"type": "goal_status", "met": met, "condition": "green"}});
    let tool = |name| json!({"message": {"content": [{"type": "tool_use", "name": name}]}});
    for (records, is_repeat, objects) in [
        (vec![tool("Edit")], false, false),
        (vec![tool("Bash"), goal(false)], false, true),
        (vec![goal(false), tool("Bash"), tool("Edit")], false, true),
        (vec![goal(false), tool("Edit")], true, false),
        (vec![goal(false), tool("Edit"), tool("Bash"), goal(false)], false, false),
        (vec![goal(false), goal(true), tool("Edit")], false, false),
    ] {
        let lines: String = records.iter().map(|record| format!("{record}\n")).collect();
        let payload =
            json!({"transcript_path": write(&fleet, "t", &lines), "stop_hook_active": is_repeat});
        let said = call(&fleet, ".claude-work", "session_stop", &payload).ok();
        assert_eq!(said.contains(r#""decision":"block""#), objects, "{lines}");
    }
}

#[test]
fn an_agent_started_elsewhere_shows_with_the_state_that_its_hooks_report() {
    let mut fleet = deployed("");
    fleet.observes = true;
    fleet.json(&["daemon", "start"]);
    // Such an agent need not know where muster lives.
    let tell = |event, id| {
        call(&fleet, ".codex-cx", event, &json!({"session_id": id})).env("MUSTER_HOME", "")
    };
    tell("session_start", "own").env("MUSTER_TERMINAL", &fleet.root).ok();
    let seen = || fleet.records(&["--type", "conversation.*"]);
    for (event, state) in [
        ("user_prompt_submit", "working"),
        ("permission_request", "waiting"),
        ("session_stop", "idle"),
        ("session_end", "exited"),
    ] {
        assert_eq!(tell(event, "c1").ok(), "");
        fleet.wait_until(state, || seen().last().is_some_and(|it| it["data"]["state"] == state));
    }
    assert_eq!(seen()[0]["data"]["profile"], "cx");
    assert!(seen().iter().all(|record| record["data"]["conversation"] == "c1"));
}
