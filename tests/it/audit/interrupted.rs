//! `log import` and `log recover`, killed after each file that they make, move or delete.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::recover::garble;
use crate::harness::files::files_below;
use crate::harness::{Fleet, Invocation, assert_mentions};

/// Kills the command once the home's files have changed `changes` times. False if it ends first.
fn interrupt(fleet: &Fleet, command: Invocation, changes: usize) -> bool {
    let listing = || {
        let folders = ["log", "snapshots", "archives"].map(|name| fleet.home.join(name));
        folders.map(|folder| (folder.exists(), files_below(&folder)))
    };
    let (mut last, mut seen) = (listing(), 0);
    command.kill_when(|| {
        let now = listing();
        seen += usize::from(now != std::mem::replace(&mut last, now.clone()));
        seen >= changes
    })
}

#[test]
fn an_import_is_there_whole_or_can_be_run_again() {
    let (here, there) = (Fleet::new(), Fleet::new());
    here.muster(&["notes", "post", "remembered"]).ok();
    let (records, export) = (here.records(&[]), here.muster(&["log", "export"]).ok());
    let import = || there.muster(&["log", "import", "-"]).stdin(&export);
    let is_imported = || !there.records(&["--type", "log.imported"]).is_empty();

    let mut outcomes = Vec::new();
    while interrupt(&there, import(), outcomes.len() + 1) {
        println!("killed after {} changes", outcomes.len() + 1);
        outcomes.push(is_imported());
        if outcomes.ends_with(&[false]) {
            assert!(there.records(&["--type", "note.posted"]).is_empty());
            import().ok();
        }
        assert!(there.records(&[]).starts_with(&records) && is_imported());
        there.muster(&["log", "verify"]).ok();
        there.muster(&["daemon", "stop"]).ok();
        fs::remove_dir_all(&there.home).unwrap();
    }
    assert!(outcomes.is_sorted() && outcomes.contains(&false) && outcomes.contains(&true));
}

/// `damage` is done once, and each recovery starts from the files that it left.
fn check_recovery(damage: impl Fn(&Fleet)) {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("the doomed prompt");
    let pid = agent.pid();
    fleet.muster(&["daemon", "stop"]).ok();
    damage(&fleet);
    let folders = ["log", "snapshots", "archives"].map(|name| fleet.home.join(name));
    let files = folders.iter().flat_map(|folder| files_below(folder));
    let damaged: Vec<(Vec<u8>, PathBuf)> = files.map(|it| (fs::read(&it).unwrap(), it)).collect();

    let mut outcomes = Vec::new();
    while interrupt(&fleet, fleet.muster(&["log", "recover"]), outcomes.len() + 1) {
        println!("killed after {} changes", outcomes.len() + 1);
        let start = fleet.muster(&["daemon", "start"]).run();
        outcomes.push(start.code == Some(0));
        if start.code != Some(0) {
            assert_mentions(&start.stderr, &["muster log recover"]);
            fleet.muster(&["log", "recover"]).ok();
        }
        assert_eq!(agent.row()["pid"], Value::from(pid));
        fleet.muster(&["log", "verify"]).ok();
        fleet.muster(&["daemon", "stop"]).ok();

        folders.iter().for_each(|folder| drop(fs::remove_dir_all(folder)));
        for (bytes, file) in &damaged {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(file, bytes).unwrap();
        }
    }
    assert!(outcomes.is_sorted() && outcomes.contains(&false) && outcomes.contains(&true));
    agent.ask("after");
    assert_eq!(agent.received(), ["the doomed prompt", "after"]);
}

#[test]
fn a_garbled_log_is_recovered_or_still_refused() {
    check_recovery(|fleet| drop(garble(fleet, "the doomed prompt")));
}

#[test]
fn a_deleted_log_is_recovered_or_still_missed() {
    check_recovery(|fleet| fs::remove_dir_all(fleet.home.join("log")).unwrap());
}
