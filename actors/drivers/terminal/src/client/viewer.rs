//! A live picture of one terminal, and a way to type into it.
//!
//! A viewer never waits for the holder, so one thread can poll many viewers.

use std::io::{self, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};

use muster_events::limits::UNREAD_INPUT_BYTES_MAX;
use rustix::event::PollFlags;

use super::{ANSWER_BYTES_MAX, capture, connect};
use crate::folder::{final_capture, final_exit};
use crate::input::Input;
use crate::protocol::{Request, Shown};
use crate::screen::{HostColors, Row, Screen, Size, Update, reflow};
use crate::wire::Wire;
use crate::{Error, Result, history};

/// Poll it for [`Viewer::interest`], and call [`Viewer::pump`] when it is ready.
#[derive(Debug)]
pub struct Viewer {
    dir: PathBuf,
    wire: Wire,
    /// Where the holder is gone, the other end of a wire that stands in for it and stays quiet.
    stand_in: Option<UnixStream>,
    screen: Screen,
    size: Size,
    has_exited: bool,
    is_gone: bool,
}

/// What has happened since the last pump.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pumped {
    /// The rows that changed, in order.
    pub rows: Vec<u16>,
    /// The screen was replaced, perhaps by one of another size. `rows` then has all its rows.
    pub whole: bool,
    /// Anything on the screen changed, be it only the cursor or a mode.
    pub changed: bool,
    pub events: Vec<ViewerEvent>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ViewerEvent {
    Bell,
    Clipboard(String),
}

/// A screen and the rows above it, from one moment.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Scrollback {
    /// Oldest first, wrapped at the screen's width.
    pub rows: Vec<Row>,
    pub screen: Screen,
}

impl Scrollback {
    /// Waits for the holder.
    pub fn read(dir: &Path) -> Result<Self> {
        let capture = capture(dir, true)?;
        let rows = reflow(&history::unpack(&capture.scrollback), capture.screen.columns);
        Ok(Self { rows, screen: capture.screen })
    }
}

impl Viewer {
    /// The screen is blank until the first pump. Where the holder is gone it is the last one that
    /// the holder saved, and without that the error [is lost](Error::is_lost).
    pub fn open(dir: &Path, size: Size) -> Result<Self> {
        Self::open_with(dir, size, &Request::View(size))
    }

    /// As [`Self::open`], but the terminal keeps whatever size it has.
    pub fn look(dir: &Path) -> Result<Self> {
        Self::open_with(dir, Size::HEADLESS, &Request::Look)
    }

    fn open_with(dir: &Path, size: Size, request: &Request) -> Result<Self> {
        let (wire, stand_in, screen) = match connect(dir).map_err(Error::of_connection) {
            Ok(stream) => {
                let mut wire = Wire::new(stream, ANSWER_BYTES_MAX).map_err(Error::Connection)?;
                wire.send(request);
                wire.flush();
                (wire, None, Screen::blank(size.clamped()))
            }
            Err(Error::Lost) => {
                let screen = final_capture(dir).ok_or(Error::Lost)?.screen;
                let (wire, mut other_end) = quiet_wire().map_err(Error::Connection)?;
                // Wakes the caller once, to pump the news.
                other_end.write_all(b"\n").map_err(Error::Connection)?;
                (wire, Some(other_end), screen)
            }
            Err(error) => return Err(error),
        };
        Ok(Self {
            dir: dir.to_owned(),
            wire,
            stand_in,
            screen,
            size,
            has_exited: false,
            is_gone: false,
        })
    }

    pub fn screen(&self) -> &Screen {
        &self.screen
    }

    /// The holder has ended. The screen stays, and the descriptor is never ready again.
    pub fn is_gone(&self) -> bool {
        self.is_gone
    }

    /// Always reading, and also writing while some input has not yet been sent.
    pub fn interest(&self) -> PollFlags {
        self.wire.interest()
    }

    pub fn pump(&mut self) -> Pumped {
        let mut pumped = Pumped::default();
        self.wire.flush();
        for line in self.wire.receive() {
            match serde_json::from_slice(&line) {
                Ok(Shown::Update(update)) => self.apply(update, &mut pumped),
                Ok(Shown::Bell) => pumped.events.push(ViewerEvent::Bell),
                Ok(Shown::Clipboard(text)) => pumped.events.push(ViewerEvent::Clipboard(text)),
                Ok(Shown::Exited(_)) => self.has_exited = true,
                // Only for a lent terminal, or from a newer holder.
                Ok(Shown::Left) | Err(_) => {}
            }
        }
        if !self.is_gone && (self.wire.is_closed() || self.stand_in.is_some()) {
            self.note_gone(&mut pumped);
        }
        pumped.rows.sort_unstable();
        pumped.rows.dedup();
        pumped
    }

    /// Fails only when the program has left a great deal of input unread.
    pub fn send(&mut self, input: Input) -> Result<()> {
        if self.wire.unsent() > UNREAD_INPUT_BYTES_MAX {
            return Err(Error::Refused("the program is not reading its input".to_owned()));
        }
        self.request(&Request::Input(input));
        Ok(())
    }

    /// The terminal takes this size whenever this is the viewer in use.
    pub fn resize(&mut self, size: Size) {
        if std::mem::replace(&mut self.size, size) != size {
            self.request(&Request::View(size));
        }
    }

    /// Makes this the viewer in use, as typing does.
    pub fn claim(&mut self) {
        self.request(&Request::Claim);
    }

    pub fn set_colors(&mut self, colors: HostColors) {
        self.request(&Request::Colors(colors));
    }

    fn request(&mut self, request: &Request) {
        if self.stand_in.is_none() {
            self.wire.send(request);
            self.wire.flush();
        }
    }

    fn apply(&mut self, update: Update, pumped: &mut Pumped) {
        if matches!(update, Update::Whole(_)) {
            pumped.whole = true;
            pumped.rows.clear();
        }
        pumped.changed = true;
        pumped.rows.extend(self.screen.apply(update));
    }

    fn note_gone(&mut self, pumped: &mut Pumped) {
        self.is_gone = true;
        if !self.has_exited
            && final_exit(&self.dir).is_some()
            && let Some(capture) = final_capture(&self.dir)
        {
            self.apply(Update::Whole(capture.screen), pumped);
        }
        // A closed socket is always ready, which would make the caller's loop spin.
        if let Ok((wire, other_end)) = quiet_wire() {
            (self.wire, self.stand_in) = (wire, Some(other_end));
        }
    }
}

impl AsFd for Viewer {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.wire.as_fd()
    }
}

fn quiet_wire() -> io::Result<(Wire, UnixStream)> {
    let (ours, other_end) = UnixStream::pair()?;
    Ok((Wire::new(ours, ANSWER_BYTES_MAX)?, other_end))
}
