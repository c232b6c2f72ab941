//! The TUI in a terminal, used by its keys and judged by its screen and by what agents receive.

mod broadcast;
mod bus;
mod commands;
mod conversations;
mod host;
mod inbox;
mod input;
mod lifecycle;
mod panes;
mod past;
mod prompts;
mod recovery;
mod review;
mod scrollback;
mod setup;
mod sidebar;
mod work;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::harness::{Fleet, Pty, Session, poll};

/// As the kitty protocol spells it, so that the next key cannot make it Alt.
const ESC: &str = "\x1b[27u";
const SIZE: (u16, u16) = (120, 40);
/// Where the only pane's first cell is at that size, as column and row.
const PANE: (usize, usize) = (37, 2);

/// Returns once it has drawn. It opens as for the first time, so no digest covers it.
pub fn open(fleet: &Fleet) -> Pty {
    let _ = std::fs::remove_file(fleet.home.join("last-looked"));
    reopen(fleet)
}

/// As [`open`], but it remembers the last look.
fn reopen(fleet: &Fleet) -> Pty {
    let tui = fleet.pty(&[], SIZE);
    tui.wait_for_text("? help");
    tui
}

/// Returns once the first workspace's terminal has the keys and shows `text`.
fn enter(fleet: &Fleet, text: &str) -> Pty {
    let mut tui = open(fleet);
    tui.wait_for_text(text);
    tui.press("\r", "]]q sidebar");
    tui
}

/// An idle agent in `demo/name`.
fn agent<'a>(fleet: &'a Fleet, name: &str, agent: &str) -> Session<'a> {
    let session = fleet.start(&["new", name, "--agent", agent]);
    session.wait_for_state("idle");
    session
}

/// The session with this number, once there is one.
fn session(fleet: &Fleet, number: u32) -> Session<'_> {
    let session = fleet.session_with_id(&format!("s{number}"));
    session.pid();
    session
}

/// A left button's press and release at a column and row that count from 0.
fn click((column, row): (usize, usize)) -> String {
    format!("\x1b[<0;{0};{1}M\x1b[<0;{0};{1}m", column + 1, row + 1)
}

impl Pty {
    /// Returns the screen, once it shows `text`.
    #[track_caller]
    fn press(&mut self, keys: &str, text: &str) -> String {
        self.type_text(keys);
        self.wait_for_text(text)
    }

    #[track_caller]
    fn wait_without(&self, text: &str) -> String {
        self.wait_for(&format!("no {text}"), |screen| !screen.contains(text))
    }

    /// Until one line of the sidebar has all of these.
    #[track_caller]
    fn wait_for_row(&self, parts: &[&str]) {
        self.wait_for(&format!("a row with {parts:?}"), |screen| {
            let mut rows =
                screen.lines().filter_map(|line| line.strip_prefix('│')?.split('│').next());
            rows.any(|row| parts.iter().all(|part| row.contains(part)))
        });
    }

    /// The column and row where `text` starts, on a screen without wide characters.
    #[track_caller]
    fn place_of(&self, text: &str) -> (usize, usize) {
        let screen = self.wait_for_text(text);
        let find =
            |(row, line): (usize, &str)| Some((line[..line.find(text)?].chars().count(), row));
        screen.lines().enumerate().find_map(find).unwrap()
    }

    fn output(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }

    #[track_caller]
    fn wait_for_output(&self, sequence: &str) {
        let found = poll(|| self.output().contains(sequence).then_some(()));
        assert!(found.is_some(), "{sequence:?} was never written, on:\n{}", self.screen());
    }

    #[track_caller]
    fn wait_for_clipboard(&self, text: &str) {
        self.wait_for_output(&format!("\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text)));
    }
}
