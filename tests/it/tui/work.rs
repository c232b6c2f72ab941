//! `w w`, `g p` and `g g`.

use serde_json::json;

use super::*;
use crate::harness::Github;

#[test]
fn w_briefs_a_new_agent_then_the_running_one_and_asks_among_several() {
    let github = Github::start();
    github.put("acme/api#1", json!({"labels": ["model:xl"]}));
    let fleet = github.fleet_with_clone("");
    fleet.json(&["work", "acme/api#1", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("w", "work on this");
    tui.press("S", "◆ Haiku");
    session(&fleet, 1).wait_for_status("p1", "answered");
    tui.press("]]q", "enter open");
    tui.type_text("ww");
    session(&fleet, 1).wait_for_status("p2", "answered");

    fleet.start(&["spawn", "issue-1", "--agent", "codex"]).wait_for_state("idle");
    tui.wait_for_text("codex");
    tui.press("]]q", "enter open");
    tui.press("ww", "Which agent takes acme/api#1?");
    tui.type_text("codex\r");
    session(&fleet, 2).wait_for_status("p3", "answered");
    assert!(session(&fleet, 2).received()[0].starts_with("Implement issue acme/api#1"));
}

#[test]
fn g_p_shows_and_changes_policies_and_g_g_merges_on_green() {
    let (github, task) = (Github::start(), "acme/api#2");
    let fleet = github.fleet_with_clone("");
    github.open_pull(&fleet, task, json!({"checks": {"ci": "PENDING"}}));
    fleet.json(&["work", task, "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("gp", "It is off: it has not been turned on.");
    tui.press("failing\r", "Fix failing CI is turned on");
    tui.press("gg", "Merge on green is on");
    tui.wait_for_row(&["pr-2", "auto-fix", "merge"]);
    tui.press("gp", "Policies of acme/api#2");
    tui.press("merge", "It is on: a check is still running.");
    github.put(task, json!({"checks": {"ci": "SUCCESS"}}));
    fleet.json(&["sync"]);
    fleet.wait_until("it is merged", || github.get(task)["state"] == "merged");
}

#[test]
fn enter_in_the_inbox_makes_the_worktree_and_w_w_addresses_the_selected_comment() {
    let (github, task) = (Github::start(), "acme/api#2");
    let fleet = github.fleet_with_clone("");
    github.open_pull(&fleet, task, json!({}));
    ["Rename this", "And test that"].iter().for_each(|it| drop(github.comment(task, "kim", it)));
    fleet.json(&["sync"]);
    let mut tui = open(&fleet);
    tui.press("I", "And test that");
    tui.type_text("\r");
    tui.wait_without("And test that");
    tui.wait_for_row(&["pr-2"]);
    tui.press("I", "And test that");
    tui.type_text("\tvww");
    fleet.wait_for_record(&["--type", "prompt.answered"]);
    let brief = session(&fleet, 1).received().remove(0);
    assert!(brief.starts_with("Address exactly") && brief.contains("> Rename this"), "{brief}");
    assert!(!brief.contains("And test that"), "{brief}");
}

#[test]
fn g_u_and_g_m_act_on_the_pull_requests_of_the_sidebars_rows() {
    let (github, task) = (Github::start(), "acme/api#2");
    let fleet = github.fleet_with_clone("");
    github.open_pull(&fleet, task, json!({"behind": true}));
    fleet.json(&["work", task, "--no-agent"]);
    fleet.json(&["new", "taskless", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("\x01gu", "Updating 1 pull request; 1 skipped");
    fleet.wait_for_record(&["--type", "task.write_done"]);
    assert_eq!(github.writes(), ["UpdateBranch"]);
    tui.press("gm", "Merge acme/api#2 at");
}
