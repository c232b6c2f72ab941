//! The TUI as a guest in the user's terminal: what it writes, and what it leaves behind.

use muster_terminal::Emulator;
use muster_terminal::screen::{Modes, MouseMode, Screen};

use super::{SIZE, enter, open};
use crate::harness::process::{self, Signal};
use crate::harness::{Fleet, assert_mentions};

#[track_caller]
fn assert_restored(screen: &Screen) {
    let fresh = Emulator::new(SIZE.into()).screen();
    assert_eq!((screen.modes, screen.cursor.shape), (fresh.modes, fresh.cursor.shape));
    assert!(screen.cursor.visible);
}

#[test]
fn quitting_or_a_signal_restores_the_terminal_and_ends_no_session() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    for signal in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::HUP)] {
        let mut tui = enter(&fleet, "Scripted Claude");
        let Modes { alternate, mouse, bracketed_paste, .. } = tui.cells().modes;
        assert!(alternate && bracketed_paste && mouse != MouseMode::Off);
        match signal {
            Some(signal) => process::signal(tui.pid(), signal),
            None => tui.type_text("]]qqq"),
        }
        tui.wait_for_exit();
        assert_restored(&tui.cells());
    }
    agent.ask("still there");
}

#[test]
fn a_panic_on_any_thread_restores_the_terminal_before_it_is_reported() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    for point in ["tui.before_draw", "tui.before_call"] {
        let mut tui = enter(&fleet, "Scripted Claude");
        fleet.arm_fault(point, "panic");
        tui.type_text("]]qp");
        assert!(matches!(tui.wait_for_exit(), Some(1..)));
        assert_restored(&tui.cells());
        assert_mentions(&tui.screen(), &[&format!("injected panic at {point}")]);
    }
    agent.ask("still there");
}

#[test]
fn typing_carries_on_while_the_daemon_is_away_and_its_return_is_a_brief_notice() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    tui.type_text("before, ");
    fleet.muster(&["daemon", "stop"]).ok();
    tui.wait_for_text("no daemon");
    tui.press("during\r", "echo: before, during");
    assert_eq!(fleet.daemon_pid(), None);

    fleet.muster(&["daemon", "start"]).ok();
    tui.wait_for_output("The daemon has restarted");
    tui.wait_without("daemon");
    fleet.kill_daemon();
    tui.press("after a crash\r", "echo: after a crash");
    agent.send("RUN true");
    tui.wait_for_text("1 needs you");
}

#[test]
fn a_keystroke_writes_only_its_row_and_hidden_output_writes_nothing() {
    let fleet = Fleet::new();
    fleet.script("echo ready; cat");
    let hidden = fleet.script("read _; echo noise; read _");
    let mut tui = enter(&fleet, "ready");
    // The header gets the last commit once git has answered.
    tui.wait_for_text("◉ ");
    tui.press("Q", "│Q ");
    let cursor_is_at =
        |column| fleet.wait_until("the cursor", || tui.cells().cursor.column == column);
    cursor_is_at(38);
    let before = tui.output().len();

    hidden.keys(&["enter"]);
    hidden.wait_for_text("noise");
    tui.press("Z", "│QZ ");
    let echo = "\x1b[4;38HQZ\x1b[80X\x1b[4;40H";
    tui.wait_for_output(echo);
    assert_eq!(&tui.output()[before..], echo);
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_tui_is_not_woken() {
    let fleet = Fleet::new();
    fleet.agent("claude");
    let tui = enter(&fleet, "Scripted Claude");
    let wakes = || process::status(tui.pid(), "voluntary_ctxt_switches");
    // A loop that polled would be woken in every one of these stretches.
    fleet.wait_until("it sleeps through many commands", || {
        let before = (wakes(), tui.bytes().len());
        (0..30).for_each(|_| drop(fleet.workspaces()));
        before == (wakes(), tui.bytes().len())
    });
}

#[test]
fn any_size_of_window_works() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let mut tui = enter(&fleet, "Scripted Claude");
    for size in [(2, 1), (5, 3), (80, 24), (40, 12)] {
        tui.resize(size);
        tui.type_text("]]?q");
    }
    tui.wait_for("the terminal alone", |screen| {
        screen.contains("╭ claude") && !screen.contains("Workspaces")
    });
    tui.type_text("small\r");
    agent.wait_for_received(&["small"]);
    tui.press("]]q", "Workspaces");
}

#[test]
fn the_mouse_can_be_left_to_the_terminal() {
    let fleet = Fleet::new();
    let mut tui = open(&fleet);
    for mode in [MouseMode::Off, MouseMode::Drags] {
        tui.type_text("\x1b[19~");
        fleet.wait_until("the mouse changes hands", || tui.cells().modes.mouse == mode);
    }
}

#[test]
fn without_a_terminal_it_says_so_and_starts_no_daemon() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&[]).run().stderr, &["terminal"]);
    assert_eq!(fleet.daemon_pid(), None);
}

#[test]
fn a_session_that_starts_unseen_is_told_the_colours_that_the_tui_last_had() {
    let fleet = Fleet::new();
    let mut tui = open(&fleet);
    fleet.wait_until("the first colours are kept", || fleet.home.join("colors.json").exists());
    tui.type_text("\x1b]11;rgb:fafa/fbfb/fcfc\x1b\\qq");
    tui.wait_for_exit();
    // The terminal echoes the answer.
    fleet.script(r"printf '\033]11;?\007'; cat").wait_for_text("rgb:fafa/fbfb/fcfc");
}
