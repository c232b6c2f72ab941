//! The screens of the sessions in sight, as they were. Only files are read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use muster_events::{SessionId, SessionView, Timestamp};
use muster_terminal::recording::{Missing, Playback};
use muster_terminal::screen::Screen;

use crate::Screens;

pub struct Tapes {
    /// `None` for an export, whose sessions have nothing to do with those recorded here.
    terminals_dir: Option<PathBuf>,
    /// By the name of the terminal, which changes with each run.
    playbacks: BTreeMap<String, Playback>,
    screens: BTreeMap<SessionId, Screen>,
}

impl Tapes {
    pub fn new(terminals_dir: Option<PathBuf>) -> Self {
        Self { terminals_dir, playbacks: BTreeMap::new(), screens: BTreeMap::new() }
    }

    /// Returns the reason for each session that has no screen at that moment.
    pub fn show(
        &mut self,
        sessions: &[&SessionView],
        at: Timestamp,
    ) -> BTreeMap<SessionId, &'static str> {
        self.playbacks.retain(|name, _| sessions.iter().any(|it| it.terminal == *name));
        self.screens.clear();
        let mut blanks = BTreeMap::new();
        for session in sessions {
            match self.screen(session, at) {
                Ok(screen) => drop(self.screens.insert(session.id, screen)),
                Err(reason) => drop(blanks.insert(session.id, reason)),
            }
        }
        blanks
    }

    pub fn screens(&self) -> Screens<'_> {
        self.screens.iter().map(|(id, screen)| (*id, screen)).collect()
    }

    /// When one of those last shown next changes.
    pub fn next_change(&mut self, after: Timestamp) -> Option<Timestamp> {
        self.playbacks.values_mut().filter_map(Playback::next_change).filter(|at| *at > after).min()
    }

    fn screen(&mut self, session: &SessionView, at: Timestamp) -> Result<Screen, &'static str> {
        let dir = self.terminals_dir.as_ref().ok_or("Its recording is not in this export.")?;
        let playback = (self.playbacks.entry(session.terminal.clone()))
            .or_insert_with(|| Playback::new(&dir.join(&session.terminal)));
        if let Some(last) = session.ending.and_then(|_| playback.last_screen()) {
            self.playbacks.remove(&session.terminal);
            return Ok(last);
        }
        playback.screen_at(at).map_err(|missing| match missing {
            Missing::Off => "Recording was off (terminal.record).",
            // A run that has not begun may have no folder.
            Missing::Expired if session.pid.is_some() || !session.is_live() => {
                "Its recording has expired."
            }
            Missing::Expired | Missing::NotYet => "It had printed nothing yet.",
        })
    }
}
