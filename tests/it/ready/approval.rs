//! A repository's own config file counts only once a person has approved that content.

use super::*;
use crate::harness::assert_mentions;

const FILE: &str = "env: {FROM_FILE: set}\nsetup: touch ran\nscripts: [{name: a, content: b}]\n";

fn with_file(text: &str) -> Fleet {
    let fleet = Fleet::new();
    write(fleet.repo.join(".muster/config.yaml"), text);
    fleet.commit_all(&fleet.repo);
    fleet
}

#[test]
fn nothing_of_the_file_is_used_until_exactly_that_content_is_approved() {
    let fleet = with_file(FILE);
    let made = fleet.muster(&["new", "one", "--no-agent", "--json"]).run().exited_with(0);
    assert_mentions(&made.stderr, &["is not approved", "muster setup demo/one --approve"]);
    let one = PathBuf::from(text(&made.json()["path"]));
    fleet.json(&["setup", "one", "--wait"]);
    assert_eq!(printed(&fleet, "one", "echo $FROM_FILE"), "");
    assert!(!one.join("ran").exists() && !one.join("_muster").exists());
    assert_mentions(&fleet.muster(&["setup", "one", "--dry-run"]).ok(), &["left out", "touch ran"]);
    assert_mentions(&fleet.muster(&["setup", "one", "--approve"]).fails(1), &["--yes"]);

    let mut asked = fleet.pty(&["setup", "one", "--approve", "--wait"], (100, 30));
    assert_mentions(&asked.wait_for_text("[y/N]"), &["setup: touch ran"]);
    asked.type_text("y\r");
    assert_eq!(asked.wait_for_exit(), Some(0));
    assert!(one.join("ran").exists() && one.join("_muster/scripts/a").exists());
    assert_eq!(printed(&fleet, "one", "echo $FROM_FILE"), "set");
    assert_eq!(row(&fleet, "one")["readiness"]["unapproved"], Value::Null);

    let two = fleet.worktree("two");
    wait_for_setup(&fleet, "two");
    assert!(two.join("ran").exists());

    // An edit in a worktree, as an agent might make, is another content.
    write(two.join(".muster/config.yaml"), "setup: touch edited\n");
    fleet.json(&["setup", "two", "--wait"]);
    assert!(!two.join("edited").exists());
    assert!(row(&fleet, "two")["readiness"]["unapproved"].is_string());

    fleet.json(&["setup", "one", "--revoke"]);
    assert!(fleet.json(&["new", "three", "--no-agent"])["setup"].is_null());
}

#[test]
fn neither_an_agent_nor_an_imported_log_approves() {
    let fleet = with_file(FILE);
    let agent = fleet.agent("claude");
    let terminal = agent.terminal_dir();
    let approve = || fleet.muster(&["setup", "work", "--approve", "--yes", "--wait"]);
    let as_agent = approve().env("MUSTER_SESSION", &agent.id).env("MUSTER_TERMINAL", terminal);
    assert_mentions(&as_agent.fails(1), &["Only a person"]);
    approve().ok();

    let other = Fleet::new();
    write(other.root.join("export"), fleet.muster(&["log", "export"]).ok());
    other.muster(&["log", "import", &other.root.join("export").to_string_lossy()]).ok();
    let new = other.muster(&["new", "two", "--no-agent", "--json"]).cwd(&fleet.repo);
    assert_mentions(&new.run().exited_with(0).stderr, &["is not approved"]);
}

#[test]
fn a_file_cannot_hide_a_part_of_itself_or_stop_a_worktree_being_made() {
    let fleet = with_file("setup: touch a # \u{202e}\r\x1b[2K\nmounts: 3: 4\n");
    let made = fleet.muster(&["new", "one", "--no-agent"]).run().exited_with(0);
    assert_mentions(&made.stderr, &[".muster/config.yaml:"]);
    let shown = fleet.muster(&["setup", "one", "--dry-run"]).ok();
    assert_mentions(&shown, &[r"touch a # \u{202e}", r"\u{1b}[2K"]);
    let approved = fleet.muster(&["setup", "one", "--approve", "--yes"]).run().exited_with(0);
    assert_mentions(&approved.stderr, &[".muster/config.yaml:"]);
}
