//! Making, finding and putting away workspaces, and seeing who needs you.

use super::{ESC, agent, click, open, session};
use crate::harness::{Fleet, assert_mentions, text};

#[test]
fn a_typed_task_becomes_a_worktree_and_an_agent_in_one_step() {
    let fleet = Fleet::new();
    let mut tui = open(&fleet);
    tui.wait_for_text("No workspaces yet");
    tui.press("nfix the login bug\ncarefully\r", "echo: fix the login bug");
    let agent = session(&fleet, 1);
    agent.wait_for_received(&["fix the login bug\ncarefully"]);
    assert!(agent.folder().join("README.md").exists());

    tui.press("and test it\r", "echo: and test it");
    tui.type_text("]]qqq");
    assert_eq!(tui.wait_for_exit(), Some(0));
    agent.ask("still there");
}

#[test]
fn a_task_that_cannot_start_says_why_and_keeps_its_text() {
    let fleet = Fleet::new();
    std::fs::remove_file(fleet.bin("claude")).unwrap();
    let mut tui = open(&fleet);
    assert_mentions(&tui.press("nprecious words\r", "✗ Error"), &["claude", "precious words"]);

    fleet.install_agent("claude", "claude");
    tui.press("\r", "echo: precious words");
}

#[test]
fn scratch_and_coordination_workspaces_start_from_an_empty_sidebar() {
    let fleet = Fleet::new();
    fleet.configure("agent:\n  coordination_prompt: Plan the epics.\n");
    let mut tui = open(&fleet);
    tui.press("x", "new coordination");
    tui.press("nloose ideas\r", "Scripted Claude");
    tui.press("]]qxcplans\r", "scratch/plans");

    let (scratch, coordinator) = (session(&fleet, 1), session(&fleet, 2));
    coordinator.wait_for_state("idle");
    assert_eq!(scratch.workspace()["workspace"], "scratch/loose-ideas");
    assert!(scratch.folder().starts_with(fleet.home.join("sandboxes")));
    assert!(!scratch.witnessed("start")[0].to_string().contains("Plan the epics."));
    assert_mentions(&coordinator.witnessed("start")[0].to_string(), &["Plan the epics."]);
}

#[test]
fn a_repository_is_added_given_a_task_or_taken_off_the_list() {
    let fleet = Fleet::new();
    fleet.repository("user/web");
    agent(&fleet, "first", "claude");
    let mut tui = open(&fleet);
    assert_mentions(&tui.press("xp~/wob\r", "✗ Error"), &["~/wob"]);
    tui.press("\x7f\x7feb\r", "web has 0 workspaces");
    tui.press("xx", "Take web off the list?");
    tui.type_text("y");
    tui.wait_without("web");

    tui.press("xp~/web\r", "web has 0 workspaces");
    tui.press("n", "worktree of web?");
    tui.press("\t", "worktree of demo?");
    tui.press("\tdark mode\r", "web/dark-mode");
}

#[test]
fn badges_count_agents_by_the_most_urgent_and_looking_clears_nothing() {
    let fleet = Fleet::new();
    agent(&fleet, "calm", "claude");
    let busy = agent(&fleet, "busy", "codex");
    let asking = fleet.start(&["spawn", "busy", "--agent", "claude"]);
    fleet.start(&["spawn", "busy", "--shell"]);
    asking.wait_for_state("idle");
    let mut tui = open(&fleet);
    tui.wait_for_row(&["demo", "✓ 3"]);

    busy.send("UNTIL");
    tui.wait_for_row(&["busy", "working", "● 2"]);
    asking.send("RUN true");
    tui.wait_for_row(&["demo", "! 3"]);
    tui.wait_for_output("\x1b]9;muster: claude in demo/busy needs you");
    assert_mentions(&tui.press("!\r", "]]q sidebar"), &["! 1 needs you", "! 2"]);

    tui.type_text("\r");
    tui.wait_for_row(&["busy", "● 2"]);
    assert_eq!(asking.witnessed("approved").len(), 1);
    tui.wait_for_row(&["calm", "✓ 1"]);
}

#[test]
fn the_bell_can_stand_in_for_a_desktop_notification() {
    let fleet = Fleet::new();
    fleet.configure("ui:\n  notify: bell\n");
    let agent = fleet.agent("claude");
    let tui = open(&fleet);
    assert!(!tui.output().contains('\x07'));
    agent.send("RUN true");
    tui.wait_for_output("\x07");
    assert!(!tui.output().contains("\x1b]9;"));
}

#[test]
fn search_and_filter_narrow_the_rows() {
    let fleet = Fleet::new();
    agent(&fleet, "alpha", "claude");
    agent(&fleet, "beta", "codex").send("UNTIL");
    let mut tui = open(&fleet);
    tui.wait_for_row(&["beta", "working"]);
    tui.type_text("/codex\r");
    assert_mentions(&tui.wait_without("alpha"), &["/codex"]);
    tui.press("/zzz", "Nothing matches");
    tui.press(ESC, "alpha");

    tui.press("ffinished\r", "· finished");
    tui.wait_without("beta");
    tui.press(ESC, "beta");
    tui.press("`beta\r", "Scripted Codex");
}

#[test]
fn two_tuis_keep_in_step_on_pins_folds_and_screens() {
    let fleet = Fleet::new();
    agent(&fleet, "alpha", "claude");
    agent(&fleet, "beta", "claude");
    let (mut one, mut other) = (open(&fleet), open(&fleet));
    one.type_text("\rhello\r");
    other.wait_for_text("echo: hello");

    one.type_text("]]qjp");
    other.wait_for_row(&["⚑ beta"]);
    assert!(other.place_of("⚑ beta").1 < other.place_of("  alpha").1);
    other.type_text(" ");
    one.wait_for_row(&["▸ demo (2)", "✓ 2"]);
    assert_mentions(&one.wait_without("alpha"), &["⚑ beta"]);
    one.type_text(&click(one.place_of("▸ demo")));
    other.wait_for_row(&["alpha"]);
}

#[test]
fn archiving_asks_ends_the_sessions_removes_the_checkout_and_can_be_undone() {
    let fleet = Fleet::new();
    let agent = agent(&fleet, "old", "claude");
    let folder = agent.folder();
    let mut tui = open(&fleet);
    tui.press("xx", "This ends 1 session");
    tui.type_text("n");
    tui.wait_without("This ends");
    agent.ask("not yet");

    tui.press("xxy", "Archived demo/old");
    fleet.wait_until("its session has ended", || agent.row().is_null());
    tui.wait_for_text("demo has 0 workspaces");
    assert!(!folder.exists());

    tui.press("xu", "worktree-old");
    tui.press("\r", "demo/old is live again");
    tui.wait_for_text("claude s2");
    assert!(folder.join("README.md").exists());
    assert_eq!(text(&fleet.workspaces()[0]["state"]), "live");
}

#[test]
fn keys_can_be_remapped_and_a_clash_is_reported() {
    let fleet = Fleet::new();
    fleet.configure(
        "setup:\n  agents: [claude, aider]\nagents:\n  aider:\n    name: Aider\n    command: aider\n\
         ui:\n  action_keys:\n    spawn_agent.aider: \"a z\"\n    spawn_agent.claude: p\n",
    );
    fleet.json(&["new", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.wait_for_text("`p` does not run pin: `p` runs spawn_agent.claude");
    tui.press("a", "z Aider");
    tui.press("z", "aider s1");
    tui.press("]]qp", "claude s2");
    tui.press("]]M", "Keys clash");
}

#[test]
fn tiers_the_help_and_the_palette_come_from_the_same_table() {
    let fleet = Fleet::new();
    fleet.json(&["new", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("aS", "◆ Haiku");
    tui.wait_for_text("Scripted Claude as haiku");
    tui.press("]]?", "Go back to the sidebar");
    tui.press("G", "Badges");
    tui.press("q]]:start codex\r", "Scripted Codex");
}
