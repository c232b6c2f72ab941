//! Scrolling back, searching and copying.

use super::{ESC, agent, enter};
use crate::harness::Fleet;
use crate::harness::process::{self, Signal};

const COUNTER: &str = r#"n=1; while [ $n -le 10000 ]; do echo "row $n."; n=$((n + 1)); done; cat"#;

#[test]
fn the_first_of_ten_thousand_lines_is_found_and_copied_by_keys() {
    let fleet = Fleet::new();
    fleet.script(COUNTER);
    let mut tui = enter(&fleet, "row 10000.");
    tui.press("]]/row 1.\r", "row 2.");
    tui.press("Vjy", "row 10000.");
    tui.wait_for_clipboard("row 1.\nrow 2.");
}

#[test]
fn the_wheel_scrolls_a_drag_copies_and_a_key_returns() {
    let fleet = Fleet::new();
    fleet.script(COUNTER);
    let mut tui = enter(&fleet, "row 10000.");
    let (column, row) = tui.place_of("row 9990.");
    let (x, y) = (column + 1, row + 1);
    tui.type_text(&format!(
        "\x1b[<0;{};{y}M\x1b[<32;{2};{1}M\x1b[<0;{2};{1}m",
        x + 4,
        y + 1,
        x + 2
    ));
    tui.wait_for_clipboard("9990.\nrow");

    tui.press(&"\x1b[<64;60;10M".repeat(20), "row 9920.");
    tui.press("typed", "typed");
}

#[test]
fn a_stuck_holder_freezes_nothing_and_gets_no_key_that_was_meant_for_copy_mode() {
    let fleet = Fleet::new();
    let (stuck, other) = (agent(&fleet, "stuck", "claude"), agent(&fleet, "other", "codex"));
    let mut tui = enter(&fleet, "Scripted Claude");
    let holder = stuck.row()["holder_pid"].as_u64().unwrap();
    process::signal(holder, Signal::STOP);
    for keys in ["]][kkk", "]]qxs"] {
        tui.press(keys, "Waiting for the terminal of s1");
        tui.type_text(ESC);
        tui.wait_without("Waiting for");
    }
    tui.press("j\rhello\r", "echo: hello");
    other.wait_for_received(&["hello"]);

    process::signal(holder, Signal::CONT);
    tui.type_text("]]qk\rawake\r");
    stuck.wait_for_received(&["awake"]);
}
