//! Tokens and conflicts on rows, and notes on a diff.

use super::*;
use crate::harness::assert_mentions;
use crate::harness::files::write;
use crate::review::{LINES, have_run, with_code};

#[test]
fn rows_show_tokens_and_a_conflict_as_soon_as_a_turn_ends() {
    let fleet = with_code();
    let first = agent(&fleet, "first", "claude");
    let second = fleet.worktree("second");
    write(second.join("code.txt"), LINES.replace("two", "2"));
    let mut tui = open(&fleet);
    tui.wait_for_row(&["second", "+1 -1"]);

    have_run(&first, "echo mine > code.txt");
    tui.wait_for_row(&["first", "⚠", "+1 -9"]);
    tui.wait_for_row(&["code.txt vs first"]);
    tui.press("V", "⚠ conflicts with second: code.txt");
    tui.type_text(ESC);

    // What an editor did shows when the window gets the focus back.
    write(second.join("code.txt"), LINES);
    fleet.commit(&second, "other");
    tui.type_text("\x1b[O\x1b[I");
    tui.wait_for_row(&["second", "1^"]);
    tui.wait_without("⚠");
    tui.press("j", "◉ other");
}

#[test]
fn notes_follow_their_lines_and_go_as_one_prompt() {
    let fleet = with_code();
    let agent = agent(&fleet, "one", "codex");
    let code = agent.folder().join("code.txt");
    let mut tui = open(&fleet);
    tui.press("V", "Nothing has changed");
    write(&code, LINES.replace("two", "deux"));
    write(agent.folder().join("new.txt"), "fresh\n");
    assert_mentions(&tui.press("r", "+ deux"), &["- two", "+ fresh", "+2 -1"]);

    tui.press("jjjjc", "Note on code.txt:2");
    tui.press("in English\r", "✎ in English");
    tui.press("nc", "Note on new.txt");
    tui.press("needed?\r", "✎ needed?");
    tui.press("Gcslip\r", "3 unsent notes");
    tui.press("d", "2 unsent notes");
    tui.type_text(ESC);
    tui.wait_without("Changes of");
    tui.press("qq", "2 notes on ");
    tui.type_text("n");
    tui.wait_without("Quit, and lose");

    write(&code, format!("zero\n{}", LINES.replace("two", "deux")));
    assert_mentions(&tui.press("V", "+ zero"), &["✎ in English"]);
    tui.press("s", "2 notes queued");
    let prompt = agent.wait_for_prompt();
    assert_mentions(&prompt, &["1. code.txt:3\n> deux\n\nin English\n\n2. new.txt\nneeded?"]);
    assert_eq!(agent.receipts().len(), 1);
    assert!(!tui.press("V", "+ zero").contains('✎'));
}
