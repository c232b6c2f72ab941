//! Random commands and crashes: the log replays to what was live, and that matches the world.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::harness::{Fleet, Wire, items, number, process, text};

const FAULTS: [&str; 7] = [
    "journal.before_append",
    "journal.before_answer",
    "workspace.after_create",
    "session.before_launch",
    "session.after_launch",
    "session.after_stop",
    "prompt.after_deliver",
];

/// The reply to a request, once a daemon has lived to give it.
fn ask(fleet: &Fleet, request: &Value) -> Value {
    fleet.wait_for("an answer", || {
        fleet.muster(&["daemon", "start"]).ok();
        let mut wire = Wire::open(&fleet.home.join("daemon.sock"))?;
        wire.call(request.clone());
        Some(wire.reply()).filter(Value::is_object)
    })
}

fn take_a_random_step(fleet: &Fleet, random: &mut fastrand::Rng) {
    let session = random.choice(fleet.sessions()).unwrap_or_default();
    let (id, workspace) =
        (session["id"].as_str().unwrap_or("s1"), session["workspace"].as_str().unwrap_or("none"));
    let args = match random.usize(..12) {
        0 | 1 => {
            vec!["new", "--agent", ["claude", "codex"][random.usize(..2)], "--prompt", "some work"]
        }
        2 => vec!["spawn", workspace, "--", "cat"],
        3 | 4 => vec!["send", id, "--text", "more work"],
        5 => vec!["stop", id],
        6 => vec!["restart", id],
        7 => vec![["archive", "pin"][random.usize(..2)], workspace],
        // A daemon that is stopped leaves a snapshot.
        8 => vec!["daemon", "restart"],
        9 => return fleet.daemon_pid().into_iter().for_each(process::kill),
        10 => return session["holder_pid"].as_u64().into_iter().for_each(process::kill),
        _ => return fleet.arm_fault(FAULTS[random.usize(..FAULTS.len())], "kill"),
    };
    // Many of these are rightly refused.
    fleet.muster(&args).run();
}

fn check(seed: u64) {
    println!("seed {seed}");
    let (fleet, mut random) = (Fleet::new(), fastrand::Rng::with_seed(seed));
    let mut seen = Vec::new();
    for _ in 0..40 {
        take_a_random_step(&fleet, &mut random);
        seen.push(ask(&fleet, &json!({"type": "view"})));
    }
    for fault in FAULTS {
        let _ = std::fs::remove_file(fleet.root.join("faults").join(fault));
    }
    fleet.muster(&["daemon", "restart"]).ok();

    for live in &seen {
        let past =
            ask(&fleet, &json!({"type": "history", "query": {"type": "view", "at": live["seq"]}}));
        assert_eq!(
            past["finding"]["update"]["changes"], live["changes"],
            "at record {}",
            live["seq"]
        );
    }
    assert!(number(&fleet.json(&["log", "verify"])["snapshots"]) > 0);

    fleet.wait_until("the running sessions are exactly the live processes", || {
        let sessions = fleet.sessions();
        let running: BTreeSet<_> =
            sessions.iter().filter_map(|session| session["pid"].as_u64()).collect();
        let spawned = fleet.records(&["--type", "session.spawned"]);
        let ever = spawned.iter().map(|record| number(&record["data"]["pid"]));
        let started = fleet.witnessed().into_iter().filter(|note| note["event"] == "start");
        let alive = ever
            .chain(started.map(|note| number(&note["pid"])))
            .filter(|pid| process::is_alive(*pid));
        running == alive.collect() && sessions.iter().all(|session| session["state"] != "starting")
    });
    let workspaces = || items(&fleet.json(&["replay"])["workspaces"]);
    let is_settled = |it: &Value| ["live", "parked", "archived"].contains(&&*text(&it["state"]));
    fleet.wait_until("no checkout is on its way", || workspaces().iter().all(is_settled));
    let listed = fleet.git(&fleet.repo, &["worktree", "list", "--porcelain"]);
    let worktrees = listed.lines().filter_map(|line| line.strip_prefix("worktree ")).skip(1);
    let live = workspaces().into_iter().filter(|workspace| workspace["state"] == "live");
    assert_eq!(
        worktrees.map(str::to_owned).collect::<BTreeSet<_>>(),
        live.map(|workspace| text(&workspace["path"])).collect()
    );
}

#[test]
fn replay_matches_the_live_state_and_the_world_after_random_commands_and_crashes() {
    (1..=3).for_each(check);
}
