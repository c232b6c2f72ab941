//! Writes reach GitHub once, or their outcome says why not.

use super::*;
use crate::harness::assert_mentions;

fn comments(github: &Github) -> usize {
    items(&github.get(PR)["comments"]).len()
}

#[test]
fn replies_and_labels_arrive_and_why_leads_back_to_the_command() {
    let (github, fleet) = with_pull();
    fleet.muster(&["inbox", "reply", PR]).stdin("Done: `$(true)` \"quoted\"").ok();
    assert!(
        text(&github.get(PR)["comments"][0]["text"]).starts_with("Done: `$(true)` \"quoted\"\n")
    );
    let echo = fleet.wait_for_record(&["--type", "task.posted"])["seq"].to_string();
    assert_eq!(fleet.json(&["why", &echo])[0]["type"], "task.write_requested");

    github.control(
        json!({"comment": {"task": PR, "author": "ada", "text": "Why?", "line": ["a.rs", 3]}}),
    );
    fleet.json(&["sync"]);
    let thread = text(&fleet.json(&["inbox", "show", PR])["posts"][2]["value"]["thread"]["node"]);
    fleet.json(&["inbox", "reply", PR, "--thread", &thread, "--text", "Because"]);
    assert_eq!(github.get(PR)["comments"][2]["line"], json!(["a.rs", 3]));

    github.put(PR, json!({"labels": ["a/b c?"]}));
    let changed = fleet.json(&["inbox", "label", PR, "--add", "model:s", "--remove", "A/B c?"]);
    assert_eq!(changed["labels"], json!(["model:s"]));
    assert_mentions(&fleet.muster(&["inbox", "reply", PR, "--text", " "]).fails(1), &["empty"]);
    assert_eq!(github.writes(), ["AddComment", "AddReply", "AddLabels", "RemoveLabel"]);
}

#[test]
fn a_write_whose_answer_is_lost_is_looked_for_and_never_repeated() {
    let (github, fleet) = with_pull();
    let reply = |text: &str| fleet.muster(&["inbox", "reply", PR, "--text", text]);
    for kind in ["bad_gateway", "errors"] {
        fault(&github, json!({"on": "AddComment", "kind": kind, "times": 1, "late": true}));
        reply("arrives").ok();
        fault(&github, json!({"on": "AddComment", "kind": kind, "times": 1}));
        assert_mentions(&reply("is lost").fails(1), &["answer was lost", "does not send it again"]);
    }
    assert_eq!((comments(&github), github.writes().len()), (2, 4));
    assert!(fleet.muster(&["log", "--json"]).ok().contains("is lost"));

    fault(&github, json!({"on": "Merge", "kind": "hang", "late": true}));
    let merging = fleet.muster(&["merge", PR]).start();
    fleet.wait_until("GitHub has merged it", || github.get(PR)["state"] == "merged");
    fleet.kill_daemon();
    merging.finish().exited_with(0);
    assert_eq!(github.writes()[4..], ["Merge"]);
}

#[test]
fn a_daemon_that_dies_around_a_write_does_not_send_it_again() {
    let (github, fleet) = with_pull();
    fleet.arm_fault("github.after_write", "kill");
    fleet.json(&["inbox", "reply", PR, "--text", "once"]);
    fleet.arm_fault("github.before_write", "kill");
    let said = fleet.muster(&["inbox", "reply", PR, "--text", "never"]).fails(1);
    assert_mentions(&said, &["does not send it again"]);
    assert_eq!(github.writes(), ["AddComment"]);
}

#[test]
fn a_merge_is_pinned_to_the_head_that_was_seen() {
    let (github, fleet) = with_pull();
    github.put(PR, json!({"head": "moved before"}));
    assert_mentions(&fleet.muster(&["merge", PR]).fails(1), &["its head has moved"]);
    assert_mentions(
        &fleet.muster(&["merge", PR, "--only-green"]).fails(1),
        &["no check has reported"],
    );
    let push = json!({"put": {"task": PR, "set": {"head": "moved between"}}});
    fault(&github, json!({"on": "Merge", "kind": {"first": push}, "times": 1}));
    assert_mentions(&fleet.muster(&["merge", PR]).fails(1), &["Head branch was modified"]);
    assert_eq!(github.get(PR)["state"], "open");

    fleet.json(&["sync"]);
    assert_eq!(fleet.json(&["merge", PR])["state"], "merged");
    assert_eq!(github.get(PR)["merged_by_method"], "squash");
    assert_mentions(&fleet.muster(&["merge", PR]).fails(1), &["it is merged"]);
    assert_eq!(github.writes(), ["Merge", "Merge"]);
}

#[test]
fn update_branch_touches_only_the_pulls_that_are_behind() {
    let (github, fleet) = with_pull();
    github.put("acme/api#2", json!({"kind": "pr", "behind": true}));
    github.put("acme/api#3", json!({}));
    let outcomes = fleet.json(&["update-branch", PR, "acme/api#2", "acme/api#3", "acme/api#2"]);
    let expected = json!([
        {"task": PR, "status": "skipped", "reason": "up to date"},
        {"task": "acme/api#3", "status": "skipped", "reason": "not a pull request"},
        {"task": "acme/api#2", "status": "updated", "reason": null},
    ]);
    assert_eq!(outcomes, expected);
    assert_eq!(row(&fleet, "acme/api#2")["head"], github.get("acme/api#2")["head"]);
    assert_eq!(github.writes(), ["UpdateBranch"]);
}

#[test]
fn another_persons_push_is_not_taken_for_an_update() {
    let (github, fleet) = with_pull();
    let seen = github.put(PR, json!({"behind": true}))["head"].clone();
    fleet.json(&["sync"]);
    github.put(PR, json!({"head": "pushed", "mergeable": "UNKNOWN"}));
    let action = json!({"update_branch": {"head": seen}});
    let step = json!({"type": "task.write", "task": PR, "action": action});
    fleet.muster(&["inject", "-"]).stdin(step.to_string()).ok();
    let failed = fleet.wait_for_record(&["--type", "task.write_failed"]);
    assert_mentions(&failed.to_string(), &["its head has moved"]);
    assert_eq!(github.writes(), [""; 0]);
}

#[test]
fn a_sub_issue_is_opened_once_and_a_reaction_is_set() {
    let (github, fleet) = with_pull();
    let epic = "acme/api#7";
    let node = github.put(epic, json!({}))["node"].clone();
    fleet.json(&["sync"]);
    fault(&github, json!({"on": "AddSubIssue", "kind": "bad_gateway", "late": true}));
    let write = |action| json!({"type": "task.write", "task": epic, "action": action});
    let done = json!({"wait": {"type": "task.write_done"}, "timeout_seconds": 120});
    let open = write(json!({"sub_issue": {"text": "Title\nBody", "repository": "acme/web"}}));
    let react = write(json!({"react": {"post": node}}));
    fleet.muster(&["inject", "-"]).stdin(format!("{open}\n{done}\n{react}\n{done}\n")).ok();
    assert_eq!(fleet.records(&["--type", "task.write_done"])[0]["data"]["created"], "acme/web#1");
    let created = github.get("acme/web#1");
    assert_eq!((&created["title"], &created["parent"]), (&json!("Title"), &json!(epic)));
    assert_eq!(github.get(epic)["eyes"], json!([node]));
    assert_eq!(github.writes(), ["AddSubIssue", "AddReaction"]);
}

#[test]
fn an_injected_green_is_marked_and_merges_nothing() {
    let (github, fleet) = with_pull();
    github.put(PR, json!({"checks": {"ci": "FAILURE"}}));
    fleet.json(&["sync"]);
    let inject = |step: Value| fleet.muster(&["inject"]).stdin(step.to_string());
    let green = json!({"checks": [{"name": "ci", "state": "passing"}]});
    inject(json!({"type": "task.checks_changed", "task": "api#1", "checks": green})).ok();
    inject(json!({"type": "task.posted", "task": PR, "post": {"author": "ada", "text": "Hi"}}))
        .ok();
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["passing", "injected", "1 unread"]);
    assert_mentions(
        &fleet.muster(&["merge", PR, "--only-green"]).fails(1),
        &["a check is failing"],
    );
    let closing = json!({"type": "task.state_changed", "task": PR, "state": "merged"});
    assert_mentions(&inject(closing).fails(1), &["nothing was appended"]);

    inject(json!({"type": "task.label_changed", "task": PR, "label": "made-up"})).ok();
    assert_eq!(news(&fleet), ["task.label_changed"]);
    assert_eq!(
        (&row(&fleet, PR)["injected"], &row(&fleet, PR)["unread"]),
        (&json!(false), &json!(0))
    );
    assert_eq!(github.writes(), [""; 0]);
}

#[test]
fn an_imported_log_sends_none_of_the_writes_that_it_left_open() {
    let (github, fleet) = with_pull();
    fault(&github, json!({"on": "Tasks", "kind": "hang"}));
    let _replying = fleet.muster(&["inbox", "reply", PR, "--text", "once"]).start();
    fleet.wait_for_record(&["--type", "task.write_requested"]);
    let (exported, other) = (fleet.muster(&["log", "export"]).ok(), Fleet::new());
    other.muster(&["log", "import", "-"]).stdin(exported).ok();
    let failed = other.wait_for_record(&["--type", "task.write_failed"]);
    assert_mentions(&failed.to_string(), &["when the log was exported"]);
}
