//! Archived records are in files that still replay, and the log goes on without them.

use std::fs;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, json_lines, number, seqs, text};

#[test]
fn the_log_shrinks_keeps_its_numbers_and_needs_neither_snapshots_nor_archives() {
    let fleet = Fleet::new();
    let follower = fleet.muster(&["log", "--follow", "--json"]).start();
    let agent = fleet.agent("claude");
    let pid = agent.pid();
    agent.keep_busy();
    for _ in 0..8 {
        let prompt = agent.send(&"bulky words ".repeat(20_000));
        fleet.muster(&["prompts", "cancel", &prompt]).ok();
    }
    agent.keys(&["tab"]);
    let size = || fs::metadata(fleet.home.join("log/db")).unwrap().len();
    let (large, mut next) = (size(), 1);
    for round in ["first round", "second round"] {
        agent.ask(round);
        let (before, last) = (fleet.records(&[]), fleet.head());
        let past = fleet.json(&["replay", "--at", &last.to_string()]);
        follower.wait_for_lines(last as usize);
        let archived = fleet.json(&["log", "archive", "--before", &(last + 1).to_string()]);
        let file = text(&archived["file"]);
        assert_eq!(
            (number(&archived["through"]), number(&archived["records"])),
            (last, last + 1 - next)
        );
        let lines = json_lines(&fs::read_to_string(&file).unwrap());
        assert_eq!(seqs(&lines[1..]), (next..=last).collect::<Vec<_>>());
        assert_eq!(lines[1]["data"], before[0]["data"]);
        for command in [["why", &next.to_string()], ["replay", &format!("--at={next}")]] {
            assert_mentions(&fleet.muster(&command).fails(1), &["archived", &file]);
        }
        next = last + 1;
        assert_eq!(seqs(&fleet.records(&[]))[0], next);
        assert_eq!(fleet.json(&["replay", "--from", &file]), past);
    }
    assert!(size() * 2 <= large, "{} of {large}", size());
    assert!(!fleet.files_holding("bulky").iter().any(|file| file.ends_with("log/db")));
    assert!(fleet.json(&["log", "archive", "--before", "1h"])["file"].is_null());
    assert_mentions(&fleet.muster(&["replay", "--at", "1h"]).fails(1), &["archived"]);
    fleet.muster(&["digest", "--since", "1h"]).ok();
    assert_eq!(agent.receipts().pop().unwrap()["text"], "second round");

    fleet.muster(&["daemon", "stop"]).ok();
    for folder in ["snapshots", "archives"] {
        fs::remove_dir_all(fleet.home.join(folder)).unwrap();
    }
    agent.ask("still there");
    assert_eq!(agent.pid(), pid);
    fleet.muster(&["log", "verify"]).ok();
    let last = fleet.head();
    assert_eq!(
        seqs(&follower.wait_for_lines(last as usize))[..last as usize],
        (1..=last).collect::<Vec<_>>()
    );
}

#[test]
fn a_crash_while_archiving_leaves_each_record_in_exactly_one_place() {
    let fleet = Fleet::new();
    for (name, point) in [("one", "log.before_swap"), ("two", "log.after_swap")] {
        fleet.muster(&["new", name, "--no-agent"]).ok();
        let workspaces = fleet.workspaces();
        fleet.arm_fault(point, "kill");
        fleet.muster(&["log", "archive", "--before", &fleet.head().to_string()]).run();
        fleet.wait_for_fault(point);

        assert_eq!(fleet.workspaces(), workspaces);
        let archives = files_below(&fleet.home.join("archives"));
        let archived = archives
            .iter()
            .flat_map(|it| json_lines(&fs::read_to_string(it).unwrap()).split_off(1));
        let all: Vec<_> = archived.chain(fleet.records(&[])).collect();
        assert_eq!(seqs(&all), (1..=fleet.head()).collect::<Vec<_>>());
        assert!(!fleet.home.join("log/draft").exists());
        fleet.muster(&["log", "verify"]).ok();
    }
}
