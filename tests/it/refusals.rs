//! What stands in the way is named, with its bound and what to try.

use crate::harness::{Fleet, assert_mentions};

#[test]
fn a_gh_that_hangs_is_not_taken_for_being_logged_out() {
    let fleet = Fleet::new();
    fleet.install("gh", "exec sleep 600");
    let report = fleet.muster(&["doctor", "--json"]).run().stdout;
    assert_mentions(&report, &["`gh auth token` did not answer", "within 20 s", "GH_TOKEN"]);
    assert!(!report.contains("not logged in to github.com"), "{report}");
}
