//! Those who are connected to a holder, and what each is sent.
//!
//! Nobody is waited for. A watcher that falls behind is sent its signals later, and a viewer that
//! falls behind is sent one fresh screen in place of all that it missed.

use std::os::unix::net::UnixListener;
use std::time::{Duration, Instant};

use muster_events::limits::FRAME_BYTES_MAX;

use super::backlog::Backlog;
use crate::emulator::{Emulator, release_free_memory};
use crate::protocol::{Exited, Shown};
use crate::screen::{HostColors, Screen, Size, Update};
use crate::wire::Wire;

/// Beyond this the oldest caller is dropped, or else the newcomer.
const PEERS_MAX: usize = 128;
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
    /// The viewer with the highest is in use. It is 0 for one that never was.
    last_use: u64,
    needs_whole: bool,
    knows_exit: bool,
}

impl View {
    pub fn new(size: Option<Size>) -> Self {
        let colors = HostColors::default();
        Self { size, colors, last_use: 0, needs_whole: true, knows_exit: false }
    }
}

impl Peers {
    pub fn accept(&mut self, listener: &UnixListener) {
        let Ok((stream, _)) = listener.accept() else { return };
        if self.all.len() >= PEERS_MAX {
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
        if viewers(&mut self.all).next().is_none() {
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
            wire.flush();
            if wire.unsent() > 0 {
                view.needs_whole |= update.is_some();
                continue;
            }
            if std::mem::take(&mut view.needs_whole) {
                wire.send(&Shown::Update(Update::Whole(self.shown.clone())));
            } else if let Some(update) = &update {
                wire.send(update);
            }
            if let Some(exited) = exited.filter(|_| !view.knows_exit) {
                view.knows_exit = true;
                wire.send(&Shown::Exited(exited));
            }
            wire.flush();
        }
    }

    /// A viewer that is far behind misses it.
    pub fn tell_viewers(&mut self, shown: &Shown) {
        for (wire, _) in viewers(&mut self.all).filter(|(wire, _)| wire.unsent() < UNSENT_BYTES_MAX)
        {
            wire.send(shown);
        }
    }

    /// Sends watchers their signals, and everyone what is queued for them.
    pub fn flush(&mut self, backlog: &Backlog) {
        for Peer { wire, role } in &mut self.all {
            let was_behind = matches!(role, Role::Viewer(_)) && wire.unsent() > 0;
            wire.flush();
            // It may be owed a screen, and its socket will not wake the holder again.
            self.is_dirty |= was_behind && wire.unsent() == 0;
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
