//! Merging on green, and fixes that start by themselves.

use super::*;

fn checks(github: &Github, fleet: &Fleet, checks: Value) {
    github.put(PR, json!({"checks": checks}));
    fleet.json(&["sync"]);
}

fn standing(fleet: &Fleet, policy: &str) -> String {
    let all = items(&fleet.json(&["policy", PR]));
    text(&all.iter().find(|it| it["policy"] == policy).unwrap()["reason"])
}

/// A pull request that is to be merged once its running check passes.
fn armed() -> (Github, Fleet, String) {
    let github = Github::start();
    let pull = github.put(PR, json!({"kind": "pr", "checks": {"ci": "PENDING"}}));
    let fleet = github.fleet();
    fleet.json(&["policy", "on", "merge-on-green", PR]);
    (github, fleet, text(&pull["head"]))
}

#[track_caller]
fn failure(fleet: &Fleet) -> String {
    fleet.wait_for_record(&["--type", "task.write_failed"])["data"]["problem"].to_string()
}

#[test]
fn merge_on_green_merges_a_green_pull_request_and_why_names_its_checks() {
    let (github, fleet, _) = armed();
    github.put("acme/api#3", json!({"kind": "pr", "checks": {"ci": "SUCCESS"}}));
    checks(&github, &fleet, json!({"ci": "SUCCESS"}));
    let done = fleet.wait_for_record(&["--type", "task.write_done"])["seq"].to_string();
    assert_eq!([&github.get(PR)["state"], &github.get("acme/api#3")["state"]], ["merged", "open"]);
    let chain = items(&fleet.json(&["why", &done]));
    assert_eq!([&chain[0]["type"], &chain[1]["origin"]], ["task.checks_changed", "policy"]);
    assert_eq!(github.writes(), ["Merge"]);
}

#[test]
fn merge_on_green_does_not_merge_a_head_that_moves_at_the_last_moment() {
    let (github, fleet, _) = armed();
    let push = json!({"put": {"task": PR, "set": {"head": "b".repeat(40)}}});
    github.control(json!({"fault": {"on": "Merge", "kind": {"first": push}, "times": 1}}));
    checks(&github, &fleet, json!({"ci": "SUCCESS"}));
    assert_mentions(&failure(&fleet), &["Cannot merge"]);
    fleet.json(&["sync"]);
    assert_eq!(
        (standing(&fleet, "merge_on_green").as_str(), github.writes().len()),
        ("no check has reported", 1)
    );
    assert_eq!(github.get(PR)["state"], "open");
}

#[test]
fn merge_on_green_does_not_merge_while_a_check_is_missing() {
    let (github, fleet, _) = armed();
    checks(&github, &fleet, json!({}));
    assert_eq!(standing(&fleet, "merge_on_green"), "no check has reported");
    github.put(PR, json!({"required": ["ci", "lint"]}));
    checks(&github, &fleet, json!({"ci": "SUCCESS"}));
    assert_eq!(standing(&fleet, "merge_on_green"), "a required check is missing");
    assert!(of_type(&fleet, "task.write_*").is_empty());
}

#[test]
fn merge_on_green_asks_github_again_and_takes_no_injected_green() {
    let (github, fleet, head) = armed();
    let green = json!({"head": head, "checks": [{"name": "ci", "state": "passing"}]});
    let step = json!({"type": "task.checks_changed", "data": {"task": PR, "checks": green}});
    fleet.muster(&["inject", "-"]).stdin(step.to_string()).ok();
    assert_eq!(fleet.json(&["inbox"])[0]["ci"], "passing");
    assert_eq!(standing(&fleet, "merge_on_green"), "a script made up one of its facts");
    assert!(of_type(&fleet, "task.write_*").is_empty());

    // The log has a real green, which GitHub has since taken back.
    fleet.json(&["policy", "off", "merge-on-green", PR]);
    checks(&github, &fleet, json!({"ci": "SUCCESS"}));
    github.put(PR, json!({"checks": {"ci": "FAILURE"}}));
    fleet.json(&["policy", "on", "merge-on-green", PR]);
    assert_mentions(&failure(&fleet), &["a check is failing"]);
    assert!(github.writes().is_empty());
}

#[test]
fn automation_does_not_feed_on_itself_and_its_budget_survives_a_restart() {
    let (github, fleet) = setting("auto_fix:\n  enabled: true\n");
    github.open_pull(&fleet, PR, json!({}));
    checks(&github, &fleet, json!({"ci": "FAILURE"}));
    let agent = fleet.session(&briefed(&fleet, 1));
    assert!(agent.received()[0].starts_with("Fix the failing CI of pull request acme/api#2"));

    // The agent replies as the user: through muster, and then past it in the middle of a turn.
    let reply = fleet.muster(&["inbox", "reply", PR, "--text", "@muster is on it"]);
    let terminal = agent.terminal_dir();
    reply.env("MUSTER_SESSION", "s1").env("MUSTER_TERMINAL", terminal).ok();
    agent.keep_busy();
    github.control(json!({"advance": {"seconds": 2}}));
    github.comment(PR, "you", "Pushed. @muster should see it soon");
    for _ in 0..8 {
        checks(&github, &fleet, json!({"ci": "PENDING"}));
        checks(&github, &fleet, json!({"ci": "FAILURE"}));
    }
    agent.keys(&["tab"]);
    agent.wait_for_status("p2", "answered");
    github.control(json!({"comment": {"task": PR, "author": "kim", "text": "Name it better", "review": "CHANGES_REQUESTED"}}));

    fleet.kill_daemon();
    fleet.json(&["sync"]);
    assert_eq!(standing(&fleet, "fix_ci"), "this commit has had its attempt");
    github.put(PR, json!({"head": "b".repeat(40)}));
    checks(&github, &fleet, json!({"ci": "FAILURE"}));
    assert!(standing(&fleet, "fix_ci").starts_with("the last attempt was too recent"));
    assert_eq!(
        (of_type(&fleet, "work.assigned").len(), of_type(&fleet, "mention.ignored").len()),
        (1, 2)
    );

    checks(&github, &fleet, json!({"ci": "SUCCESS"}));
    assert_eq!(fleet.json(&["inbox"])[0]["unread"], 1);
    assert_eq!(fleet.json(&["work", PR])["rule"], "feedback");
    briefed(&fleet, 2);
    assert_mentions(&agent.received()[2], &["> Name it better"]);
}

#[test]
fn a_policy_test_shows_what_would_have_been_done_and_does_none_of_it() {
    let (github, fleet) = setting("");
    assert_mentions(
        &fleet.muster(&["policy", "test"]).ok(),
        &["no policy would have done anything"],
    );
    github.put(PR, json!({"kind": "pr"}));
    for conclusion in ["FAILURE", "PENDING", "FAILURE", "SUCCESS"] {
        checks(&github, &fleet, json!({"ci": conclusion}));
    }
    let before = fleet.records(&[]).len();
    let steps = items(&fleet.json(&["policy", "test", "--since", "7d"])["steps"]);
    assert_eq!(
        Vec::from_iter(steps.iter().map(|it| text(&it["policy"]))),
        ["fix_ci", "merge_on_green"]
    );
    assert_eq!(steps[1]["seq"], of_type(&fleet, "task.checks_changed")[3]["seq"]);
    assert_mentions(&fleet.muster(&["policy", "test"]).ok(), &[PR, "brief an agent on", "merge "]);
    assert_eq!((fleet.records(&[]).len(), github.writes().len()), (before, 0));
}
