//! The poller, the inbox and writes, against the fake GitHub.

mod faults;
mod inbox;
mod proxy;
mod quota;
mod writes;

use serde_json::{Value, json};

use crate::harness::{Fleet, Github, items, text};

const PR: &str = "acme/api#1";

/// One green pull request of yours, which the fleet has read.
fn with_pull() -> (Github, Fleet) {
    let github = Github::start();
    github.put(PR, json!({"kind": "pr", "title": "Fix the login", "checks": {"ci": "SUCCESS"}}));
    let fleet = github.fleet();
    fleet.json(&["sync"]);
    (github, fleet)
}

fn rows(fleet: &Fleet) -> Vec<Value> {
    items(&fleet.json(&["inbox"]))
}

#[track_caller]
fn row(fleet: &Fleet, task: &str) -> Value {
    let found = rows(fleet).into_iter().find(|row| row["task"] == task);
    found.unwrap_or_else(|| panic!("{task} has no row"))
}

fn names(fleet: &Fleet) -> Vec<String> {
    let mut names: Vec<_> = rows(fleet).iter().map(|row| text(&row["task"])).collect();
    names.sort();
    names
}

/// The types of the records that a sync appends.
fn news(fleet: &Fleet) -> Vec<String> {
    let before = fleet.head().to_string();
    fleet.json(&["sync"]);
    fleet.records(&["--since", &before]).iter().map(|record| text(&record["type"])).collect()
}

fn fault(github: &Github, fault: Value) {
    github.control(json!({"fault": fault}));
}

fn mend(github: &Github) {
    github.control(json!({"mend": {}}));
}
