//! Snippets, handoffs, and getting earlier words back.

use std::fs;

use super::{agent, click, enter, open};
use crate::harness::{Fleet, assert_mentions};

#[test]
fn snippets_come_from_three_layers_follow_the_workspace_and_reload() {
    let fleet = Fleet::new();
    let (plain, project) = (agent(&fleet, "plain", "claude"), agent(&fleet, "project", "claude"));
    let mine = fleet.home.join("snippets.yaml");
    fs::write(&mine, "zap:\n  body: from the user\n").unwrap();
    fs::create_dir(project.folder().join(".muster")).unwrap();
    fs::write(project.folder().join(".muster/snippets.yaml"), "zap:\n  body: from the project\n")
        .unwrap();

    let mut tui = open(&fleet);
    tui.press("]za", "from your snippets.yaml");
    fs::write(&mine, "zap:\n  body: edited\n  next: zip\nzip:\n  body: and then\n").unwrap();
    tui.wait_for_text("edited");
    tui.type_text("p");
    tui.wait_for_row(&["plain ]1"]);
    tui.type_text("\r]]n");
    plain.wait_for_received(&["edited", "and then"]);

    tui.type_text("]]qj]zap");
    project.wait_for_received(&["from the project"]);
    fs::write(&mine, "zap: [").unwrap();
    assert_mentions(&tui.press("]", "✗ "), &["snippets.yaml"]);
}

#[test]
fn a_snippet_can_be_inserted_without_sending() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    fs::write(fleet.home.join("snippets.yaml"), "zap:\n  body: look at\n").unwrap();
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.type_text("]]sza\x1b[13;2u this\r");
    agent.wait_for_received(&["look at this"]);
}

#[test]
fn a_handoff_offers_only_other_agents_and_leaves_a_trail() {
    let fleet = Fleet::new();
    let planner = agent(&fleet, "planner", "claude");
    planner.ask("the plan");
    planner.wait_for_text("echo: the plan");
    fleet.start(&["spawn", "planner", "--shell"]);
    let executor = agent(&fleet, "executor", "codex");
    fleet.script("read _");
    let mut tui = open(&fleet);
    let targets = tui.press("xs", "Hand off from demo/planner to");
    assert_mentions(&targets, &["demo/executor"]);
    assert!(!targets.contains("demo/work") && !targets.contains("claude s1,"), "{targets}");

    tui.press("\r", "demo/planner → demo/executor");
    tui.press("\nDo step one.\r", "handed off: demo/planner → demo/executor");
    let brief = executor.wait_for_prompt();
    assert_mentions(
        &brief,
        &["output of claude in demo/planner", "echo: the plan", "Do step one."],
    );
    tui.press("M", "Handoffs");
}

#[test]
fn a_draft_comes_back_unsent_after_everything_has_restarted() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("half a thought", "half a thought");
    tui.type_text("]]r");
    tui.wait_for_output("in the composer already");
    drop(tui);
    agent.restart();
    fleet.muster(&["daemon", "restart"]).ok();

    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("]]r", "half a thought");
    tui.type_text(", finished\r");
    agent.wait_for_received(&["half a thought, finished"]);
}

#[test]
fn the_last_prompt_and_the_history_come_back_unsent() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.ask("sent from outside");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("typed here\r", "echo: typed here");
    let shows_thrice = |text: &'static str| move |screen: &str| screen.matches(text).count() == 3;
    tui.type_text("]]r");
    tui.wait_for("the prompt in the composer", shows_thrice("typed here"));
    tui.press(" twice\r", "echo: typed here twice");

    tui.press("]]h", "Prompt history");
    tui.type_text("outside\r again\r");
    let all = ["sent from outside", "typed here", "typed here twice", "sent from outside again"];
    agent.wait_for_received(&all);
}

#[test]
fn nothing_is_restored_into_a_dialog() {
    let fleet = Fleet::new();
    let agent = fleet.agent("codex");
    agent.send("RUN true");
    let mut tui = enter(&fleet, "1 needs you");
    tui.press("]]r", "is asking something");

    agent.assert_undisturbed();
}

#[test]
fn a_click_chooses_an_item_and_opens_a_snippet_without_sending_it() {
    let fleet = Fleet::new();
    agent(&fleet, "one", "claude");
    let two = agent(&fleet, "two", "codex");
    let mut tui = open(&fleet);
    tui.type_text("`");
    tui.press(&click(tui.place_of("demo/two codex")), "]]q sidebar");
    tui.press("]]s", "Snippets");
    tui.press(&click(tui.place_of("  bisect")), "Prompt from bisect");
    assert!(two.receipts().is_empty());
    tui.press("\r", "queued for demo/two");
}
