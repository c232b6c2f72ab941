//! The blackboard, roles and epics on screen.

use serde_json::json;

use super::{ESC, agent, open};
use crate::bus::epics::fleet_with_epic;
use crate::harness::{Fleet, Github, assert_mentions};

#[test]
fn notes_are_read_as_they_come_and_posted_and_removed() {
    let fleet = Fleet::new();
    let claude = agent(&fleet, "one", "claude");
    let mut tui = open(&fleet);
    tui.press("xb", "No notes yet");
    claude.bus().call("post_note", json!({"text": "The field is\naccess_token"}));
    tui.wait_for_text("from s1 (claude in demo/one)");

    tui.press("n\t", "Scope: demo/one");
    tui.press("#auth #12 is next\r", "from you");
    let note = &claude.bus().call("read_notes", json!({}))["notes"][0];
    assert_eq!((&note["text"], &note["tags"]), (&json!("#12 is next"), &json!(["auth"])));

    tui.press("/access\rd", "off the blackboard?");
    tui.press("y", "Nothing matches");
    tui.press(&format!("{ESC}xocoord\r"), "The role of s1 is coordinator");
    assert_eq!(fleet.json(&["role", "one"])["role"], "coordinator");
}

#[test]
fn the_epics_show_the_graph_who_is_on_what_and_blockers() {
    let github = Github::start();
    let fleet = fleet_with_epic(&github, "");
    fleet.muster(&["epic", "block", "web#4", "Which logo?"]).ok();
    let mut tui = open(&fleet);
    assert_mentions(
        &tui.press("xg", "Epics"),
        &["! acme/web#4 Which logo?", "waits for acme/api#2"],
    );
    tui.type_text("c");
    tui.wait_without("Which logo?");
    tui.press("jw", "s1 (claude");
    tui.wait_for_text("├ api#2 claimed");
}
