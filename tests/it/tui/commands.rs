//! What a key does, done on the command line. An open TUI follows.

use super::recovery::{CONFIG, assert_told_once, limited};
use super::{agent, open};
use crate::harness::{Fleet, assert_mentions};

#[test]
fn continue_tells_one_limited_agent_or_all_of_them_once() {
    let fleet = Fleet::new();
    fleet.configure(CONFIG);
    let fine = agent(&fleet, "fine", "claude");
    let [first, rest @ ..] = [("a", "claude"), ("b", "claude"), ("c", "codex")]
        .map(|(name, agent)| limited(&fleet, name, agent, "LIMIT"));
    fleet.muster(&["continue", "a"]).ok();
    assert_told_once(&first, "LIMIT");
    assert!(rest.iter().all(|agent| agent.row()["state"] == "limited"));

    fleet.muster(&["continue", "--all"]).ok();
    rest.iter().for_each(|agent| assert_told_once(agent, "LIMIT"));
    fleet.muster(&["continue", "fine"]).fails(1);
    assert!(fine.receipts().is_empty());
}

#[test]
fn restart_limited_restarts_only_those_on_their_conversations() {
    let fleet = Fleet::new();
    fleet.configure(CONFIG);
    let (fine, spent) = (agent(&fleet, "fine", "claude"), limited(&fleet, "a", "codex", "CREDIT"));
    let (fine_pid, before) = (fine.pid(), spent.row());
    fleet.muster(&["restart", "--limited"]).ok();
    assert_told_once(&spent, "CREDIT");
    assert_ne!(spent.row()["pid"], before["pid"]);
    assert_eq!(spent.row()["conversation"], before["conversation"]);
    assert_eq!(fine.pid(), fine_pid);
}

#[test]
fn reset_starts_a_new_conversation_in_the_same_process() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("remember");
    let before = agent.row();
    fleet.muster(&["reset", &agent.id]).ok();
    agent.wait_for_row("a new conversation", |row| row["conversation"] != before["conversation"]);
    assert_eq!(agent.row()["pid"], before["pid"]);
}

#[test]
fn handoff_sends_the_marked_screen_only_to_an_agent_elsewhere() {
    let fleet = Fleet::new();
    let planner = agent(&fleet, "planner", "claude");
    planner.ask("the plan");
    planner.wait_for_text("echo: the plan");
    let (builder, shell) = (agent(&fleet, "builder", "codex"), fleet.script("read _"));
    let tui = open(&fleet);
    fleet.muster(&["handoff", "planner", "planner"]).fails(1);
    fleet.muster(&["handoff", "planner", &shell.id]).fails(1);

    let trail = "demo/planner → demo/builder";
    let said = fleet.muster(&["handoff", "planner", "builder", "--note", "Build it."]).ok();
    assert_mentions(&said, &[trail]);
    let brief = builder.wait_for_prompt();
    assert_mentions(&brief, &["Build it.", "output of claude in demo/planner", "echo: the plan"]);
    tui.wait_for_text(trail);
}

#[test]
fn archive_hides_a_row_and_keeps_its_files_and_resume_brings_it_back() {
    let fleet = Fleet::new();
    let agent = agent(&fleet, "parked", "claude");
    let (pid, notes) = (agent.pid(), agent.folder().join("notes"));
    std::fs::write(&notes, "kept").unwrap();
    let tui = open(&fleet);
    tui.wait_for_row(&["parked"]);
    fleet.muster(&["archive", "parked"]).ok();
    tui.wait_without("parked");
    crate::harness::process::wait_until_gone(pid);
    fleet.muster(&["resume", "parked"]).ok();
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "kept");
    tui.wait_for_row(&["parked"]);
}

#[test]
fn pin_and_repo_arrange_the_sidebar() {
    let fleet = Fleet::new();
    fleet.json(&["new", "one", "--no-agent"]);
    let (web, tui) = (fleet.repository("web"), open(&fleet));
    for (args, row) in [
        (&["pin", "one"][..], "⚑ one"),
        (&["unpin", "one"], "  one"),
        (&["repo", "fold", "demo"], "▸ demo (1)"),
        (&["repo", "unfold", "demo"], "▾ demo"),
        (&["repo", "add", web.to_str().unwrap()], "▾ web"),
    ] {
        fleet.muster(args).ok();
        tui.wait_for_row(&[row]);
    }
    fleet.muster(&["repo", "remove", "web"]).ok();
    tui.wait_without("▾ web");
    assert!(web.join(".git").exists());
}
