//! Splits, tabs, zoom, and what stays on the screen when a session ends.

use super::{PANE, agent, click, enter, open, session};
use crate::harness::{Fleet, assert_mentions};

#[test]
fn splits_take_the_keys_by_arrow_and_by_click_and_zoom_shows_one() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("]]|echo one-$MUSTER_SESSION\r", "one-s2");
    tui.press("]]-echo two-$MUSTER_SESSION\r", "two-s3");
    let [left, top, bottom] = ["claude s1", "shell s2", "shell s3"].map(|name| tui.place_of(name));
    assert!(left.0 < top.0 && left.1 == top.1 && top.0 == bottom.0 && top.1 < bottom.1);

    tui.press("]]\x1b[Aecho up-$MUSTER_SESSION\r", "up-s2");
    tui.type_text("]]\x1b[Dleft\r");
    agent.wait_for_received(&["left"]);
    tui.press(&(click(bottom) + "echo click-$MUSTER_SESSION\r"), "click-s3");

    tui.press("]]zstty size\r", "36 82");
    assert!(!tui.screen().contains("claude s1"));
    tui.press("]]fstty size\r", "36 118");
    tui.press("]]z]]q", "Workspaces");
    tui.wait_for_text("claude s1");
}

#[test]
fn the_layout_preference_is_saved_among_comments_and_the_layout_outlives_a_restart() {
    let fleet = Fleet::new();
    fleet.configure("# mine\nui:\n  terminal_new_layout: split # for now\n");
    fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("]]t", "New sessions open as tabs");
    let config = std::fs::read_to_string(fleet.home.join("config.yaml")).unwrap();
    assert_eq!(config, "# mine\nui:\n  terminal_new_layout: tabs # for now\n");

    tui.press("]]ax", "Scripted Codex");
    assert!(!tui.press("]]|", "shell s3").contains("claude s1"));
    tui.type_text("]]qqq");
    tui.wait_for_exit();
    fleet.muster(&["daemon", "restart"]).ok();

    let mut tui = enter(&fleet, "1 claude  ✓ 1   2 codex  ✓ 1");
    assert_mentions(&tui.press("]]2", "codex s2"), &["shell s3"]);
    tui.press(&click(tui.place_of("1 claude")), "claude s1");
}

#[test]
fn a_session_in_place_of_a_pane_gives_it_back() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    assert!(!tui.press("]]oshell\r", "covers 1").contains("Scripted Claude"));
    tui.press("exit\r", "Scripted Claude");
    tui.type_text("back\r");
    agent.wait_for_received(&["back"]);
}

#[test]
fn closing_a_running_pane_asks_first() {
    let fleet = Fleet::new();
    fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("]]x", "Close claude s1?");
    tui.press("y", "That was the last session");
    tui.type_text("n");
    tui.wait_without("That was the last session");
    tui.press("\r", "Shell");
    tui.press("\r", "claude s2");
}

#[test]
fn a_crashed_agent_stays_frozen_with_its_code_until_it_is_restarted() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.press("CRASH 7\r", "]]R restart · exit code 7");
    tui.press("x", "Session s1 has ended");
    assert_mentions(&open(&fleet).wait_for_text("has crashed"), &["exit code 7", "✗ 1 failed"]);

    tui.type_text("]]R");
    agent.wait_for_state("idle");
    tui.wait_for_text("✓ idle");
    tui.press("again\r", "echo: again");
}

#[test]
fn a_failed_start_shows_its_reason() {
    let fleet = Fleet::new();
    fleet.install("codex", "echo no licence found; exit 4");
    fleet.json(&["new", "--no-agent"]);
    let mut tui = open(&fleet);
    tui.press("ax", "failed to start: exit code 4");
    tui.wait_for_text("no licence found");
}

#[test]
fn a_click_on_a_row_shows_it_and_a_second_opens_it() {
    let fleet = Fleet::new();
    agent(&fleet, "alpha", "claude");
    agent(&fleet, "beta", "codex");
    let mut tui = open(&fleet);
    let row = click(tui.place_of("beta"));
    tui.press(&row, "Scripted Codex");
    tui.type_text(&(row + "hello\r"));
    session(&fleet, 2).wait_for_received(&["hello"]);
}

#[test]
fn a_pane_has_the_programs_cells_cursor_and_links_inside_straight_borders() {
    let fleet = Fleet::new();
    fleet.script(
        r"printf '\033[38;2;1;2;3;4:3mtrue\033[m 漢字 👩‍👩‍👧 ❤️ 👍🏽 e\314\201 '
          printf '\033]8;;https://example.com\033\\link\033]8;;\033\\\033[5 q'; read _",
    );
    let tui = enter(&fleet, "link");
    let inner = {
        let attached = fleet.pty(&["attach", "s1"], (82, 36));
        attached.wait_for_text("link");
        attached.cells()
    };
    fleet.wait_until("the cursor is the program's", || tui.cells().cursor.visible);
    let outer = tui.cells();
    let shown = outer.rows[PANE.1].cells().filter(|cell| usize::from(cell.column) >= PANE.0);
    for (shown, own) in shown.zip(inner.rows[0].cells()) {
        assert_eq!(muster_terminal::screen::Cell { column: shown.column - 37, ..shown }, own);
    }
    assert_eq!(inner.rows[0].cells().last().unwrap().link, Some("https://example.com"));
    let border = outer.rows[PANE.1].cells().last().unwrap();
    assert_eq!((border.grapheme, border.column), ("│", 119));
    assert_eq!(
        (outer.cursor.shape, outer.cursor.column - 37),
        (inner.cursor.shape, inner.cursor.column)
    );
}

#[test]
fn only_the_tui_in_use_sets_the_size() {
    let fleet = Fleet::new();
    let teller =
        fleet.script(r#"echo ready; while read word; do echo "$word is $(stty size)"; done"#);
    let mut working = enter(&fleet, "ready");
    working.press("wide\r", "wide is 36 82");

    let mut idle = fleet.pty(&[], (80, 20));
    idle.wait_for_text("wide is");
    idle.resize((90, 22));
    idle.wait_for("its new size", |screen| {
        screen.lines().count() == 22 && screen.ends_with("? help")
    });
    teller.keys(&["x", "enter"]);
    teller.wait_for_text("x is 36 82");

    idle.press("\rnarrow\r", "narrow is 18 60");
    working.press("again\r", "again is 36 82");
}
