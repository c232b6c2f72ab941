//! Those who are connected to a holder, and what each is sent.
//!
//! Nobody is waited for. A watcher that falls behind is sent its signals later, and a viewer that
//! falls behind is sent one fresh screen in place of all that it missed.

use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

use muster_events::limits::{FRAME_BYTES_MAX, TERMINAL_CONNECTIONS_MAX};

use super::backlog::Backlog;
use super::console::Console;
use crate::emulator::{Emulator, release_free_memory};
use crate::latency;
use crate::protocol::{Exited, Shown};
use crate::screen::{HostColors, Screen, Size, Update};
use crate::wire::Wire;

/// With this much unsent, a peer is sent nothing new.
pub const UNSENT_BYTES_MAX: usize = 64 << 10;
const FRAME_INTERVAL: Duration = Duration::from_millis(16);
/// Updates after an input that skip the interval, so that its echo shows at once.
const EAGER_FRAMES: u8 = 4;

#[derive(Default)]
pub struct Peers {
    /// Oldest first.
    pub all: Vec<Peer>,
    /// What the viewers that keep up are showing. Empty while there are none.
    shown: Screen,
    is_dirty: bool,
    eager_frames: u8,
    next_frame: Option<Instant>,
    /// Counts the times that a viewer came into use.
    uses: u64,
    has_viewers: bool,
}

pub struct Peer {
    pub wire: Wire,
    pub role: Role,
}

pub enum Role {
    Caller,
    Watcher { sent: u64 },
    Viewer(View),
}

pub struct View {
    /// `None` for one that only looks.
    pub size: Option<Size>,
    pub colors: HostColors,
    /// Where it is drawn for, in place of being sent updates.
    pub console: Option<Box<Console>>,
    /// The viewer with the highest is in use. It is 0 for one that never was.
    last_use: u64,
    needs_whole: bool,
    knows_exit: bool,
}

impl View {
    pub fn new(size: Option<Size>) -> Self {
        let colors = HostColors::default();
        Self { size, colors, console: None, last_use: 0, needs_whole: true, knows_exit: false }
    }

    pub fn resize(&mut self, size: Size) {
        self.size = Some(size);
        self.needs_whole |= self.console.is_some();
    }

    /// Sends what it can, and returns how much is left.
    fn flush(&mut self, wire: &mut Wire) -> usize {
        wire.flush();
        self.console.iter_mut().for_each(|console| console.flush());
        self.unsent(wire)
    }

    fn unsent(&self, wire: &Wire) -> usize {
        wire.unsent() + self.console.as_ref().map_or(0, |console| console.unsent())
    }

    /// With no update, all of the screen.
    fn show(&mut self, wire: &mut Wire, screen: &Screen, update: Option<&Shown>) {
        match (self.console.as_mut().zip(self.size), update) {
            (Some((console, size)), Some(Shown::Update(update))) => {
                console.draw(screen, Some(update), size.clamped());
            }
            (Some((console, size)), _) => console.draw(screen, None, size.clamped()),
            (None, Some(update)) => wire.send(update),
            (None, None) => wire.send(&Shown::Update(Update::Whole(screen.clone()))),
        }
        self.flush(wire);
    }
}

impl Peer {
    pub fn console(&self) -> Option<&Console> {
        match &self.role {
            Role::Viewer(view) => view.console.as_deref(),
            Role::Caller | Role::Watcher { .. } => None,
        }
    }

    /// A viewer that is far behind misses it.
    pub fn tell(&mut self, shown: &Shown) {
        if let Role::Viewer(view) = &mut self.role
            && view.unsent(&self.wire) < UNSENT_BYTES_MAX
        {
            match &mut view.console {
                Some(console) => console.tell(shown),
                None => self.wire.send(shown),
            }
        }
    }
}

impl Peers {
    pub fn accept(&mut self, listener: &UnixListener) {
        let Ok((stream, _)) = listener.accept() else { return };
        if self.all.len() >= TERMINAL_CONNECTIONS_MAX {
            match self.all.iter().position(|peer| matches!(peer.role, Role::Caller)) {
                Some(oldest) => self.all.remove(oldest),
                None => return,
            };
        }
        let wire = Wire::new(stream, FRAME_BYTES_MAX);
        self.all.extend(wire.map(|wire| Peer { wire, role: Role::Caller }));
    }

    pub fn drop_closed(&mut self) {
        if self.all.extract_if(.., |peer| peer.wire.is_closed()).count() > 0 {
            // It may have been sent the whole scrollback.
            release_free_memory();
        }
    }

    pub fn is_watched(&self) -> bool {
        self.all.iter().any(|peer| matches!(peer.role, Role::Watcher { .. }))
    }

    /// As [`Self::show`] last found.
    pub fn has_viewers(&self) -> bool {
        self.has_viewers
    }

    pub fn put_in_use(&mut self, index: usize) {
        if let Role::Viewer(view) = &mut self.all[index].role {
            self.uses += 1;
            view.last_use = self.uses;
        }
    }

    /// The viewer that last typed, or was last the only one.
    pub fn in_use(&mut self) -> Option<&View> {
        let has_size = |(_, view): &(&mut Wire, &mut View)| view.size.is_some();
        let count = viewers(&mut self.all).filter(has_size).count();
        let (_, view) =
            viewers(&mut self.all).filter(has_size).max_by_key(|(_, view)| view.last_use)?;
        if count == 1 && view.last_use == 0 {
            self.uses += 1;
            view.last_use = self.uses;
        }
        (view.last_use > 0).then_some(view)
    }

    pub fn note_output(&mut self) {
        self.is_dirty = true;
    }

    pub fn note_input(&mut self) {
        self.eager_frames = EAGER_FRAMES;
    }

    /// When [`Self::show`] next has something to send.
    pub fn deadline(&self) -> Option<Instant> {
        self.next_frame.filter(|_| self.is_dirty)
    }

    pub fn show(&mut self, emulator: &mut Emulator, exited: Option<Exited>, now: Instant) {
        let has_viewers = viewers(&mut self.all).next().is_some();
        if std::mem::replace(&mut self.has_viewers, has_viewers) != has_viewers {
            latency::set_short_turns(has_viewers);
        }
        if !has_viewers {
            (self.shown, self.is_dirty) = Default::default();
            return;
        }
        let is_due = self.eager_frames > 0 || exited.is_some() || Some(now) >= self.next_frame;
        let mut update = None;
        if (self.is_dirty && is_due) || self.shown.rows.is_empty() {
            self.is_dirty = false;
            update = emulator.catch_up(&mut self.shown).map(Shown::Update);
            self.eager_frames = self.eager_frames.saturating_sub(update.is_some().into());
            self.next_frame = Some(now + FRAME_INTERVAL);
        }
        for (wire, view) in viewers(&mut self.all) {
            if view.flush(wire) > 0 {
                view.needs_whole |= update.is_some();
                continue;
            }
            if std::mem::take(&mut view.needs_whole) {
                view.show(wire, &self.shown, None);
            } else if update.is_some() {
                view.show(wire, &self.shown, update.as_ref());
            }
            if let Some(exited) = exited.filter(|_| !view.knows_exit) {
                (view.knows_exit, view.console) = (true, None);
                wire.send(&Shown::Exited(exited));
            }
            wire.flush();
        }
    }

    pub fn tell_viewers(&mut self, shown: &Shown) {
        self.all.iter_mut().for_each(|peer| peer.tell(shown));
    }

    /// Sends watchers their signals, and everyone what is queued for them.
    pub fn flush(&mut self, backlog: &Backlog) {
        for Peer { wire, role } in &mut self.all {
            if let Role::Viewer(view) = role {
                // It may be owed a screen, and will not wake the holder again.
                self.is_dirty |= view.unsent(wire) > 0 && view.flush(wire) == 0;
                continue;
            }
            wire.flush();
            while wire.unsent() == 0
                && let Role::Watcher { sent } = role
                && let Some(numbered) = backlog.after(*sent)
            {
                *sent = numbered.number;
                wire.send(numbered);
                wire.flush();
            }
        }
    }
}

fn viewers(peers: &mut [Peer]) -> impl Iterator<Item = (&mut Wire, &mut View)> {
    peers.iter_mut().filter_map(|Peer { wire, role }| match role {
        Role::Viewer(view) => Some((wire, view)),
        Role::Caller | Role::Watcher { .. } => None,
    })
}
