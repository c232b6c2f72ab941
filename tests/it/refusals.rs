//! What stands in the way is named, with its bound and what to try.

use muster_events::limits::BUS_REQUEST_BYTES_MAX;
use serde_json::json;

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
fn the_bus_names_its_bound_to_a_request_that_is_too_large() {
    let fleet = Fleet::new();
    let bus = fleet.agent("claude").bus();
    let body = json!({"jsonrpc": "2.0", "id": 1, "method": "x".repeat(BUS_REQUEST_BYTES_MAX)});
    let (status, refusal) = bus.post(&bus.headers(), &body);
    assert_eq!(status, 413);
    assert_mentions(&refusal, &["larger than 1 MiB", r#""hint":"Save a long text in a file"#]);
}
