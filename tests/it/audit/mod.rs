//! The log can be copied, trimmed and rebuilt under a running fleet.

mod archive;
mod forget;
#[cfg(target_os = "linux")]
mod interrupted;
mod recover;
mod transfer;

use std::fs;

use regex_lite::Regex;

use crate::harness::Fleet;

#[test]
fn a_follower_prints_every_record_once_while_the_daemon_is_killed_under_it() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--scratch", "--no-agent"]).ok();
    let follower = fleet.muster(&["log", "--follow", "--json"]).start();
    let catch_up = || follower.wait_for_lines(fleet.head() as usize);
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
    assert_eq!(catch_up(), fleet.records(&[]));
}

#[test]
fn verify_and_export_count_records_on_a_terminal_and_leave_no_trace_of_it() {
    let fleet = Fleet::new();
    fleet.muster(&["new", "w", "--scratch", "--no-agent"]).ok();
    let head = fleet.head();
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
