//! `replay` and `recording`: the past is shown as it was, and looking changes nothing.

use muster_terminal::{Emulator, Size};
use serde_json::{Value, json};

use crate::harness::{Fleet, Session, assert_mentions, json_lines, number};

/// What `ls --json` prints, and the record that it stands for.
fn listing(fleet: &Fleet) -> (u64, Value) {
    fleet.wait_for("a quiet moment", || {
        let (seq, listed) = (fleet.head(), fleet.json(&["ls"]));
        (fleet.head() == seq).then_some((seq, listed))
    })
}

#[test]
fn a_past_moment_is_what_ls_printed_then() {
    let fleet = Fleet::new();
    let agent = fleet.start(&["new", "first", "--agent", "claude"]);
    agent.wait_for_state("idle");
    let mut moments = vec![listing(&fleet)];
    agent.send("RUN date");
    agent.wait_for_state("waiting");
    moments.push(listing(&fleet));
    fleet.json(&["new", "second", "--no-agent"]);
    fleet.json(&["archive", "first", "--yes"]);
    moments.push(listing(&fleet));
    fleet.kill_daemon();

    for (seq, listed) in &moments {
        let replayed = fleet.json(&["replay", "--at", &seq.to_string()]);
        assert_eq!((&replayed["seq"], &replayed["workspaces"]), (&json!(seq), listed));
        let by_time = fleet.json(&["replay", "--at", replayed["at"].as_str().unwrap()]);
        assert_eq!(by_time["at"], replayed["at"]);
    }
    let waiting = moments[1].0.to_string();
    let table = fleet.muster(&["replay", "--at", &waiting]).ok();
    assert_mentions(&table, &[&format!("record {waiting} of"), "demo/first", "waiting"]);
    let only = |name| fleet.json(&["replay", "--at", &waiting, "-w", name])["workspaces"].clone();
    assert_eq!((only("first"), only("second")), (moments[1].1.clone(), json!([])));
    assert_eq!(fleet.json(&["replay", "--at", "2 days ago"])["seq"], 0);
    assert_mentions(&fleet.muster(&["replay", "-w", "secnod"]).fails(1), &["second?"]);
    assert_mentions(&fleet.muster(&["replay", "--at", "9999"]).fails(1), &["no record 9999"]);
    assert_mentions(&fleet.muster(&["replay", "--at", "soon"]).fails(2), &["record number"]);
}

#[test]
fn an_export_replays_with_no_daemon_and_leaves_nothing_behind() {
    let (fleet, elsewhere) = (Fleet::new(), Fleet::new());
    fleet.agent("claude").ask("apple");
    let (seq, listed) = listing(&fleet);
    fleet.json(&["new", "later", "--no-agent"]);
    let file = elsewhere.root.join("export.jsonl");
    std::fs::write(&file, fleet.muster(&["log", "export"]).ok()).unwrap();
    let from = ["replay", "--from", file.to_str().unwrap(), "--at", &seq.to_string()];
    assert_eq!(elsewhere.json(&from)["workspaces"], listed);
    let after_its_end = elsewhere.muster(&[&from[..4], &["2999-01-01"]].concat()).ok();
    assert_eq!(after_its_end, elsewhere.muster(&from[..3]).ok());

    let mut tui = elsewhere.pty(&from, (120, 40));
    tui.wait_for_text("Its recording is not in this export.");
    tui.type_text("G");
    tui.wait_for_text("later");
    tui.type_text("qq");
    assert_eq!(tui.wait_for_exit(), Some(0));
    assert!(!elsewhere.home.join("log").exists() && elsewhere.daemon_pid().is_none());
    assert_eq!(elsewhere.root.join("tmp").read_dir().unwrap().count(), 0);

    std::fs::write(&file, "not an export").unwrap();
    assert_mentions(&elsewhere.muster(&from).fails(1), &["Hint:"]);
}

/// The cast's lines, and the screen that playing them leaves.
fn played(fleet: &Fleet, session: &Session, flags: &[&str]) -> (Vec<Value>, String) {
    let lines = json_lines(&fleet.muster(&[&["recording", &session.id], flags].concat()).ok());
    assert_eq!(lines[0]["version"], 2);
    let [columns, rows] = ["width", "height"].map(|name| number(&lines[0][name]) as u16);
    let mut emulator = Emulator::new(Size::new(columns, rows));
    for line in lines[1..].iter().filter(|line| line[1] == "o") {
        emulator.feed(line[2].as_str().unwrap().as_bytes());
    }
    assert!(lines[1..].is_sorted_by_key(|line| line[0].as_f64().unwrap()));
    (lines, emulator.screen().text())
}

#[test]
fn a_recording_plays_to_the_screen_of_now_and_outlasts_its_session() {
    let fleet = Fleet::new();
    let session = fleet.script("echo one; cat");
    session.wait_for_text("one");
    fleet.json(&["restart", &session.id, "--yes"]);
    session.wait_for_row("a second run", |row| row["run"] == 2 && row["pid"].is_u64());
    session.wait_for_text("one");
    let mut terminal = fleet.pty(&["attach", &session.id], (90, 30));
    terminal.wait_for_text("one");
    terminal.type_text("two 漢");
    session.wait_for_text("two 漢");

    let (lines, shown) = played(&fleet, &session, &[]);
    assert_eq!(shown.trim_end(), "one\ntwo 漢");
    assert!(
        lines.iter().any(|line| line[1] == "r" && line[2].as_str().unwrap().starts_with("90x"))
    );
    fleet.json(&["archive", session.row()["workspace"].as_str().unwrap(), "--yes"]);
    fleet.wait_for_record(&["--type", "session.closed"]);
    assert_eq!(played(&fleet, &session, &["--run", "1"]).1.trim_end(), "one");
    let refusal = fleet.muster(&["recording", &session.id, "--run", "3"]).fails(1);
    assert_mentions(&refusal, &["no run 3", "1, 2"]);
    assert_mentions(&fleet.muster(&["recording", "s99"]).fails(1), &["no recording of s99"]);
}

#[test]
fn a_recording_that_was_off_says_so() {
    let fleet = Fleet::new();
    fleet.configure("terminal:\n  record: false\n");
    let session = fleet.script("echo secret; cat");
    session.wait_for_text("secret");
    assert_mentions(&fleet.muster(&["recording", &session.id]).fails(1), &["terminal.record"]);
    fleet.pty(&["replay"], (120, 40)).wait_for_text("Recording was off");
}
