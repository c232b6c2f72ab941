//! Approving a repository's set-up, watching it run, and starting from a screenshot.

use super::*;
use crate::harness::assert_mentions;
use crate::harness::files::write;

#[test]
fn a_file_is_shown_before_it_is_approved_and_its_set_up_runs_in_a_pane() {
    let fleet = Fleet::new();
    write(fleet.repo.join(".muster/config.yaml"), "setup: echo in$((1+1))stalling; read go\n");
    fleet.commit_all(&fleet.repo);
    fleet.json(&["new", "one", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.wait_for_row(&["one", "unapproved"]);
    assert_mentions(&tui.press("xe", "Approve this file?"), &["setup: echo in$((1+1))stalling"]);
    tui.type_text("n");
    tui.wait_without("Approve this file?");
    assert!(fleet.records(&["--type", "repository.approved"]).is_empty());

    tui.press("xe", "Approve this file?");
    tui.press("y", "in2stalling");
    assert_mentions(&tui.press("xe", "Set up demo/one?"), &["Ports", "read go"]);
}

#[test]
fn a_task_starts_from_a_screenshot() {
    let fleet = Fleet::new();
    fleet.install("screencapture", r#"printf '\211PNG' > "$2""#);
    let mut tui = open(&fleet);
    tui.press("xS", "Look at this picture");
    tui.type_text("mend the header\r");
    let agent = session(&fleet, 1);
    let prompt = agent.wait_for_prompt();
    assert!(prompt.starts_with("mend the header\n\nLook at this picture: /"), "{prompt}");
}
