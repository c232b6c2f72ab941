//! Getting limited agents going again, each told once.

use super::{agent, open};
use crate::harness::{Fleet, Session, assert_mentions};

pub const CONFIG: &str = "ui:\n  credit_recovery_prompt: Carry on.\n";

pub fn limited<'a>(fleet: &'a Fleet, name: &str, agent: &str, prompt: &str) -> Session<'a> {
    let session = fleet.start(&["new", name, "--agent", agent, "--prompt", prompt]);
    session.wait_for_state("limited");
    session
}

/// A later prompt would come after any second recovery.
#[track_caller]
pub fn assert_told_once(session: &Session, first: &str) {
    session.wait_for_received(&[first, "Carry on."]);
    session.ask("later");
    assert_eq!(session.received(), [first, "Carry on.", "later"]);
}

#[test]
fn one_key_continues_every_limited_agent_once() {
    let fleet = Fleet::new();
    fleet.configure(CONFIG);
    let fine = agent(&fleet, "fine", "claude");
    let agents = ["claude", "codex"].map(|agent| limited(&fleet, agent, agent, "LIMIT"));
    let mut tui = open(&fleet);
    tui.wait_for_text("⏳ 2 limited");
    tui.wait_for_row(&["└ resets "]);
    tui.press("LL", "Scripted Codex");

    tui.type_text("KK");
    agents.iter().for_each(|agent| assert_told_once(agent, "LIMIT"));
    tui.wait_without("2 limited");
    assert!(fine.received().is_empty());
}

#[test]
fn continuing_one_agent_picks_wait_in_its_chooser() {
    let fleet = Fleet::new();
    fleet.configure(CONFIG);
    let (chooser, other) =
        (limited(&fleet, "a", "codex", "CHOOSER"), limited(&fleet, "b", "codex", "CREDIT"));
    let mut tui = open(&fleet);
    tui.wait_for_text("Wait for credit");
    tui.type_text("\r\x0b");
    assert_told_once(&chooser, "CHOOSER");
    assert_eq!(other.row()["state"], "limited");
}

#[test]
fn limited_agents_restart_on_their_conversation_with_a_fresh_environment() {
    let fleet = Fleet::new();
    fleet.configure(CONFIG);
    let agent = limited(&fleet, "a", "claude", "CREDIT");
    let (pid, conversation) = (agent.pid(), agent.row()["conversation"].clone());
    let mut tui = open(&fleet);
    tui.wait_for_text("out of credit");
    fleet.install("shell", r#"export KEY=fresh; [ "$1" = -l ] && shift; exec /bin/sh "$@""#);
    fleet.install("claude", r#"echo "$KEY" > key; exec muster scripted-agent claude "$@""#);
    tui.press("aR", "Restarting 1 agent");

    assert_told_once(&agent, "CREDIT");
    assert_ne!(agent.pid(), pid);
    assert_eq!(std::fs::read_to_string(agent.folder().join("key")).unwrap(), "fresh\n");
    assert_eq!(agent.row()["conversation"], conversation);
    assert_mentions(&agent.witnessed("start")[1].to_string(), &["--resume"]);
    tui.wait_for_text("echo: later");
}

#[test]
fn limited_agents_move_to_the_profile_that_is_picked() {
    let fleet = crate::profiles::with_profiles(CONFIG);
    let (agent, other) =
        (limited(&fleet, "a", "claude", "CREDIT"), limited(&fleet, "b", "codex", "CREDIT"));
    let conversation = agent.row()["conversation"].clone();
    let mut tui = open(&fleet);
    tui.wait_for_text("2 limited");
    tui.press("aR", "Same accounts");
    tui.press("home\r", "Restarting 1 agent on home");

    assert_told_once(&agent, "CREDIT");
    let row = agent.row();
    assert_eq!((row["profile"].as_str(), &row["conversation"]), (Some("home"), &conversation));
    assert_eq!(other.row()["state"], "limited");
}

#[test]
fn clearing_the_context_asks_first_and_keeps_the_session() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("remember");
    let (pid, conversation) = (agent.pid(), agent.row()["conversation"].clone());
    let mut tui = open(&fleet);
    tui.press("xw", "Clear the context of claude s1?");
    tui.type_text("y");
    agent.wait_for_row("a new conversation", |row| row["conversation"] != conversation);
    assert_eq!(agent.pid(), pid);
    tui.press("\r]]h", "Prompt history");
    tui.wait_for_text("remember");
}

#[test]
fn with_auto_wait_a_limited_agent_is_parked_and_a_key_still_tells_it_only_once() {
    let fleet = Fleet::new();
    fleet.configure(format!("{CONFIG}  auto_wait_on_limit: true\n"));
    let agent = limited(&fleet, "a", "codex", "LIMIT");
    let mut tui = open(&fleet);
    tui.wait_for_row(&["a ", "💤"]);
    assert_eq!(agent.received(), ["LIMIT"]);
    tui.type_text("K");
    assert_told_once(&agent, "LIMIT");
}
