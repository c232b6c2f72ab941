//! Every step is a record, and a reader gets each one once and in order, from any point.

use std::io::{BufRead, BufReader};

use serde_json::{Value, json};

use crate::harness::{Fleet, assert_mentions, number, seqs, text};

#[test]
fn the_main_flow_is_all_in_the_log_with_its_causes() {
    let fleet = Fleet::new();
    let follower = fleet.muster(&["log", "--follow", "--json"]).start();
    let agent = fleet.start(&["new", "--agent", "claude", "--prompt", "fix the login bug"]);
    fleet
        .muster(&["send", "fix-the-login-bug", "--text", "now add a test", "--wait", "answered"])
        .ok();
    fleet.kill_daemon();
    agent.ask("and the docs");

    let records = fleet.records(&[]);
    assert_eq!(seqs(&records), (1..=records.len() as u64).collect::<Vec<_>>());
    assert!(records.is_sorted_by_key(|record| text(&record["at"])));
    assert_eq!(follower.wait_for_lines(records.len())[..records.len()], records);

    let mut types = records.iter().map(|record| &record["type"]);
    let steps = "workspace.requested workspace.created session.spawned prompt.submitted \
        prompt.answered prompt.submitted prompt.answered daemon.started prompt.answered";
    for step in steps.split_whitespace() {
        assert!(types.any(|kind| kind == step), "{step} is missing or out of order");
    }
    let last = records.iter().rfind(|record| record["type"] == "prompt.answered");
    let cause = |record: &&Value| records.get(record["cause"].as_u64()? as usize - 1);
    let first = std::iter::successors(last, cause).last().unwrap();
    assert_eq!([&first["type"], &first["origin"]], ["prompt.queued", "user"]);
    assert_eq!(first["data"]["text"], "and the docs");
    assert_mentions(&fleet.muster(&["log", "verify"]).ok(), &["intact"]);
}

#[test]
fn filters_pick_by_point_type_workspace_session_and_origin() {
    let fleet = Fleet::new();
    for name in ["one", "two"] {
        fleet.start(&["new", name]).ask(name);
        fleet.muster(&["stop", name]).ok();
    }
    let all = fleet.records(&[]);
    let middle = text(&all[all.len() / 2]["at"]);
    let check = |filters: &[&str], passes: &dyn Fn(&Value) -> bool| {
        let expected: Vec<_> = all.iter().filter(|record| passes(record)).cloned().collect();
        assert!(!expected.is_empty() && expected.len() < all.len(), "{filters:?}");
        assert_eq!(fleet.records(filters), expected, "{filters:?}");
    };
    check(&["--since", "5"], &|record| number(&record["seq"]) > 5);
    check(&["--since", &middle], &|record| text(&record["at"]) > middle);
    check(&["--type", "prompt.*"], &|record| text(&record["type"]).starts_with("prompt."));
    check(&["--workspace", "two"], &|record| record["workspace"] == "demo/two");
    check(&["--session", "s1"], &|record| record["session"] == "s1");
    check(&["--origin", "user", "--session", "s2"], &|it| {
        it["origin"] == "user" && it["session"] == "s2"
    });
    assert_eq!(fleet.records(&["--since", "1h"]), all);
    assert!(fleet.records(&["--since", "99999"]).is_empty());
    assert_mentions(&fleet.muster(&["log", "--since", "whenever"]).fails(2), &["whenever"]);
    fleet.muster(&["log", "--origin", "mars"]).fails(2);
}

#[test]
fn a_slow_reader_that_reconnects_gets_ten_thousand_events_once_and_in_order() {
    const WRITERS: usize = 40;
    const EVENTS_EACH: usize = 250;
    let fleet = Fleet::new();
    for writer in 0..WRITERS {
        fleet.muster(&["new", &format!("w{writer}"), "--scratch", "--no-agent"]).ok();
    }
    let start = fleet.records(&[]).len() as u64;
    let total = (WRITERS * EVENTS_EACH) as u64;
    // Each round is in flight at once, so that the journal commits it as a group.
    let mut wires: Vec<_> = (0..WRITERS).map(|_| fleet.wire()).collect();
    let mut emit = |rounds: std::ops::Range<usize>| {
        for round in rounds {
            for (writer, wire) in wires.iter_mut().enumerate() {
                let workspace = format!("scratch/w{writer}");
                let pin = json!({"type": "workspace.pin", "workspace": workspace, "pinned": round % 2 == 0});
                wire.call(
                    json!({"type": "command", "key": format!("{writer}-{round}"), "command": pin}),
                );
            }
            wires.iter_mut().for_each(|wire| assert_eq!(wire.reply()["type"], "answer"));
        }
    };
    let follow =
        |since: u64| ["log", "--follow", "--json", "--since", &since.to_string()].map(String::from);
    let muster = |args: [String; 5]| fleet.muster(&args.each_ref().map(String::as_str));

    // Nothing reads the pipe while these are written, and the writers must not wait for that.
    let (slow, pipe) = muster(follow(start)).start_piped();
    emit(0..EVENTS_EACH * 3 / 4);
    let lines = BufReader::new(pipe).lines().take(total as usize / 2);
    let mut seen: Vec<Value> =
        lines.map(|line| serde_json::from_str(&line.unwrap()).unwrap()).collect();
    drop(slow);

    let again = muster(follow(number(&seen.last().unwrap()["seq"]))).start();
    emit(EVENTS_EACH * 3 / 4..EVENTS_EACH);
    seen.extend(again.wait_for_lines(total as usize / 2));
    assert!(seqs(&seen) == (start + 1..=start + total).collect::<Vec<_>>());

    let before = fleet.workspaces();
    fleet.kill_daemon();
    assert_eq!(fleet.workspaces(), before);
    assert!(number(&fleet.json(&["log", "verify"])["snapshots"]) > 0);
}

#[test]
fn the_view_is_a_snapshot_and_then_only_what_changes() {
    let fleet = Fleet::new();
    for name in ["quiet", "lively"] {
        fleet.muster(&["new", name, "--scratch", "--no-agent"]).ok();
    }
    let mut wire = fleet.wire();
    wire.call(json!({"type": "view", "follow": true}));
    let snapshot = wire.reply();
    assert_mentions(&snapshot.to_string(), &["scratch/quiet", "scratch/lively"]);

    fleet.muster(&["pin", "lively"]).ok();
    let update = wire.reply();
    assert_eq!(number(&update["seq"]), number(&snapshot["seq"]) + 1);
    assert!(update.to_string().contains("lively") && !update.to_string().contains("quiet"));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let fleet = Fleet::new();
    let (follower, pipe) = fleet.muster(&["log", "--follow"]).start_piped();
    drop(pipe);
    fleet.muster(&["new", "--scratch", "--no-agent"]).ok();
    assert_eq!(follower.finish().exited_with(0).stderr, "");
}

#[test]
fn escapes_in_a_prompt_never_reach_the_users_terminal() {
    let fleet = Fleet::new();
    fleet.agent("codex").ask("plain \x1b]0;title\x07\x1b[2J \u{9b}2J words");
    for command in ["log", "prompts", "ls"] {
        for args in [&[command][..], &[command, "--json"]] {
            assert!(!fleet.muster(args).ok().contains(['\x1b', '\x07', '\u{9b}']), "{args:?}");
        }
    }
}
