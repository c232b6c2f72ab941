//! Which mentions start an agent, and which are ignored.

use super::*;

#[test]
fn a_mention_starts_the_named_agent_at_the_next_poll_once_and_why_leads_back_to_it() {
    let github = Github::start();
    github.put("acme/api#9", json!({"body": "@muster"}));
    let fleet = github.fleet_with_clone("  poll_seconds: 1\nagent:\n  skip_permissions: true\n");
    fleet.arm_fault("work.before_dispatch", "kill");
    github.put(ISSUE, json!({"body": "It is slow.\n\n@model:l\n@muster codex"}));
    fleet.wait_for_fault("work.before_dispatch");

    let agent = fleet.session(&briefed(&fleet, 1));
    assert_eq!([&agent.row()["agent"], &agent.row()["tier"]["alias"]], ["codex", "L"]);
    assert!(!started_with(&agent).to_string().contains("dangerously"));
    let queued = of_type(&fleet, "prompt.queued")[0]["seq"].to_string();
    let chain = items(&fleet.json(&["why", &queued]));
    assert_eq!([&chain[1]["type"], &chain[2]["type"]], ["task.posted", "mention.accepted"]);
    assert_eq!((&chain[1]["origin"], &chain[1]["data"]["task"]), (&json!("github"), &json!(ISSUE)));
    fleet.wait_until("eyes on the mention", || github.get(ISSUE)["eyes"] != json!([]));

    fleet.kill_daemon();
    github.control(json!({"advance": {"seconds": 60}}));
    github.control(json!({"edit": {"task": ISSUE, "editor": "you", "text": "@muster claude"}}));
    github.comment(ISSUE, "you", "Write `@muster`, as in:\n> @muster");
    github.comment(ISSUE, "kim", "@muster");
    let tampered = github.comment(ISSUE, "you", "Thanks");
    github.control(
        json!({"edit": {"task": ISSUE, "node": tampered, "editor": "kim", "text": "@muster"}}),
    );
    github.comment(ISSUE, "you", "/muster add a benchmark");
    assert_eq!(briefed(&fleet, 2)["session"], "s1");
    assert_mentions(&agent.received()[1], &["> /muster add a benchmark"]);
    let ignored: Vec<_> =
        of_type(&fleet, "mention.ignored").iter().map(|it| text(&it["data"]["reason"])).collect();
    assert_eq!(
        ignored,
        [
            "it was written before muster first looked",
            "kim is not an allowed login",
            "kim has edited it"
        ]
    );
    assert_eq!(of_type(&fleet, "mention.accepted").len(), 2);
}

#[test]
fn a_colleagues_mention_waits_for_room_reads_labels_only_and_skips_permissions_if_told() {
    let (github, fleet) = setting(
        "mention:\n  handle: '@bot'\n  allowed_logins: [kim]\n\
         agent:\n  max_concurrent: 1\n  autonomous_skip_permissions: true\n",
    );
    let busy = fleet.start(&["new", "--prompt", "UNTIL"]);
    busy.wait_for_state("working");
    github.put(ISSUE, json!({"author": "kim", "body": "@model:xl @bot"}));
    github.open_pull(&fleet, PR, json!({"author": "lee", "fork": "lee/api"}));
    github.comment(PR, "kim", "@bot");
    fleet.json(&["sync"]);
    assert_eq!(
        of_type(&fleet, "mention.ignored")[0]["data"]["reason"],
        "it comes from a fork of lee"
    );
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["queued"]);

    busy.keys(&["tab"]);
    let assigned = briefed(&fleet, 1);
    let answered = of_type(&fleet, "prompt.answered").remove(0);
    assert!(answered["session"] == "s1" && answered["seq"].as_u64() < assigned["seq"].as_u64());
    let started = started_with(&fleet.session(&assigned));
    assert_eq!(started["model"], "opus");
    assert_mentions(&started.to_string(), &["--dangerously-skip-permissions"]);
    assert!(!started_with(&busy).to_string().contains("dangerously"));
}

#[test]
fn a_mention_that_cannot_start_its_agent_says_why_and_is_spent() {
    let (github, fleet) = setting("");
    github.put(ISSUE, json!({"body": "@muster cursor"}));
    fleet.json(&["sync"]);
    let refused = fleet.wait_for_record(&["--type", "work.refused"]);
    assert_mentions(&text(&refused["data"]["problem"]["message"]), &["not installed"]);
    assert_eq!(fleet.json(&["inbox"])[0]["work"]["queued"], 0);
    assert_mentions(&fleet.muster(&["inbox"]).ok(), &["not started"]);
    assert!(fleet.workspaces().is_empty());
}
