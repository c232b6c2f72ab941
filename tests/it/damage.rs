//! Damaged files and a disk that refuses writes: a clear error, no panic, and nothing thrown away.

use std::fs;
use std::path::PathBuf;

use crate::harness::files::files_below;
use crate::harness::{Fleet, assert_mentions, process};

const LAST_WORDS: &str = "words near the end of the log";

fn log_files(fleet: &Fleet) -> Vec<(PathBuf, Vec<u8>)> {
    let files = files_below(&fleet.home.join("log")).into_iter();
    files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

fn check_damage(damage: impl Fn(&mut Vec<u8>, usize)) {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask(LAST_WORDS);
    agent.ask("and a little more");
    let pid = agent.pid();
    fleet.kill_daemon();

    let file = fleet.home.join("log/db");
    let whole = fs::read(&file).unwrap();
    let at = whole.windows(LAST_WORDS.len()).rposition(|bytes| bytes == LAST_WORDS.as_bytes());
    let mut damaged = whole.clone();
    damage(&mut damaged, at.expect("the log holds the prompt"));
    fs::write(&file, damaged).unwrap();
    let before = log_files(&fleet);

    for command in [&["ls"][..], &["new", "w"], &["log", "verify"], &["daemon", "start"]] {
        let error = fleet.muster(command).fails(1);
        assert_mentions(&error, &["damaged", fleet.home.join("log").to_str().unwrap(), "Hint"]);
    }
    assert!(log_files(&fleet) == before, "the damaged files have changed");
    assert!(process::is_alive(pid));

    fs::write(&file, whole).unwrap();
    agent.ask("restored");
    assert_eq!(agent.pid(), pid);
}

#[test]
fn a_log_cut_mid_record_is_reported_and_kept() {
    check_damage(|bytes, at| bytes.truncate(at));
}

#[test]
fn a_flipped_bit_is_reported_and_kept() {
    check_damage(|bytes, at| bytes[at] ^= 0x10);
}

#[test]
fn an_emptied_log_is_never_taken_for_a_new_one() {
    check_damage(|bytes, _| bytes.clear());
}

#[test]
fn snapshots_are_only_a_cache() {
    let fleet = Fleet::new();
    fleet.agent("claude").ask("hello");
    fleet.muster(&["daemon", "stop", "--all", "--yes"]).ok();
    let before = fleet.workspaces();
    fleet.muster(&["daemon", "stop"]).ok();

    let snapshots = files_below(&fleet.home.join("snapshots"));
    assert!(!snapshots.is_empty());
    snapshots.iter().for_each(|snapshot| fs::write(snapshot, "not a snapshot").unwrap());
    assert_eq!(fleet.workspaces(), before);
}

#[cfg(target_os = "linux")]
#[test]
fn a_disk_that_refuses_writes_fails_commands_until_there_is_room_again() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("before");
    let (daemon, pid) = (fleet.daemon_pid().unwrap(), agent.pid());

    process::limit_file_size(daemon, Some(0));
    let error = fleet.muster(&["send", &agent.id, "--text", "refused"]).fails(1);
    assert_mentions(&error, &["log", "Hint"]);
    // What the agent does meanwhile is kept for the log.
    agent.type_text("UNTIL");
    agent.keys(&["enter"]);
    agent.wait_for_text("esc to interrupt");
    assert_eq!(agent.pid(), pid);

    process::limit_file_size(daemon, None);
    agent.wait_for_state("working");
    agent.keys(&["tab"]);
    agent.ask("after");
    assert_eq!(agent.received(), ["before", "UNTIL", "after"]);
    assert_eq!(fleet.daemon_pid(), Some(daemon));
    fleet.muster(&["log", "verify"]).ok();
}

#[cfg(target_os = "linux")]
#[test]
fn the_log_can_be_read_once_there_is_room_again_though_nothing_is_written() {
    let fleet = Fleet::new();
    fleet.muster(&["notes", "post", "kept"]).ok();
    let daemon = fleet.daemon_pid().unwrap();
    process::limit_file_size(daemon, Some(0));
    fleet.muster(&["notes", "post", "refused"]).fails(1);
    process::limit_file_size(daemon, None);
    assert_mentions(&fleet.muster(&["log", "--json"]).ok(), &["kept"]);
}
