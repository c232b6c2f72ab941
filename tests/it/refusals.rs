//! What stands in the way is named, with its bound and what to try.

use std::fs::File;
use std::time::Duration;

use serde_json::json;

use crate::harness::transcripts::{ID, talk};
use crate::harness::{Fleet, assert_mentions};

#[test]
fn a_gh_that_hangs_is_not_taken_for_being_logged_out() {
    let fleet = Fleet::new();
    fleet.install("gh", "exec sleep 600");
    let report = fleet.muster(&["doctor", "--json"]).run().stdout;
    assert_mentions(&report, &["`gh auth token` did not answer", "within 20 s", "GH_TOKEN"]);
    assert!(!report.contains("not logged in to github.com"), "{report}");
}

#[test]
fn the_tui_asks_before_it_resumes_a_conversation_that_is_going_on_elsewhere() {
    let fleet = Fleet::new();
    let transcript = talk(&fleet, ID, &fleet.repo, Duration::from_secs(3600), "It is fixed.");
    let _open = File::open(transcript).unwrap();
    let mut tui = crate::tui::open(&fleet);
    for (keys, shown) in [("O", "Fix the cart"), ("\r", "y resume"), ("y", "going on elsewhere")] {
        tui.type_text(keys);
        tui.wait_for_text(shown);
    }
    assert_eq!(fleet.json(&["ls"]), json!([]));

    tui.type_text("y");
    let session = fleet.session_with_id("s1");
    session.pid();
    assert_eq!(session.wait_for_state("idle")["conversation"], ID);
}
