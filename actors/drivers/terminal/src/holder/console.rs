//! A user's own terminal, which `attach` has lent to the holder to read keys from and draw on.
//!
//! It is never waited for. Dropping it gives it back; its modes are the lender's to restore.

use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::Instant;

use rustix::event::PollFlags;
use rustix::io::Errno;

use crate::host::{Leader, Led, READ_BYTES, mouse_sequence};
use crate::input::{Input, Key, Parser};
use crate::outbox::Outbox;
use crate::protocol::Shown;
use crate::screen::paint::{self, Strip};
use crate::screen::{Cursor, HostColors, MouseMode, Screen, Size, Update};

const LEAVE: Key = Key::char('q');

pub struct Console {
    terminal: OwnedFd,
    parser: Parser,
    leader: Leader,
    /// As it was last drawn.
    cursor: Option<Cursor>,
    mouse: MouseMode,
    outbox: Outbox,
}

#[derive(Default)]
pub struct Typing {
    /// For the program.
    pub inputs: Vec<Input>,
    /// By `]]q`, or because the terminal has closed.
    pub has_left: bool,
}

impl Console {
    /// `None` for anything but a terminal.
    pub fn new(terminal: OwnedFd) -> Option<Self> {
        if !rustix::termios::isatty(&terminal) {
            return None;
        }
        rustix::io::ioctl_fionbio(&terminal, true).ok()?;
        let (parser, leader, cursor, outbox) = Default::default();
        Some(Self { terminal, parser, leader, cursor, mouse: MouseMode::Off, outbox })
    }

    pub fn interest(&self) -> PollFlags {
        self.outbox.interest()
    }

    /// When to call [`Self::take_typing`], if nothing has been typed by then.
    pub fn deadline(&self) -> Option<Instant> {
        self.parser.deadline().into_iter().chain(self.leader.deadline()).min()
    }

    pub fn colors(&self) -> HostColors {
        self.parser.colors()
    }

    pub fn take_typing(&mut self, is_readable: bool, now: Instant) -> Typing {
        let inputs = if is_readable { self.read(now) } else { Some(self.parser.expire(now)) };
        let mut typing = Typing { inputs: Vec::new(), has_left: inputs.is_none() };
        for led in inputs.into_iter().flatten().flat_map(|input| self.leader.feed(input, now)) {
            match led {
                Led::Command(LEAVE) => return Typing { has_left: true, ..typing },
                Led::Command(key) => typing.inputs.extend(Leader::literal(key)),
                Led::Pass(input) => typing.inputs.push(input),
            }
        }
        typing.inputs.extend(self.leader.expire(now));
        typing
    }

    /// Draws what `update` changed in `screen`, or else the whole window.
    pub fn draw(&mut self, screen: &Screen, update: Option<&Update>, window: Size) {
        if std::mem::replace(&mut self.mouse, screen.modes.mouse) != self.mouse {
            self.outbox.push(mouse_sequence(self.mouse).as_bytes());
        }
        let rows = match update {
            Some(Update::Rows { rows, .. }) => rows.iter().map(|(index, _)| *index).collect(),
            Some(Update::Whole(_)) | None => (0..window.rows).collect(),
        };
        self.outbox.push(frame(screen, rows, window, &mut self.cursor).as_bytes());
    }

    /// Rings the bell, or sets the clipboard.
    pub fn tell(&mut self, shown: &Shown) {
        let mut out = String::new();
        match shown {
            Shown::Bell => out.push('\x07'),
            Shown::Clipboard(text) => paint::clipboard(&mut out, text),
            Shown::Update(_) | Shown::Exited(_) | Shown::Left => {}
        }
        self.outbox.push(out.as_bytes());
    }

    pub fn flush(&mut self) {
        self.outbox.flush(|bytes| Ok(rustix::io::write(&self.terminal, bytes)?));
    }

    pub fn unsent(&self) -> usize {
        self.outbox.unsent()
    }

    /// `None` once the terminal has closed.
    fn read(&mut self, now: Instant) -> Option<Vec<Input>> {
        let mut buffer = [0; READ_BYTES];
        match rustix::io::read(&self.terminal, &mut buffer) {
            Ok(count @ 1..) => Some(self.parser.feed(&buffer[..count], now)),
            Err(Errno::INTR | Errno::AGAIN) => Some(Vec::new()),
            Ok(0) | Err(_) => None,
        }
    }
}

impl AsFd for Console {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.terminal.as_fd()
    }
}

/// The screen may be larger or smaller than the window, while another viewer is in use.
fn frame(screen: &Screen, rows: Vec<u16>, window: Size, drawn: &mut Option<Cursor>) -> String {
    let mut out = String::new();
    let is_large = rows.len() > 1;
    if is_large {
        out.push_str("\x1b[?2026h\x1b[?25l");
    }
    for index in rows.into_iter().filter(|index| *index < window.rows) {
        let strip = Strip { row: index, column: 0, width: window.columns };
        paint::row(
            &mut out,
            screen.rows.get(usize::from(index)).unwrap_or(&Default::default()),
            strip,
        );
    }
    let Cursor { row, column, visible, .. } = screen.cursor;
    let visible = visible && row < window.rows && column < window.columns;
    let cursor = Cursor { visible, ..screen.cursor };
    match drawn.replace(cursor) {
        Some(old) if !is_large && (old.visible, old.shape) == (visible, cursor.shape) => {
            paint::move_to(&mut out, row, column);
        }
        _ => paint::cursor(&mut out, cursor),
    }
    if is_large {
        out.push_str("\x1b[?2026l");
    }
    out
}
