//! `work`: which agent and tier it picks, and what that agent is told.

use super::*;

#[test]
fn a_dry_run_tells_brief_agent_tier_and_why_and_then_work_does_just_that() {
    let (github, fleet) = setting("");
    github.put(
        ISSUE,
        json!({"title": "Mend the login", "body": "@model:xl", "labels": ["model:v2", "low"]}),
    );
    let said = fleet.muster(&["work", ISSUE, "--dry-run"]).run().exited_with(0);
    let parts =
        ["claude, to be started", "S (label low)", "implement the issue", "> Mend the login"];
    assert_mentions(&said.stdout, &parts);
    assert_mentions(&said.stderr, &["model:v2 is skipped", "deprecated: use the label model:s"]);
    let planned = fleet.json(&["work", "1", "--dry-run"]);
    assert_eq!(fleet.json(&["work", "1", "--dry-run", "--tier", "m"])["tier"], "M");
    assert!(fleet.workspaces().is_empty());

    let done = fleet.json(&["work", "https://github.com/acme/api/issues/1"]);
    for field in ["workspace", "path", "branch", "agent", "tier", "reason", "rule", "brief"] {
        assert_eq!(done[field], planned[field], "{field}");
    }
    let agent = fleet.session(&done);
    agent.wait_for_status("p1", "answered");
    assert!(agent.received()[0].starts_with("Implement issue acme/api#1"));
    assert_eq!(started_with(&agent)["model"], "haiku");
    assert_eq!(of_type(&fleet, "work.routed")[0]["data"]["reason"], "label low");

    let again = fleet.muster(&["work", "--tier", "L", "--json"]).cwd(agent.folder()).json();
    assert_eq!([&again["session"], &again["tier"]], [&done["session"], &done["tier"]]);
    let second = fleet.json(&["work", ISSUE, "--agent", "codex"]);
    assert_mentions(
        &fleet.muster(&["work", ISSUE]).fails(1),
        &["Several", "s1 (claude", "s2 (codex"],
    );
    assert_eq!(fleet.json(&["work", ISSUE, "--session", "s2"])["session"], second["session"]);

    github.put(ISSUE, json!({"state": "closed"}));
    for flags in [&[][..], &["--dry-run"]] {
        let refusal = fleet.muster(&[&["work", ISSUE], flags].concat()).fails(1);
        assert_mentions(&refusal, &["Error: acme/api#1 is closed", "muster archive demo/issue-1"]);
    }
}

#[test]
fn a_scratch_workspace_gets_an_agent_and_no_brief() {
    let fleet = Fleet::new();
    fleet.json(&["new", "ideas", "--scratch", "--no-agent"]);
    let agent = fleet.session(&fleet.json(&["work", "ideas"]));
    agent.wait_for_state("idle");
    assert_mentions(&fleet.muster(&["work", "ideas"]).ok(), &["running already"]);
    assert_eq!((fleet.sessions().len(), agent.receipts().len()), (1, 0));
}

#[test]
fn work_on_a_profile_passes_over_an_agent_on_another() {
    let (github, fleet) = setting(
        "setup: {default_profile: home}\nprofiles: {home: {}, cx: {agent: codex}, job: {}}\n",
    );
    github.put(ISSUE, json!({}));
    let work = |flags: &[&str]| {
        let done = fleet.json(&[&["work", ISSUE], flags].concat());
        ["agent", "profile", "session"].map(|field| done[field].as_str().unwrap_or("-").to_owned())
    };
    assert_eq!(work(&[]), ["claude", "home", "s1"]);
    assert_eq!(work(&["--profile", "cx", "--dry-run"]), ["codex", "cx", "-"]);
    assert_eq!(work(&["--profile", "job"]), ["claude", "job", "s2"]);
    assert_eq!(work(&["--profile", "home"]), ["claude", "home", "s1"]);
    assert_mentions(
        &fleet.muster(&["work", ISSUE, "--profile", "jb"]).fails(1),
        &["cx, home, job"],
    );
}
