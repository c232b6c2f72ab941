//! GitHub's failures mark rows as stale, and never empty the inbox.

use muster_events::limits::GITHUB_ANSWER_BYTES_MAX;

use super::*;
use crate::harness::assert_mentions;

#[test]
fn a_host_that_fails_leaves_its_rows_stale_until_it_answers_again() {
    let (github, fleet) = with_pull();
    for (kind, said) in [
        ("unauthorized", "rejects the token"),
        ("bad_gateway", "502"),
        ("errors", "Something went wrong"),
        ("garbage", "not GraphQL"),
        ("hang", "nothing came for 1 s"),
    ] {
        let configure = |more: &str| {
            if kind == "hang" {
                github.connect(&fleet, more);
            }
        };
        configure("  timeout_seconds: 1\n");
        fault(&github, json!({"kind": kind}));
        assert_mentions(&fleet.muster(&["sync"]).fails(1), &[said, "Hint:"]);
        fleet.muster(&["sync"]).fails(1);
        let listed = fleet.muster(&["inbox"]).run().exited_with(0);
        assert_mentions(&listed.stdout, &["Fix the login", "stale"]);
        assert_mentions(&listed.stderr, &[said]);
        mend(&github);
        configure("");
        fleet.json(&["sync"]);
        assert_eq!(row(&fleet, PR)["stale"], false, "{kind}");
    }
    assert_eq!(fleet.records(&["--type", "github.stalled"]).len(), 5);
}

#[test]
fn an_answer_that_is_too_large_counts_as_none() {
    let (github, fleet) = with_pull();
    github.put(PR, json!({"body": "x".repeat(GITHUB_ANSWER_BYTES_MAX)}));
    assert_mentions(&fleet.muster(&["sync"]).run().exited_with(0).stderr, &["larger than 32 MiB"]);
    assert_eq!(row(&fleet, PR)["stale"], true);
    github.put(PR, json!({"body": "Short."}));
    assert_eq!(fleet.json(&["sync"])["warnings"], json!([]));
    assert_eq!(row(&fleet, PR)["stale"], false);
}

#[test]
fn partial_data_keeps_the_good_nodes_and_retires_nothing() {
    let (github, fleet) = with_pull();
    github.put("acme/api#2", json!({"kind": "pr"}));
    fleet.json(&["sync"]);
    github.put(PR, json!({"labels": ["one"]}));
    github.put("acme/api#2", json!({"labels": ["two"]}));
    for field in [json!(null), json!("labels")] {
        fault(
            &github,
            json!({"on": "Tasks", "kind": {"partial": {"field": field, "error": "INTERNAL"}}}),
        );
        assert_eq!(fleet.json(&["sync"])["stale"], 1);
        assert_eq!(
            (&row(&fleet, PR)["labels"], &row(&fleet, PR)["ci"]),
            (&json!([]), &json!("passing"))
        );
        assert_eq!(row(&fleet, "acme/api#2")["labels"], json!(["two"]));
        mend(&github);
    }
    assert_eq!(news(&fleet), ["task.label_changed", "task.stale_changed"]);

    github.put(PR, json!({"unindexed": true}));
    fault(&github, json!({"on": "Search", "kind": {"partial": {"error": "FORBIDDEN"}}}));
    assert_eq!(news(&fleet), [""; 0]);

    let hidden = json!({"field": "statusCheckRollup", "error": "FORBIDDEN"});
    fault(&github, json!({"on": "Tasks", "kind": {"partial": hidden}}));
    fleet.json(&["sync", PR]);
    assert_eq!(row(&fleet, PR)["ci"], "missing");
}

#[test]
fn unknown_mergeability_keeps_the_last_value() {
    let (github, fleet) = with_pull();
    for known in ["CONFLICTING", "MERGEABLE"] {
        github.put(PR, json!({"mergeable": known}));
        assert_eq!(news(&fleet), ["task.mergeability_changed"]);
        github.put(PR, json!({"mergeable": "UNKNOWN"}));
        assert_eq!(news(&fleet), [""; 0]);
        assert_eq!(row(&fleet, PR)["conflict"], known == "CONFLICTING");
    }
    assert_mentions(
        &fleet.muster(&["merge", PR, "--only-green"]).fails(1),
        &["not yet worked out"],
    );
    assert_eq!(github.writes(), [""; 0]);
}

#[test]
fn a_renamed_repository_keeps_its_rows_and_its_old_name_still_works() {
    let (github, fleet) = with_pull();
    fleet.json(&["inbox", "snooze", PR]);
    github.control(json!({"rename": {"from": "acme/api", "to": "acme/core"}}));
    // The write is the first to meet the new name.
    assert_eq!(fleet.json(&["inbox", "label", PR, "--add", "bug"])["task"], "acme/core#1");
    github.put("acme/core#2", json!({"author": "ada"}));
    fleet.json(&["sync"]);
    assert_eq!(names(&fleet), ["acme/core#1", "acme/core#2"]);
    assert!(row(&fleet, "acme/core#1")["snoozed_until"].is_string());
    assert_eq!(github.writes(), ["AddLabels"]);

    github.control(json!({"rename": {"from": "acme/core", "to": null}}));
    let synced = fleet.muster(&["sync"]).run().exited_with(0);
    assert_mentions(&synced.stderr, &["has no repository acme/api"]);
    assert_eq!(names(&fleet), [""; 0]);
}

#[test]
fn a_secondary_limit_is_waited_out_even_across_a_restart() {
    let (github, fleet) = with_pull();
    fault(&github, json!({"kind": {"secondary_limit": {"retry_after": 1}}, "times": 1}));
    assert_mentions(&fleet.muster(&["sync"]).fails(1), &["rate limit", "asks again at"]);
    fleet.wait_until("it has asked again by itself", || row(&fleet, PR)["stale"] == false);

    fault(&github, json!({"kind": {"secondary_limit": {"retry_after": 3000}}, "times": 1}));
    fleet.muster(&["sync"]).fails(1);
    let asked = github.requests().len();
    fleet.kill_daemon();
    assert_mentions(&fleet.muster(&["sync"]).fails(1), &["rate limit"]);
    assert_mentions(&fleet.muster(&["merge", PR]).fails(1), &["rate limit", "Nothing was changed"]);
    assert_eq!(github.requests().len(), asked);
}

#[test]
fn a_hundred_workspaces_cost_no_request_each_and_a_spent_quota_leaves_their_rows_stale() {
    let github = Github::start();
    (1..=50).for_each(|number| {
        drop(github.put(&format!("acme/api#{number}"), json!({"kind": "pr", "updated_at": 1})))
    });
    let fleet = github.fleet();
    let steps: String = (1..=100)
        .map(|number| json!({"type": "workspace.new", "name": format!("w{number}"), "place": {"kind": "scratch"}}))
        .map(|step| format!("{step}\n"))
        .collect();
    fleet.muster(&["inject", "-"]).stdin(steps).ok();
    fleet.json(&["sync"]);
    assert_eq!(fleet.workspaces().len(), 100);
    let before = github.requests().len();
    fleet.json(&["sync"]);
    assert!(github.requests().len() - before <= 4, "{:?}", &github.requests()[before..]);

    github.control(json!({"quota": {"remaining": 0, "resets_in": 3000}}));
    assert_mentions(&fleet.muster(&["sync"]).fails(1), &["rate limit"]);
    let asked = github.requests().len();
    fleet.muster(&["sync"]).fails(1);
    assert_eq!(github.requests().len(), asked);
    assert_eq!(rows(&fleet).iter().filter(|row| row["stale"] == true).count(), 50);
}
