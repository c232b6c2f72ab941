//! One text for many workspaces, and what the sidebar then says of each.

use super::{ESC, agent, open};
use crate::harness::{Fleet, assert_mentions, text};

#[test]
fn free_text_reaches_agents_and_shells_across_repositories_and_names_the_skipped() {
    let fleet = Fleet::new();
    let claude = agent(&fleet, "one", "claude");
    fleet.json(&["new", "empty", "--no-agent"]);
    let left_out = agent(&fleet, "other", "claude");
    let web = fleet.repository("web");
    fleet.json(&["new", "site", "--no-agent", "--repo", web.to_str().unwrap()]);
    let shell = fleet.start(&["spawn", "site", "--shell"]);
    let recap = "Broadcast to 3: demo/one, demo/empty (no session), web/site (shell)";

    let mut tui = open(&fleet);
    tui.press("vjvjvvjv", "3 selected");
    assert_mentions(&tui.press("B", "Snippets"), &[recap]);
    assert_mentions(&tui.press("\x06echo a$((1 + 1))\x1b[13;2uecho b", "echo b"), &[recap]);
    let summary = "queued for 2 workspaces (1 skipped: no session — demo/empty)";
    assert!(!tui.press("\r", summary).contains("selected"));

    claude.wait_for_received(&["echo a$((1 + 1))\necho b"]);
    shell.wait_for_text("a2");
    tui.wait_for_row(&["└ answered"]);
    assert!(left_out.receipts().is_empty());
    assert!(!tui.press("]", "Snippets").contains("Recent"));
}

#[test]
fn the_selection_stays_when_nothing_was_queued_or_the_text_was_cancelled() {
    let fleet = Fleet::new();
    fleet.json(&["new", "empty", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("B", "No workspace is selected");
    tui.type_text(&format!("vB\x06dropped{ESC}B\x06kept\r"));
    assert_mentions(&tui.wait_for_text("nothing queued (1 skipped"), &["1 selected"]);

    let agent = fleet.start(&["spawn", "empty"]);
    tui.wait_for_text("claude s1");
    tui.type_text("B\x06\x0f\r");
    agent.wait_for_received(&["kept"]);
    tui.wait_for_text("queued for 1 workspace");
    tui.press("v", "1 selected");
    tui.type_text(ESC);
    tui.wait_without("selected");
}

#[test]
fn a_snippet_is_edited_waits_out_a_dialog_and_counts_only_where_it_arrived() {
    let fleet = Fleet::new();
    let (ready, asking) = (agent(&fleet, "ready", "claude"), agent(&fleet, "asking", "codex"));
    asking.send("RUN true");
    asking.wait_for_state("waiting");
    let mut tui = open(&fleet);
    tui.press("vjvBaudit\r", "Prompt from audit");
    tui.press(" Be brief.\r", "queued for 2 workspaces");

    tui.wait_for_row(&["ready ]1"]);
    tui.wait_for_row(&["└ held: a dialog"]);
    let sent = ready.received().pop().unwrap();
    assert!(sent.starts_with("Audit") && sent.ends_with("Be brief."), "{sent}");
    assert!(!tui.screen().contains("asking ]1"));
    tui.press("Pr", "Cannot release");
    asking.assert_undisturbed();

    tui.type_text("\r\r");
    asking.wait_for_received(&["RUN true", &sent]);
    tui.wait_for_row(&["asking ]1"]);
    tui.press("]]s", "Recent");
    assert_eq!(tui.place_of("Recent").1 + 1, tui.place_of("  audit").1);
}

#[test]
fn a_dialog_that_opens_between_paste_and_enter_is_not_answered() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    agent.ask("AMBUSH true");
    let mut tui = open(&fleet);
    tui.type_text("vB\x06news\r");
    tui.wait_for_row(&["└ held: a dialog"]);
    agent.assert_undisturbed();
    tui.type_text("\r\r");
    agent.wait_for_received(&["AMBUSH true", "news"]);
}

#[test]
fn a_held_prompt_can_be_read_cancelled_or_released() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.type_text("draft ");
    agent.wait_for_text("draft");
    let mut tui = open(&fleet);
    tui.press("ifirst\r", "held: there is a draft");
    tui.type_text("isecond\n\nwith more\r");
    let second = fleet.wait_for("two prompts", || agent.receipts().get(1).cloned());
    tui.wait_for_text("queued for");

    tui.press("P", "held: draft");
    tui.wait_for_text("second with more");
    tui.press("kv", "p2 for s1, held");
    tui.press("qc", "cancelled");
    assert_eq!(agent.receipt(&text(&second["prompt"]))["status"], "cancelled");
    tui.type_text("jr");
    agent.wait_for_received(&["draft first"]);
}
