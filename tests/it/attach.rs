//! `attach` shows one terminal and types into it, with no help from the daemon.

use crate::harness::process::{self, Signal};
use crate::harness::{Fleet, Session, assert_mentions, number};

/// Prints its size whenever it gets a line.
const SIZE_TELLER: &str = r#"echo ready; while read word; do echo "$word is $(stty size)"; done"#;
const DETACH: &str = "]]q";

#[test]
fn typing_carries_on_while_the_daemon_is_down() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("earlier");
    let mut terminal = fleet.pty(&["attach", &agent.id], (100, 30));
    terminal.wait_for_text("echo: earlier");

    fleet.kill_daemon();
    terminal.type_text("typed alone\r");
    terminal.wait_for_text("echo: typed alone");
    agent.wait_for_text("echo: typed alone");
    assert_eq!(fleet.daemon_pid(), None);

    terminal.type_text(DETACH);
    assert_eq!(terminal.wait_for_exit(), Some(0));
    agent.ask("later");
    assert_eq!(agent.received(), ["earlier", "typed alone", "later"]);
}

/// Asks through `keys`, which has no size of its own.
#[track_caller]
fn size(session: &Session, word: &str) -> String {
    session.type_text(word);
    session.keys(&["enter"]);
    let screen = session.wait_for_text(&format!("{word} is "));
    screen.lines().find_map(|line| line.strip_prefix(&format!("{word} is "))).unwrap().to_owned()
}

#[test]
fn only_the_client_in_use_sets_the_size() {
    let fleet = Fleet::new();
    let session = fleet.script(SIZE_TELLER);
    assert_eq!(size(&session, "headless"), "40 120");

    let mut working = fleet.pty(&["attach", &session.id], (160, 40));
    working.wait_for_text("ready");
    working.type_text("wide\r");
    working.wait_for_text("wide is 40 160");

    let mut idle = fleet.pty(&["attach", &session.id], (40, 20));
    idle.wait_for_text("wide is 40 160");
    assert_eq!(size(&session, "attached"), "40 160");
    idle.wait_for_text("attached is");
    let painted = idle.bytes().len();
    idle.resize((50, 22));
    fleet.wait_until("it has painted at its new size", || idle.bytes().len() > painted);
    assert_eq!(size(&session, "resized"), "40 160");
    idle.type_text(DETACH);
    idle.wait_for_exit();
    assert_eq!(size(&session, "detached"), "40 160");

    let mut other = fleet.pty(&["attach", &session.id], (90, 25));
    other.wait_for_text("detached is");
    other.type_text("narrow\r");
    other.wait_for_text("narrow is 25 90");
    working.type_text("again\r");
    working.wait_for_text("again is 40 160");
}

#[test]
fn an_agent_redraws_when_its_client_is_resized() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut terminal = fleet.pty(&["attach", &agent.id], (80, 24));
    terminal.wait_for_text("Scripted Claude");
    terminal.resize((140, 30));
    terminal.wait_for_text(&"─".repeat(140));
    agent.ask("still deliverable");
}

#[test]
fn a_paste_arrives_whole_and_is_not_submitted() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    let mut terminal = fleet.pty(&["attach", &agent.id], (80, 24));
    terminal.wait_for_text("Scripted Codex");
    terminal.type_text(&format!("\x1b[200~one\r\r{DETACH}\rlast\x1b[201~"));
    terminal.wait_for_text("last");
    assert!(agent.received().is_empty());
    terminal.type_text("\r");
    agent.wait_for_received(&[&format!("one\n\n{DETACH}\nlast")]);
}

#[test]
fn a_client_that_is_ended_restores_its_terminal_and_leaves_the_agent_running() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut terminal = fleet.pty(&["attach", &agent.id], (80, 24));
    terminal.wait_for_text("Scripted Claude");
    process::signal(terminal.pid(), Signal::TERM);
    terminal.wait_for_exit();
    assert!(!terminal.screen().contains("Scripted Claude"));
    assert_mentions(&String::from_utf8_lossy(&terminal.bytes()), &["\x1b[?1049l", "\x1b[?2004l"]);
    agent.ask("still there");
}

#[test]
#[cfg(target_os = "linux")]
fn the_holder_lets_go_of_a_terminal_whose_client_is_killed() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut terminal = fleet.pty(&["attach", &agent.id], (80, 24));
    terminal.wait_for_text("Scripted Claude");
    let lent = std::fs::read_link(format!("/proc/{}/fd/0", terminal.pid())).unwrap();
    let is_held = || {
        let open = std::fs::read_dir(format!("/proc/{}/fd", agent.row()["holder_pid"])).unwrap();
        open.flatten().any(|entry| std::fs::read_link(entry.path()).is_ok_and(|it| it == lent))
    };
    assert!(is_held());
    process::signal(terminal.pid(), Signal::KILL);
    assert_eq!(terminal.wait_for_exit(), None);
    fleet.wait_until("the holder has closed it", || !is_held());
    agent.ask("still there");
}

#[test]
fn a_client_is_told_when_the_holder_dies_and_restores_its_terminal() {
    let fleet = Fleet::new();
    let session = fleet.script("echo ready; read _");
    let mut terminal = fleet.pty(&["attach", &session.id], (80, 24));
    terminal.wait_for_text("ready");
    process::kill(number(&session.row()["holder_pid"]));
    assert_eq!(terminal.wait_for_exit(), Some(0));
    assert_mentions(&String::from_utf8_lossy(&terminal.bytes()), &["\x1b[?1049l", "has ended"]);
}

#[test]
fn attach_ends_with_its_session_and_needs_a_terminal() {
    let fleet = Fleet::new();
    let session = fleet.script("echo ready; read _");
    let refusal = fleet.muster(&["attach", &session.id]).run();
    assert_ne!(refusal.code, Some(0));
    assert_mentions(&refusal.stderr, &["terminal"]);

    let mut terminal = fleet.pty(&["attach", &session.id], (80, 24));
    terminal.wait_for_text("ready");
    terminal.type_text("\r");
    assert_eq!(terminal.wait_for_exit(), Some(0));
}
