//! Conversations from outside muster, and the links of a session.

use std::time::Duration;

use super::{agent, enter, open, session};
use crate::harness::Fleet;
use crate::harness::transcripts::{ID, talk};

#[test]
fn an_outside_conversation_is_listed_read_and_resumed_as_a_session() {
    let mut fleet = Fleet::new();
    fleet.observes = true;
    let mut tui = open(&fleet);
    talk(&fleet, ID, &fleet.repo, Duration::from_secs(60), "The discount was doubled.");
    tui.wait_for_row(&["claude demo", "idle"]);
    tui.press("O", "Fix the cart");
    tui.press("\r", "y resume");
    tui.wait_for_text("The discount was doubled.");
    tui.press("y", "going on elsewhere: it was written");
    tui.type_text("y");
    assert_eq!(session(&fleet, 1).wait_for_state("idle")["conversation"], ID);
    tui.wait_without("outside muster");
}

#[test]
fn resuming_the_conversation_of_a_closed_workspace_brings_that_back() {
    let fleet = Fleet::new();
    let first = agent(&fleet, "task", "claude");
    first.ask("remember the milk");
    let conversation = first.row()["conversation"].clone();
    fleet.json(&["close", "task", "--yes"]);
    let mut tui = open(&fleet);
    tui.press("O", "remember the milk");
    tui.press("\r", "y resume");
    tui.press("y", "demo/task is live again");
    assert_eq!(session(&fleet, 2).wait_for_state("idle")["conversation"], conversation);
}

#[test]
fn a_link_is_picked_from_the_scrollback_of_a_session_with_no_transcript() {
    let fleet = Fleet::new();
    fleet.script("echo http://old.test/a; yes | head -n 99; echo http://new.test/b ready; cat");
    let mut tui = enter(&fleet, "ready");
    tui.press("]]u", "http://old.test/a");
    tui.type_text("old\r");
    tui.wait_for_clipboard("http://old.test/a");
}
