//! One session's terminal, full screen. Only its holder is involved, so it works without a daemon.

use std::path::Path;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags};

use super::{Host, Leader, Led, poll_until};
use crate::input::{Input, Key};
use crate::protocol::Exited;
use crate::screen::paint::{self, Strip};
use crate::screen::{Cursor, HostColors, Screen, Size};
use crate::{Error, Result, Viewer, ViewerEvent};

const LEAVE: Key = Key::char('q');
/// How long input that is still unsent may hold up leaving.
const LEAVE_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detached {
    /// By `]]q` or a signal. The session runs on.
    Left,
    Exited(Exited),
    /// The holder ended without saying how the program did.
    Gone,
}

pub fn attach(dir: &Path) -> Result<Detached> {
    let host = Host::enter()?;
    let size = host.size();
    let viewer = Viewer::open(dir, size)?;
    let colors = HostColors::default();
    let mut attached = Attached { host, viewer, leader: Leader::new(), size, colors, cursor: None };
    loop {
        if let Some(detached) = attached.turn()? {
            attached.finish_sending();
            return Ok(detached);
        }
    }
}

struct Attached {
    host: Host,
    viewer: Viewer,
    leader: Leader,
    size: Size,
    colors: HostColors,
    /// As it was last drawn.
    cursor: Option<Cursor>,
}

impl Attached {
    fn turn(&mut self) -> Result<Option<Detached>> {
        let mut descriptors = [
            PollFd::from_borrowed_fd(self.host.signal_fd(), PollFlags::IN),
            PollFd::from_borrowed_fd(self.host.input_fd(), PollFlags::IN),
            PollFd::new(&self.viewer, self.viewer.interest()),
        ];
        let deadline = [self.host.deadline(), self.leader.deadline()].into_iter().flatten().min();
        poll_until(&mut descriptors, deadline).map_err(Error::Host)?;
        let [signalled, typed, shown] = descriptors.map(|it| !it.revents().is_empty());

        if signalled {
            if self.host.signals().ending.is_some() {
                return Ok(Some(Detached::Left));
            }
            self.size = self.host.size();
            self.viewer.resize(self.size);
            self.draw(None)?;
        }
        let now = Instant::now();
        let inputs = if typed { self.host.read(now)? } else { self.host.expire(now) };
        if self.colors != self.host.colors() {
            self.colors = self.host.colors();
            self.viewer.set_colors(self.colors);
        }
        for input in inputs {
            for led in self.leader.feed(input, now) {
                match led {
                    Led::Command(LEAVE) => return Ok(Some(Detached::Left)),
                    Led::Command(key) => self.send(Leader::literal(key))?,
                    Led::Pass(input) => self.send([input])?,
                }
            }
        }
        let bracket = self.leader.expire(now);
        self.send(bracket)?;
        if shown { self.show() } else { Ok(None) }
    }

    /// Rings the bell for input that the program has no room for.
    fn send(&mut self, inputs: impl IntoIterator<Item = Input>) -> Result<()> {
        let sent = inputs.into_iter().try_for_each(|input| self.viewer.send(input));
        sent.or_else(|_| self.host.write("\x07"))
    }

    fn show(&mut self) -> Result<Option<Detached>> {
        let pumped = self.viewer.pump();
        if pumped.changed {
            self.host.set_mouse(self.viewer.screen().modes.mouse)?;
            self.draw((!pumped.whole).then_some(&pumped.rows[..]))?;
        }
        let mut out = String::new();
        for event in pumped.events {
            match event {
                ViewerEvent::Bell => out.push('\x07'),
                ViewerEvent::Clipboard(text) => paint::clipboard(&mut out, &text),
                ViewerEvent::Exited(_) | ViewerEvent::Gone => {}
            }
        }
        self.host.write(out)?;
        let gone = self.viewer.is_gone().then_some(Detached::Gone);
        Ok(self.viewer.exited().map(Detached::Exited).or(gone))
    }

    /// Draws the rows named, or else the whole window.
    fn draw(&mut self, rows: Option<&[u16]>) -> Result<()> {
        let frame = frame(self.viewer.screen(), rows, self.size, &mut self.cursor);
        self.host.write(frame)
    }

    fn finish_sending(&mut self) {
        let deadline = Instant::now() + LEAVE_WAIT;
        while self.viewer.interest().contains(PollFlags::OUT) && Instant::now() < deadline {
            let ready = PollFd::new(&self.viewer, self.viewer.interest());
            let _ = poll_until(&mut [ready], Some(deadline));
            self.viewer.pump();
        }
    }
}

/// The screen may be larger or smaller than the window, while another viewer is in use.
fn frame(
    screen: &Screen,
    rows: Option<&[u16]>,
    window: Size,
    drawn: &mut Option<Cursor>,
) -> String {
    let mut out = String::new();
    let all = || (0..window.rows).collect();
    let rows: Vec<u16> = rows.map_or_else(all, <[u16]>::to_vec);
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
