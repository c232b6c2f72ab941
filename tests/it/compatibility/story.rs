//! A day in a fleet, which leaves a little of everything in its home.

use std::fs;

use serde_json::json;

use crate::harness::{Fleet, Github, Session, text};

/// The session that has been through the most, and the key of one of its prompts.
pub const LEAD: &str = "s1";
pub const KEY: &str = "once";

const CONFIG: &str = r#"  timeout_seconds: 60
setup: {default_agent: claude, agents: [claude, codex, aider]}
agents:
  aider:
    name: Aider
    command: aider
    args: [--model, small]
    resume_args: [--resume]
    asking_patterns: ["Proceed?"]
    ready_patterns: ["aider>"]
    models: {default: S, tiers: [{alias: S, label: Quick, args: [--quick]}]}
agent:
  skip_permissions: false
  autonomous_skip_permissions: false
  bus: true
  confine: false
  writable: [~/.cache]
  max_concurrent: 6
  max_epic_workers: 3
  metering_proxy: false
mention: {handle: muster, allowed_logins: [you]}
auto_fix: {max_attempts: 2, window_seconds: 7200, cooldown_seconds: 600, opt_out_labels: [manual]}
profiles:
  client: {agent: codex, config_dir: ~/client, roots: [~/code/client]}
deploy:
  mcp_servers:
    docs: {command: docs-server, args: [--quiet], env: {DOCS_LANG: en}}
  hooks:
    format: {events: [post_tool_use], operations: [modify_file], command: format-changed}
worktree:
  on_close: keep
  env: {STAGE: test}
  ports: {first: 21000, last: 21999, count: 5}
repos:
  demo: {branch_prefix: topic-, scripts: [{name: check, content: "true"}]}
terminal: {record: true, agent_dead_on_arrival_ms: 9000, stale_report_ms: 60000}
telemetry: {service_name: fleet}
ui:
  terminal_new_layout: split
  notify: bell
  auto_wait_on_limit: false
  credit_recovery_prompt: Carry on.
  action_keys: {spawn_agent.aider: a h}
"#;
const SNIPPETS: &str = "lint: Run the linter.\n\
    migrate: {description: Check a schema change, category: database, next: [test], body: Try it.}\n";

/// Returns with every session stopped, and the daemon running.
pub fn play(github: &Github) -> Fleet {
    let fleet = github.fleet_with_clone(CONFIG);
    fs::write(fleet.home.join("snippets.yaml"), SNIPPETS).unwrap();
    let lead = fleet.start(&["new", "login", "--prompt", "fix the login"]);
    lead.wait_for_status("p1", "answered");
    let peer = fleet.start(&["new", "docs", "--agent", "codex"]);
    peer.wait_for_state("idle");
    let head = fleet.head().to_string();
    fleet.json(&["log", "archive", "--before", &head]);

    prompts(&fleet, &lead);
    bus(&fleet, &lead, &peer);
    tasks(github, &fleet);
    // This also saves a snapshot, which the records below follow.
    peer.ask("the password is swordfish");
    fleet.json(&["stop", &peer.id]);
    fleet.json(&["log", "forget", "--text", "swordfish"]);
    worktrees(&fleet);
    endings(&fleet, &lead);
    fleet.json(&["daemon", "stop", "--all", "--yes"]);
    fleet.json(&["sync"]);
    fleet
}

fn run(fleet: &Fleet, lines: &[&str]) {
    for line in lines {
        fleet.muster(&line.split(' ').collect::<Vec<_>>()).ok();
    }
}

fn await_record(fleet: &Fleet, kind: &str) {
    fleet.wait_for_record(&["--type", kind]);
}

fn prompts(fleet: &Fleet, lead: &Session) {
    lead.send_with("only this once", &["--id", KEY, "--wait", "answered"]);
    lead.ask(&"A text long enough to be stored in pieces, é 漢.\n".repeat(200));
    run(fleet, &["send s1 --snippet lint --wait answered"]);

    let asking = lead.send("RUN touch made");
    lead.wait_for_state("waiting");
    let held = lead.send("never mind");
    lead.wait_for_hold(&held, "dialog");
    fleet.json(&["prompts", "cancel", &held]);
    lead.keys(&["enter"]);
    lead.wait_for_status(&asking, "answered");
    await_record(fleet, "checkpoint.recorded");

    lead.send("FAIL");
    await_record(fleet, "session.error_reported");
    lead.send("LIMIT");
    lead.wait_for_state("limited");
    fleet.json(&["continue", LEAD]);
    await_record(fleet, "session.limit_ended");
    lead.ask("JOBS 2");
    lead.ask("that is all");
}

fn bus(fleet: &Fleet, lead: &Session, peer: &Session) {
    let (ours, theirs) = (lead.bus(), peer.bus());
    let note = ours.call("post_note", json!({"text": "Tokens are JWTs", "tags": ["auth"]}));
    fleet.json(&["notes", "remove", &text(&note["note"])]);
    ours.call("post_note", json!({"text": "Port 8443", "scope": "workspace"}));
    ours.call("notify_session", json!({"session": peer.id, "text": "The field is renamed"}));
    ours.call("ask_session", json!({"session": peer.id, "text": "Which?", "timeout_seconds": 1}));
    await_record(fleet, "question.timed_out");
    ours.call("ask_session", json!({"session": peer.id, "text": "Why?", "wait_seconds": 0}));
    theirs.call("reply_request", json!({"text": "It was ambiguous"}));
    ours.call("report_blocker", json!({"reason": "No key yet", "kind": "access"}));
    ours.call("clear_blocker", json!({}));
    theirs.call("report_blocker", json!({"reason": "Which tone?", "kind": "decision"}));
    run(fleet, &["role s1 coordinator", "handoff s1 s2 --text done"]);
}

fn tasks(github: &Github, fleet: &Fleet) {
    let [epic, issue, pull] = ["acme/api#1", "acme/api#2", "acme/api#3"];
    github.put(epic, json!({"title": "Single sign-on"}));
    github.put(issue, json!({"title": "Issue tokens", "body": "Use JWTs", "parent": epic}));
    fleet.json(&["sync"]);
    fleet.json(&["epic", epic]);
    let lead = fleet.session_with_id(LEAD);
    let started = lead.bus().call("spawn_worker", json!({"task": issue}));
    fleet.session(&started).wait_for_status(&text(&started["prompt"]), "answered");

    github.control(json!({"advance": {"seconds": 60}}));
    github.open_pull(fleet, pull, json!({"closes": [issue], "checks": {"ci": "FAILURE"}}));
    github.put(epic, json!({"title": "Sign-on", "labels": ["high"], "assignees": ["you"]}));
    github.comment(epic, "stranger", "@muster");
    github.comment(epic, "you", "@muster cursor");
    fleet.json(&["sync"]);
    await_record(fleet, "work.refused");
    run(
        fleet,
        &[
            "inbox reply acme/api#1 --text Started",
            "inbox read acme/api#1",
            "inbox snooze acme/api#1 --for 1h",
            "inbox wake acme/api#1",
            "policy on merge-on-green acme/api#3",
        ],
    );
    github.put(pull, json!({"checks": {"ci": "SUCCESS"}, "decision": "APPROVED"}));
    fleet.json(&["sync"]);
    await_record(fleet, "task.state_changed");
}

fn worktrees(fleet: &Fleet) {
    for name in ["draft", "rival"] {
        fs::write(fleet.worktree(name).join("README.md"), name).unwrap();
    }
    run(
        fleet,
        &[
            "conflicts",
            "park half -w draft",
            "unpark -w draft",
            "pin draft",
            "close draft --yes",
            "resume draft --no-agent",
            "archive rival --yes",
            "undo",
            "archive rival --yes",
            "close draft --yes",
            "new unused --no-agent",
            "close unused --yes",
            "checkpoints restore 1 login --yes",
            "repo fold demo",
        ],
    );
}

fn endings(fleet: &Fleet, lead: &Session) {
    fleet.json(&["new", "scratch", "--scratch", "--no-agent"]);
    fleet.start(&["spawn", "scratch", "--", "sh", "-c", "exit 3"]).wait_for_state("failed");
    fleet.start(&["spawn", "scratch", "--shell"]).pid();
    fleet.json(&["spawn", "scratch", "--", "uname"]);
    await_record(fleet, "session.closed");
    lead.restart();
    lead.ask("the last words");
}
