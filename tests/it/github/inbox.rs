//! What reaches the inbox, and what of it is news.

use std::fs;

use muster_demo::github::FakeGithub;

use super::*;
use crate::harness::assert_mentions;

#[test]
fn the_inbox_holds_my_pulls_review_requests_assignments_and_repositories_over_many_pages() {
    let github = Github::start();
    github.control(json!({"server": {"page_size": 2}}));
    github.put("other/a#1", json!({"kind": "pr", "labels": ["bug"], "mergeable": "CONFLICTING"}));
    github.put("other/a#2", json!({"kind": "pr", "author": "ada", "reviewers": ["you"]}));
    github.put("other/a#3", json!({"kind": "pr", "author": "ada", "reviewers": ["other/team"]}));
    github.put("other/a#4", json!({"author": null, "assignees": ["you"]}));
    github.put("other/a#5", json!({"author": "ada"}));
    github.put("other/a#6", json!({"kind": "pr", "state": "merged"}));
    (1..=5).for_each(|number| {
        drop(github.put(&format!("acme/api#{number}"), json!({"author": "ada"})))
    });
    github.control(json!({"comment": {"task": "other/a#4", "author": null, "text": "Boo"}}));
    let fleet = github.fleet();

    assert_eq!(
        names(&fleet).join(" "),
        "acme/api#1 acme/api#2 acme/api#3 acme/api#4 acme/api#5 other/a#1 other/a#2 other/a#3 other/a#4"
    );
    let mine = row(&fleet, "other/a#1");
    for (field, value) in [
        ("kind", json!("pr")),
        ("state", json!("open")),
        ("labels", json!(["bug"])),
        ("conflict", json!(true)),
        ("ci", json!(null)),
    ] {
        assert_eq!(mine[field], value, "{field}");
    }
    assert_eq!(row(&fleet, "other/a#3")["review_requested"], true);
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["conflict", "your review", "1 unread"]);
    assert_mentions(
        &fleet.muster(&["inbox", "show", "a#4"]).ok(),
        &["a deleted account commented", "Boo"],
    );
    assert_mentions(&fleet.muster(&["inbox", "show", "4"]).fails(2), &["more than one task"]);

    fleet.json(&["sync", "https://github.com/other/a/issues/5"]);
    fleet.json(&["sync"]);
    assert_eq!(row(&fleet, "other/a#5")["watched"], true);
    fleet.json(&["inbox", "unwatch", "other/a#5"]);
    github.put("other/a#2", json!({"reviewers": []}));
    fleet.json(&["sync"]);
    assert_eq!(rows(&fleet).len(), 8);
    assert_mentions(
        &fleet.muster(&["sync", "other/a#99"]).fails(1),
        &["Cannot read other/a#99", "Hint:"],
    );
}

#[test]
fn only_changes_are_logged_even_across_a_restart() {
    let (github, fleet) = with_pull();
    assert_eq!(news(&fleet), [""; 0]);
    github.put(PR, json!({"labels": ["bug"], "labeled_by": {"bug": "ada"}}));
    assert_eq!(news(&fleet), ["task.label_changed"]);
    let label = fleet.wait_for_record(&["--type", "task.label_changed"]);
    assert_eq!((&label["origin"], &label["data"]["added_by"]), (&json!("github"), &json!("ada")));
    github.put(PR, json!({"checks": {"ci": "FAILURE"}, "mergeable": "CONFLICTING"}));
    assert_eq!(news(&fleet), ["task.checks_changed", "task.mergeability_changed"]);
    github.control(json!({"comment": {"task": PR, "author": "ada", "text": "No", "review": "CHANGES_REQUESTED"}}));
    github.put(PR, json!({"decision": "CHANGES_REQUESTED"}));
    assert_eq!(news(&fleet), ["task.review_changed", "task.posted"]);

    fleet.kill_daemon();
    fleet.json(&["sync"]);
    assert_eq!(fleet.records(&[]).pop().unwrap()["type"], "daemon.started");
    github.put(PR, json!({"state": "merged"}));
    assert_eq!(news(&fleet), ["task.state_changed"]);
    assert_eq!(row(&fleet, PR)["state"], "merged");
}

#[test]
fn a_change_arrives_at_the_next_poll_and_old_posts_are_backlog() {
    let github = Github::start();
    github.put(PR, json!({"kind": "pr"}));
    github.comment(PR, "ada", "old");
    let fleet = Fleet::new();
    github.connect(&fleet, "  poll_seconds: 1\n");
    fleet.json(&["sync"]);
    let node = github.comment(PR, "you", "new");
    for editor in ["eve", "you"] {
        github
            .control(json!({"edit": {"task": PR, "node": node, "editor": editor, "text": editor}}));
    }
    github.put("acme/api#2", json!({"body": "fresh"}));
    let posted = |text: &str| {
        let is_it = |record: &Value| record["data"]["post"]["text"] == text;
        fleet.wait_for(text, || fleet.records(&["--type", "task.posted"]).into_iter().find(is_it))["data"].clone()
    };
    assert_eq!(posted("old")["backlog"], true);
    assert_eq!(posted("fresh")["backlog"], false);
    assert_eq!(posted("you")["backlog"], false);
    assert_eq!(posted("you")["post"]["editors"], json!(["eve", "you"]));
}

#[test]
fn read_marks_and_a_snooze_last() {
    let (github, fleet) = with_pull();
    github.comment(PR, "ada", "One \u{1b}[2Jthing");
    github.comment(PR, "you", "My own is never unread");
    fleet.json(&["sync"]);
    assert_eq!(row(&fleet, PR)["unread"], 1);
    assert!(!fleet.muster(&["inbox", "show", PR]).ok().contains('\u{1b}'));
    assert_eq!(fleet.json(&["inbox", "read", PR])["unread"], 0);
    fleet.json(&["inbox", "snooze", PR, "--for", "2h"]);
    fleet.kill_daemon();
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["snoozed or closed"]);
    fleet.json(&["inbox", "wake", PR]);
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["Fix the login", "passing"]);
    assert_eq!(row(&fleet, PR)["unread"], 0);
}

#[test]
fn without_a_token_nothing_connects_and_with_one_it_is_never_stored() {
    let github = Github::start();
    github.put(PR, json!({"kind": "pr"}));
    let fleet = github.fleet();
    fs::remove_file(fleet.bin("gh")).unwrap();
    let listed = fleet.muster(&["inbox", "--json"]).run().exited_with(0);
    assert_eq!(listed.json(), json!([]));
    assert_mentions(&listed.stderr, &["not logged in to github.com", "gh auth login", "GH_TOKEN"]);
    fleet.muster(&["sync"]).env("GH_ENTERPRISE_TOKEN", FakeGithub::TOKEN).fails(1);
    fleet.json(&["new", "--no-agent"]);
    assert_eq!(github.requests(), [Value::Null; 0]);
    assert_eq!(fleet.records(&["--type", "github.*"]), [Value::Null; 0]);

    fleet.muster(&["sync"]).env("GITHUB_TOKEN", FakeGithub::TOKEN).ok();
    assert_eq!(names(&fleet), [PR]);
    fleet.json(&["daemon", "stop"]);
    fleet.assert_no_file_holds(FakeGithub::TOKEN);
}

#[test]
fn each_host_has_its_own_poller_and_token() {
    let (github, enterprise) = (Github::start(), Github::start());
    github.put(PR, json!({"kind": "pr"}));
    enterprise.put("corp/app#1", json!({"assignees": ["you"]}));
    enterprise.control(json!({"server": {"old": true}}));
    let fleet = Fleet::new();
    github.connect(
        &fleet,
        &format!("  hosts:\n    git.test:\n      api_url: {}\n", enterprise.url()),
    );
    fleet.json(&["sync"]);
    assert_eq!(names(&fleet), [PR, "git.test/corp/app#1"]);

    fault(&enterprise, json!({"kind": "bad_gateway"}));
    assert_eq!(fleet.json(&["sync"])["stale"], 1);
    assert_eq!(row(&fleet, PR)["stale"], false);
    fleet.arm_fault("github.before_poll", "panic");
    fleet.muster(&["sync"]).run();
    assert_eq!(
        fleet.wait_for_record(&["--type", "actor.restarted"])["data"]["actor"],
        "poller github.com"
    );
    github.connect(&fleet, "");
    fleet.json(&["sync"]);
    fleet.wait_until("the other host's rows have left", || names(&fleet) == [PR]);
}

#[test]
fn an_epic_brings_its_sub_issues_and_their_blockers_from_other_repositories() {
    let github = Github::start();
    github.put("plan/epics#1", json!({}));
    github.put("other/lib#2", json!({}));
    github.put("other/app#3", json!({"parent": "plan/epics#1", "blocked_by": ["other/lib#2"]}));
    let fleet = github.fleet();
    fleet.json(&["sync", "plan/epics#1"]);
    fleet.json(&["sync"]);
    assert_eq!(names(&fleet), ["other/app#3", "plan/epics#1"]);
    github.put("other/lib#2", json!({"state": "not_planned"}));
    assert_eq!(news(&fleet), ["task.links_changed"]);
    let shown = fleet.muster(&["inbox", "show", "other/app#3"]).ok();
    assert_mentions(&shown, &["Part of: plan/epics#1", "Blocked by: other/lib#2 (abandoned)"]);
}

#[test]
fn a_forgotten_comment_stays_out_of_the_log_and_a_redacted_export_names_nothing() {
    let (github, fleet) = with_pull();
    github.comment(PR, "ada", "the password is swordfish");
    fleet.json(&["sync"]);
    let redacted = fleet.muster(&["log", "export", "--redact"]).ok();
    for private in ["acme", "ada\"", "swordfish", "Fix the"] {
        assert!(!redacted.contains(private), "{private}");
    }
    let seq = fleet.wait_for_record(&["--type", "task.posted"])["seq"].to_string();
    fleet.json(&["log", "forget", &seq, "--yes"]);
    fleet.json(&["sync", PR]);
    assert!(!fleet.muster(&["log", "export"]).ok().contains("swordfish"));
    assert!(!fleet.muster(&["inbox", "show", PR]).ok().contains("swordfish"));
}

#[test]
fn a_digest_has_what_happened_to_a_task_since_the_first_sync() {
    let (github, fleet) = with_pull();
    assert_eq!(fleet.json(&["digest"])["tasks"], json!([]));
    github.put(PR, json!({"checks": {"ci": "FAILURE"}}));
    github.comment(PR, "ada", "Have a look");
    fleet.json(&["sync"]);
    let told = ["acme/api#1: Fix the login", "failed ci", "ada commented"];
    assert_mentions(&fleet.muster(&["digest"]).ok(), &told);
}
