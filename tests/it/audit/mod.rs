//! The log can be copied, trimmed and rebuilt under a running fleet.

mod archive;
mod forget;
#[cfg(target_os = "linux")]
mod interrupted;
mod recover;
mod transfer;

use std::fs;
use std::path::PathBuf;

use regex_lite::Regex;
use serde_json::Value;

use crate::harness::process::files_below;
use crate::harness::{Fleet, json_lines, number};

fn head(fleet: &Fleet) -> u64 {
    number(&fleet.json(&["daemon", "start"])["seq"])
}

fn numbers(records: &[Value]) -> Vec<u64> {
    records.iter().map(|record| number(&record["seq"])).collect()
}

/// The files of the home in which a search finds these bytes.
fn holding(fleet: &Fleet, text: &str) -> Vec<PathBuf> {
    let holds = |file: &PathBuf| {
        let is_plain =
            file.symlink_metadata().is_ok_and(|it| it.is_file()) && !file.ends_with("ballast");
        is_plain && String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains(text)
    };
    files_below(&fleet.home).into_iter().filter(holds).collect()
}

#[test]
fn a_follower_prints_every_record_once_while_the_daemon_is_killed_under_it() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--scratch", "--no-agent"]).ok();
    let follower = fleet.muster(&["log", "--follow", "--json"]).start();
    let catch_up = || {
        let head = head(&fleet) as usize;
        fleet
            .wait_until("the follower catches up", || json_lines(&follower.stdout()).len() >= head);
    };
    for point in ["journal.before_append", "journal.before_answer"] {
        catch_up();
        fleet.arm_fault(point, "kill");
        fleet.muster(&["pin", "w"]).ok();
        fleet.wait_for_fault(point);
        fleet.muster(&["unpin", "w"]).ok();
        fleet.kill_daemon();
    }
    catch_up();
    fleet.muster(&["daemon", "restart"]).ok();
    catch_up();
    assert_eq!(json_lines(&follower.stdout()), fleet.records(&[]));
}

#[test]
fn verify_and_export_count_records_on_a_terminal_and_leave_no_trace_of_it() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--scratch", "--no-agent"]).ok();
    let head = head(&fleet);
    for (line, verb) in [("muster log verify", "Checked"), ("muster log export > copy", "Exported")]
    {
        let mut terminal = fleet.shell_in_pty(line);
        assert_eq!(terminal.wait_for_exit(), Some(0));
        let written = String::from_utf8(terminal.bytes()).unwrap();
        let count = Regex::new(&format!(r"{verb} \d+ of {head} records")).unwrap();
        assert!(count.is_match(&written), "{written:?}");
        assert!(!count.is_match(&terminal.screen()), "{}", terminal.screen());
    }
    let copy = fs::read_to_string(fleet.repo.join("copy")).unwrap();
    assert_eq!(copy, fleet.muster(&["log", "export"]).ok());
}
