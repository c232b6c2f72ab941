//! A workspace's whole life, by keys.

use std::fs;

use super::{agent, open};
use crate::harness::Fleet;

#[test]
fn closing_the_last_pane_offers_to_park_and_enter_resumes_the_conversation() {
    let fleet = Fleet::new();
    let first = agent(&fleet, "task", "claude");
    first.ask("hello");
    let (folder, conversation) = (first.folder(), first.row()["conversation"].clone());
    fs::write(folder.join("notes"), "kept").unwrap();
    let mut tui = open(&fleet);
    tui.press("xq", "Close claude s1?");
    tui.press("y", "Close demo/task too?");
    tui.press("y", "Closed demo/task.");
    tui.wait_for_row(&["task", "parked"]);
    assert!(!folder.exists());

    tui.press("\r", "is live again");
    assert_eq!(fleet.sessions()[0]["conversation"], conversation);
    assert_eq!(fs::read_to_string(folder.join("notes")).unwrap(), "kept");
}

#[test]
fn keys_restore_a_checkpoint_park_reap_undo_and_open_a_shell_on_the_main_checkout() {
    let fleet = Fleet::new();
    let session = agent(&fleet, "task", "claude");
    let (folder, file) = (session.folder(), session.folder().join("plan"));
    fs::write(&file, "first").unwrap();
    session.ask("write the plan");
    fleet.wait_for_record(&["--type", "checkpoint.recorded"]);
    fs::write(&file, "second").unwrap();
    let mut tui = open(&fleet);
    tui.press("xk", "1 write the plan");
    tui.press("\r", "+first");
    tui.press("n", "Checkpoints of");
    tui.press("\r", "y restore");
    tui.press("y", "files of checkpoint 1");
    assert_eq!(fs::read_to_string(&file).unwrap(), "first");
    tui.press("xz", "before the restore");
    tui.press("xP", "Parked as");
    tui.press("xU", "uncommitted");
    assert_eq!(fleet.git(&folder, &["status", "--short"]), "?? plan");

    fleet.json(&["stop", "task", "--close"]);
    fleet.commit(&folder, "plan");
    fleet.git(&fleet.repo, &["merge", "worktree-task"]);
    tui.press("xR", "demo/task has landed");
    tui.press("y", "Reaped demo/task");
    tui.press("xz", "is live again");

    // A commit that comes while the question is open is seen, and stays on the branch.
    tui.wait_for_row(&["task"]);
    tui.press("xd", "Close demo/task?");
    let late = fleet.commit(&folder, "late.txt");
    tui.press("y", "Closed demo/task.");
    assert_eq!(fleet.git(&fleet.repo, &["rev-parse", "worktree-task"]), late);

    tui.press("bs", "shell");
    tui.press("git branch --show-current | sed s/^/on-/\r", "on-main");
    tui.press("]]ac", "claude");
    fleet.wait_until("the first agent runs", || {
        fleet.sessions().iter().any(|it| it["state"] == "idle" && it["agent"] == "claude")
    });
    tui.press("]]ac", "Start another agent in this checkout?");
}

#[test]
fn keys_adopt_a_worktree_make_its_child_and_start_an_agent_on_the_main_checkout() {
    let fleet = Fleet::new();
    let (other, outside) = (fleet.repository("web"), fleet.user_home.join("hotfix"));
    fleet.git(&fleet.repo, &["worktree", "add", "-b", "urgent", outside.to_str().unwrap()]);
    fleet.json(&["repo", "add", fleet.repo.to_str().unwrap()]);
    fleet.json(&["repo", "add", other.to_str().unwrap()]);
    let mut tui = open(&fleet);
    tui.press("xa", "~/hotfix");
    tui.type_text("\r");
    tui.wait_without("Adopt a worktree");
    tui.wait_for_row(&["hotfix"]);
    tui.press("xC", "Make a child of demo/hotfix in");
    tui.press("\r", "web/hotfix is a child of demo/hotfix.");
    let made = fleet.workspaces();
    assert_eq!([&made[0]["branch"], &made[1]["parent"]], ["urgent", "demo/hotfix"]);

    tui.press("ba", "claude");
    fleet.wait_until("it runs", || fleet.sessions().iter().any(|it| it["state"] == "idle"));
    tui.press("]]q", "enter open");
    tui.press("ba", "Start another agent in this checkout?");
}
