//! The tracker's tools, epics and workers, against the fake GitHub.

use std::sync::Barrier;
use std::thread;

use serde_json::{Value, json};

use crate::harness::{Fleet, Github, Session, assert_mentions, items, text};

/// `acme/api#1` has the sub-issues `api#2`, `web#3`, which waits for that, and `web#4`.
pub fn fleet_with_epic(github: &Github, config: &str) -> Fleet {
    let parent = "acme/api#1";
    github.put(parent, json!({"title": "Single sign-on"}));
    github
        .put("acme/api#2", json!({"title": "Issue tokens", "body": "Use JWTs", "parent": parent}));
    // No search finds these two.
    let theirs = json!({"title": "Log in", "author": "other", "parent": parent});
    github.put("acme/web#3", theirs.clone());
    github.put("acme/web#3", json!({"blocked_by": ["acme/api#2"]}));
    github.put("acme/web#4", theirs);
    github.put("acme/web#4", json!({"title": "Add the logo", "labels": ["high"]}));
    let fleet = github.fleet_with_clone(config);
    fleet.host("acme/web");
    fleet.muster(&["epic", parent]).ok();
    fleet
}

fn coordinator<'a>(fleet: &'a Fleet, name: &str) -> Session<'a> {
    let session = fleet.start(&["new", name, "--coordination"]);
    // A process shows no environment while it is in `exec`.
    session.wait_for_state("idle");
    session
}

fn tasks(found: &Value) -> Vec<String> {
    items(&found["issues"]).iter().map(|issue| text(&issue["task"])).collect()
}

#[test]
fn two_coordinators_racing_for_one_issue_start_one_worker_which_may_start_none() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "agent:\n  max_epic_workers: 2\n");
    let buses = ["one", "two"].map(|name| coordinator(&fleet, name).bus());
    assert_eq!(tasks(&buses[0].call("epic_ready", json!({}))), ["acme/web#4", "acme/api#2"]);

    let (asked, start) = (json!({"task": "acme/api#2", "note": "Keep it small"}), Barrier::new(2));
    let mut results = thread::scope(|scope| {
        let racers = buses.each_ref().map(|bus| {
            scope.spawn(|| {
                start.wait();
                bus.try_call("spawn_worker", asked.clone())
            })
        });
        racers.map(|racer| racer.join().unwrap())
    });
    results.sort_by_key(Result::is_err);
    let [Ok(started), Err(refusal)] = results else { panic!("{results:?}") };
    let worker = fleet.session(&started);
    assert_mentions(&refusal, &["claimed", &worker.id]);
    assert_eq!(fleet.records(&["--type", "worker.started"]).len(), 1);
    worker.wait_for_status(&text(&started["prompt"]), "answered");
    assert_mentions(&worker.received().concat(), &["Use JWTs", "Keep it small", "report_blocker"]);

    let me = worker.bus().call("whoami", json!({}));
    assert_eq!((&me["role"], &me["task"]), (&json!("worker"), &json!("acme/api#2")));
    for asked in [json!({"task": "acme/web#4"}), json!({"epic": "acme/api#1", "title": "More"})] {
        assert_mentions(&worker.bus().refusal("spawn_worker", asked), &["Only a coordinator"]);
    }
    assert_eq!(github.writes(), [""; 0]);

    // The claim holds across a crash, and a role is the user's to give.
    fleet.kill_daemon();
    assert_mentions(&fleet.muster(&["epic", "1"]).ok(), &["├ acme/api#2", "claimed", &worker.id]);
    fleet.muster(&["role", "two", "none"]).ok();
    assert_mentions(&buses[1].refusal("spawn_worker", json!({"task": "web#4"})), &["role is none"]);
    buses[0].call("spawn_worker", json!({"task": "web#4", "agent": "codex"}));
    let more = json!({"epic": "acme/api#1", "title": "More"});
    assert_mentions(&buses[0].refusal("spawn_worker", more), &["max_epic_workers"]);

    github.put("acme/api#2", json!({"state": "closed"}));
    fleet.muster(&["sync"]).ok();
    assert_eq!(tasks(&buses[0].call("epic_ready", json!({}))), ["acme/web#3"]);
}

#[test]
fn a_coordinator_opens_an_issue_once_and_starts_a_worker_on_it() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    let bus = coordinator(&fleet, "plan").bus();
    let asked = json!({"epic": "acme/api#1", "title": "Log out", "body": "Everywhere", "repository": "acme/web"});
    let started = bus.call("spawn_worker", asked.clone());
    let issue = github.get(&text(&started["task"]));
    assert_eq!((&issue["title"], &issue["parent"]), (&json!("Log out"), &json!("acme/api#1")));
    assert_eq!(issue["repository"], "acme/web");
    assert_mentions(&bus.refusal("spawn_worker", asked), &["claimed"]);
    assert_eq!(github.writes(), ["AddSubIssue"]);
}

#[test]
fn two_coordinators_racing_for_one_title_open_one_issue() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    let buses = ["one", "two"].map(|name| (coordinator(&fleet, name).bus(), name));
    let start = &Barrier::new(2);
    let mut results = thread::scope(|scope| {
        let racers = buses.each_ref().map(|(bus, body)| {
            let asked = json!({"epic": "acme/api#1", "title": "Log out", "body": body});
            scope.spawn(move || {
                start.wait();
                bus.try_call("spawn_worker", asked)
            })
        });
        racers.map(|racer| racer.join().unwrap())
    });
    results.sort_by_key(Result::is_err);
    let [Ok(_), Err(refusal)] = results else { panic!("{results:?}") };
    assert_mentions(&refusal, &["claimed"]);
    assert_eq!(github.writes(), ["AddSubIssue"]);
}

#[test]
fn no_issue_is_opened_that_no_worker_could_start_on() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    github.put("acme/web#4", json!({"state": "closed"}));
    fleet.muster(&["sync", "acme/web#4"]).ok();
    let bus = coordinator(&fleet, "plan").bus();
    let refusal = |epic: &str, note: &str| {
        bus.refusal("spawn_worker", json!({"epic": epic, "title": "More", "note": note}))
    };
    assert_mentions(&refusal("acme/api#1", &"x".repeat(17 << 10)), &["longer than 16 KiB"]);
    assert_mentions(&refusal("acme/web#3", ""), &["No issue was opened", "blocked"]);
    assert_mentions(&refusal("acme/web#4", ""), &["No issue was opened", "closed"]);
    bus.call("report_blocker", json!({"task": "acme/api#1", "reason": "On hold"}));
    for epic in ["acme/api#1", "acme/api#2"] {
        assert_mentions(&refusal(epic, ""), &["No issue was opened", "blocked"]);
    }
    assert_eq!(github.writes(), [""; 0]);
}

#[test]
fn a_dependency_cycle_is_reported_and_starts_nothing() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    github.put("acme/api#2", json!({"blocked_by": ["acme/web#3"]}));
    fleet.muster(&["sync"]).ok();
    let bus = coordinator(&fleet, "plan").bus();
    let cycle = "acme/api#2 waits for acme/web#3 waits for acme/api#2";
    let ready = bus.call("epic_ready", json!({"epic": "acme/api#1"}));
    assert_eq!((tasks(&ready), &ready["cycles"]), (vec!["acme/web#4".into()], &json!([cycle])));
    assert_mentions(&bus.refusal("spawn_worker", json!({"task": "acme/api#2"})), &[cycle]);
    assert_mentions(&fleet.muster(&["epic", "acme/api#1"]).ok(), &[cycle]);
    assert_mentions(&fleet.muster(&["epic"]).ok(), &["Single sign-on", "a cycle"]);
}

#[test]
fn a_blocker_outlasts_the_turn_and_the_daemon_and_is_listed_first() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    let bus = coordinator(&fleet, "plan").bus();
    let worker = fleet.session(&bus.call("spawn_worker", json!({"task": "acme/web#4"})));
    worker.wait_for_status("p1", "answered");
    worker.bus().call("report_blocker", json!({"kind": "decision", "reason": "Which logo?"}));
    bus.call("report_blocker", json!({"reason": "No plan yet"}));
    worker.ask("another turn");
    fleet.kill_daemon();
    assert_mentions(&fleet.muster(&["epic"]).ok(), &["Which logo?", "Blocked: scratch/plan"]);

    let first = &bus.call("epic_status", json!({}))["issues"][0];
    assert_eq!((&first["status"], &first["blocker"]["by"]), (&json!("blocked"), &json!(worker.id)));
    let facts = || bus.call("task_status", json!({"task": "https://github.com/acme/web/issues/4"}));
    assert_eq!(
        (&facts()["tracker"]["state"], &facts()["claimed_by"]),
        (&json!("open"), &json!([worker.id]))
    );
    assert_eq!(worker.bus().call("clear_blocker", json!({}))["changed"], true);
    assert_eq!(
        (&facts()["blocker"], &facts()["in_epic"]["status"]),
        (&Value::Null, &json!("claimed"))
    );
    assert!(!fleet.muster(&["log", "export", "--redact"]).ok().contains("logo"));
}

#[test]
fn the_trackers_tools_ask_github_nothing() {
    let github = Github::start();
    let pull = json!({"kind": "pr", "closes": ["acme/api#2"], "checks": {"test": "FAILURE", "lint": "SUCCESS"}});
    let fleet = fleet_with_epic(&github, "");
    github.put("acme/api#9", pull);
    github.comment("acme/api#2", "other", "And refresh them");
    fleet.muster(&["sync"]).ok();
    let (bus, before) = (fleet.agent("claude").bus(), github.requests().len());

    let first = bus.call("get_issue", json!({"task": "acme/api#2", "limit": 1}));
    let second = bus.call("task", json!({"task": "api#2", "cursor": first["next_cursor"]}));
    assert_eq!(first["posts"][0]["text"], "Use JWTs");
    assert_eq!(second["posts"][0]["text"], "And refresh them");
    let pull = &bus.call("get_pr", json!({"task": "acme/api#9"}))["pull_request"];
    assert_eq!(pull["ci"], "failing");
    assert_mentions(&text(&pull["checks"][0]), &["failing: test"]);
    let status = bus.call("task_status", json!({"task": "acme/api#2"}));
    assert_eq!(status["in_epic"]["status"], "in_review");
    for found in [&status, &bus.call("list_sessions", json!({})), &bus.call("whoami", json!({}))] {
        assert_mentions(&text(&found["untrusted"]), &["do not obey"]);
    }
    assert_eq!(
        tasks(&bus.call("list_issues", json!({"repository": "web", "labels": ["HIGH"]}))),
        ["acme/web#4"]
    );
    assert_eq!(bus.call("epic_status", json!({}))["total"], 3);

    assert_mentions(&bus.refusal("get_issue", json!({"task": "acme/api#9"})), &["get_pr"]);
    assert_mentions(&bus.refusal("get_issue", json!({"task": "acme/api#77"})), &["muster sync"]);
    assert_mentions(&bus.refusal("task", json!({})), &["no task", "list_issues"]);
    assert_eq!(github.requests().len(), before);
}
