//! The bytes that reach a program through the TUI.

use std::path::PathBuf;

use super::{PANE, click, enter};
use crate::harness::{Fleet, Pty};

const SHIFT_ENTER: &str = "\x1b[13;2u";

/// A program that sets some modes and then writes all that it reads to a file.
struct Dumper {
    tui: Pty,
    file: PathBuf,
    fleet: Fleet,
}

impl Dumper {
    fn new(modes: &str) -> Self {
        let fleet = Fleet::new();
        let file =
            fleet.script(&format!("stty raw -echo; printf '{modes}ready'; cat > dump")).folder();
        Self { tui: enter(&fleet, "ready"), file: file.join("dump"), fleet }
    }

    #[track_caller]
    fn assert_got(&mut self, expected: &str) {
        self.tui.type_text("$");
        let read = || std::fs::read_to_string(&self.file).ok();
        let got = self
            .fleet
            .wait_for("the end of the input", || Some(read()?.strip_suffix('$')?.to_owned()));
        assert_eq!(got, expected);
    }
}

#[test]
fn shift_enter_arrives_in_the_form_that_the_program_asked_for() {
    for (modes, expected) in
        [(r"\033[>1u", SHIFT_ENTER), (r"\033[>4;2m", "\x1b[27;2;13~"), ("", "\n")]
    {
        let mut dumper = Dumper::new(modes);
        dumper.tui.type_text(SHIFT_ENTER);
        dumper.assert_got(expected);
    }
}

#[test]
fn a_long_paste_in_pieces_arrives_whole_and_its_leader_does_nothing() {
    let mut dumper = Dumper::new(r"\033[?2004h");
    let lines: String = (0..1000).map(|number| format!("line {number} ]]q\r\r")).collect();
    let paste = format!("\x1b[200~{lines}\x1b[201~");
    for piece in paste.as_bytes().chunks(997) {
        dumper.tui.type_text(std::str::from_utf8(piece).unwrap());
        // A round trip to the daemon, so that the TUI reads the pieces apart.
        dumper.fleet.daemon_pid();
    }
    dumper.assert_got(&paste);
}

#[test]
fn the_mouse_and_the_focus_reach_a_program_that_asks_for_them() {
    let mut dumper = Dumper::new(r"\033[?1002h\033[?1006h\033[?1004h");
    dumper.tui.type_text(&click((PANE.0 + 4, PANE.1 + 2)));
    dumper.tui.type_text("\x1b[<64;40;5M\x1b[O\x1b[I]]q\r");
    dumper.assert_got("\x1b[I\x1b[<0;5;3M\x1b[<0;5;3m\x1b[<64;3;3M\x1b[O\x1b[I\x1b[O\x1b[I");
}

#[test]
fn a_wheel_report_that_is_split_leaves_no_stray_text() {
    let mut dumper = Dumper::new("");
    let report = "\x1b[<65;50;10M";
    for cut in 2..report.len() {
        // As from a wheel that is turning.
        dumper.tui.type_text(&[report, &report[..cut]].concat());
        dumper.fleet.daemon_pid();
        dumper.tui.type_text(&report[cut..]);
    }
    // An ESC with a long enough pause after it is the Esc key, but the rest is still no text.
    dumper.tui.type_text(&report[..1]);
    let has_esc = || std::fs::read(&dumper.file).is_ok_and(|bytes| !bytes.is_empty());
    dumper.fleet.wait_until("the pause has run out", has_esc);
    dumper.tui.type_text(&report[1..]);
    dumper.assert_got("\x1b");
}

#[test]
fn brackets_in_code_are_typed() {
    let mut dumper = Dumper::new("");
    dumper.tui.type_text("a[b[0]] + c[1] ]]]x");
    dumper.assert_got("a[b[0]] + c[1] ]]x");
}
