//! Work on tasks, from the fake GitHub to what an agent receives.

mod briefs;
mod checkouts;
mod mentions;
mod policies;

use serde_json::{Value, json};

use crate::harness::{Fleet, Github, Session, assert_mentions, items, text};

const ISSUE: &str = "acme/api#1";
const PR: &str = "acme/api#2";

fn setting(more: &str) -> (Github, Fleet) {
    let github = Github::start();
    let fleet = github.fleet_with_clone(more);
    (github, fleet)
}

fn of_type(fleet: &Fleet, kind: &str) -> Vec<Value> {
    fleet.records(&["--type", kind])
}

/// The record of the `count`th brief, once that has been answered.
#[track_caller]
fn briefed(fleet: &Fleet, count: usize) -> Value {
    let assigned =
        fleet.wait_for("a brief", || of_type(fleet, "work.assigned").get(count - 1).cloned());
    let seq = assigned["seq"].to_string();
    fleet.wait_until("its answer", || {
        items(&fleet.json(&["why", &seq, "--effects"]))
            .iter()
            .any(|it| it["type"] == "prompt.answered")
    });
    assigned
}

fn started_with(session: &Session) -> Value {
    session.witnessed("start").remove(0)
}
