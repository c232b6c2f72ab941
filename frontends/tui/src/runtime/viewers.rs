//! The connections to holders: one for each pane that shows, and none for any other.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use muster_client::Client;
use muster_events::limits::TYPED_AHEAD_MAX;
use muster_events::{Problem, SessionId, SessionView, View};
use muster_terminal::host::poll_until;
use muster_terminal::input::Input;
use muster_terminal::screen::{HostColors, Screen};
use muster_terminal::{Error, Pumped, Size, Viewer};
use rustix::event::{PollFd, PollFlags};

use crate::Screens;
use crate::geometry::{Geometry, inside};

/// How long input that is still unsent may hold up quitting.
const FINISH_WAIT: Duration = Duration::from_secs(2);

pub struct Viewers {
    client: Client,
    open: BTreeMap<SessionId, Open>,
    /// What was typed to sessions that are still starting.
    typed_ahead: Vec<(SessionId, Input)>,
    colors: HostColors,
}

struct Open {
    viewer: Viewer,
    /// Which run of the session it shows.
    terminal: String,
    /// Its pane's size, while it has one.
    size: Option<Size>,
}

impl Viewers {
    pub fn new(client: Client) -> Self {
        Self {
            client,
            open: BTreeMap::new(),
            typed_ahead: Vec::new(),
            colors: HostColors::default(),
        }
    }

    /// Opens and sizes those that show. Each holder decides whose size counts.
    pub fn show(&mut self, view: &View, geometry: &Geometry) {
        self.open.retain(|id, open| {
            view.sessions.get(id).is_some_and(|it| it.terminal == open.terminal)
        });
        self.open.values_mut().for_each(|open| open.size = None);
        for pane in &geometry.panes {
            let area = inside(pane.frame);
            let size = Size::new(area.width, area.height);
            // A pane whose terminal cannot be opened says so itself.
            let session = view.sessions.get(&pane.session).filter(|it| !is_starting(it));
            if let Some(open) = session.and_then(|session| self.connect(session, size).ok()) {
                open.size = Some(size);
                open.viewer.resize(size);
            }
        }
        for (session, input) in std::mem::take(&mut self.typed_ahead) {
            // If it failed to start, its pane tells why.
            let _ = self.send(view, session, input);
        }
    }

    /// One that still has input to send stays until that has gone.
    pub fn close_hidden(&mut self) {
        self.open.retain(|_, open| open.size.is_some() || open.is_sending());
    }

    /// Someone is working here, so the terminals that show take their panes' sizes.
    pub fn claim(&mut self) {
        for Open { viewer, size, .. } in self.open.values_mut() {
            if size.is_some_and(|size| size.clamped() != viewer.screen().size()) {
                viewer.claim();
            }
        }
    }

    pub fn set_colors(&mut self, colors: HostColors) {
        if std::mem::replace(&mut self.colors, colors) != colors {
            self.open.values_mut().for_each(|open| open.viewer.set_colors(colors));
            muster_terminal::colors::remember(self.client.home(), colors);
        }
    }

    pub fn send(&mut self, view: &View, id: SessionId, input: Input) -> Result<(), Problem> {
        let Some(session) = view.sessions.get(&id).filter(|it| it.is_live()) else { return Ok(()) };
        if is_starting(session) {
            if self.typed_ahead.len() == TYPED_AHEAD_MAX {
                return Err(Problem::new(format!("Session {id} is still starting"))
                    .hint("Wait for its screen."));
            }
            self.typed_ahead.push((id, input));
            return Ok(());
        }
        let sent = match self.open.get_mut(&id) {
            Some(open) => open.viewer.send(input),
            None if input.is_deliberate() => {
                muster_terminal::press(&self.client.terminal_dir(session), &[input])
            }
            None => Ok(()),
        };
        Ok(sent?)
    }

    pub fn screens(&self) -> Screens<'_> {
        self.open.iter().map(|(id, open)| (*id, open.viewer.screen())).collect()
    }

    pub fn polled(&self) -> impl Iterator<Item = (SessionId, PollFd<'_>)> {
        self.open.iter().map(|(id, open)| (*id, PollFd::new(&open.viewer, open.viewer.interest())))
    }

    pub fn pump(&mut self, id: SessionId) -> Option<(Pumped, &Screen)> {
        let viewer = &mut self.open.get_mut(&id)?.viewer;
        Some((viewer.pump(), viewer.screen()))
    }

    pub fn finish(&mut self) {
        let deadline = Instant::now() + FINISH_WAIT;
        for open in self.open.values_mut() {
            while open.is_sending() && Instant::now() < deadline {
                let _ = poll_until(
                    &mut [PollFd::new(&open.viewer, open.viewer.interest())],
                    Some(deadline),
                );
                open.viewer.pump();
            }
        }
    }

    fn connect(&mut self, session: &SessionView, size: Size) -> Result<&mut Open, Error> {
        use std::collections::btree_map::Entry;
        Ok(match self.open.entry(session.id) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let mut viewer = Viewer::open(&self.client.terminal_dir(session), size)?;
                if self.colors != HostColors::default() {
                    viewer.set_colors(self.colors);
                }
                place.insert(Open { viewer, terminal: session.terminal.clone(), size: None })
            }
        })
    }
}

impl Open {
    fn is_sending(&self) -> bool {
        self.viewer.interest().contains(PollFlags::OUT)
    }
}

/// It has no holder yet.
fn is_starting(session: &SessionView) -> bool {
    session.is_live() && session.pid.is_none()
}
