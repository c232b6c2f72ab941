//! The screens of the sessions in sight, as they were. Only files are read.

use std::collections::BTreeMap;
use std::path::PathBuf;

use muster_events::{SessionId, SessionView, Timestamp};
use muster_terminal::recording::Playback;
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

    /// Takes each session with the height of its pane, and returns the reason for each that has
    /// no screen at that moment.
    pub fn show(
        &mut self,
        sessions: &[(&SessionView, u16)],
        at: Timestamp,
    ) -> BTreeMap<SessionId, &'static str> {
        self.playbacks.retain(|name, _| sessions.iter().any(|(it, _)| it.terminal == *name));
        self.screens.clear();
        let mut blanks = BTreeMap::new();
        for &(session, height) in sessions {
            match self.screen(session, at) {
                Ok(screen) => drop(self.screens.insert(session.id, squeezed(screen, height))),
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
        playback.screen_of(session, at)
    }
}

/// A past screen cannot be resized. One that is too tall gives up its longest blank stretches, or
/// the pane might show only the gap between an agent's conversation and its composer.
fn squeezed(mut screen: Screen, height: u16) -> Screen {
    let mut blanks: Vec<_> = screen.rows.iter().map(|row| row.text().trim().is_empty()).collect();
    blanks.get_mut(usize::from(screen.cursor.row)).into_iter().for_each(|it| *it = false);
    while screen.rows.len() > usize::from(height) {
        let lengths = blanks.iter().scan(0, |length, is_blank| {
            *length = if *is_blank { *length + 1 } else { 0 };
            Some(*length)
        });
        let Some((1.., index)) = lengths.zip(0_usize..).max() else { break };
        blanks.remove(index);
        screen.rows.remove(index);
        screen.cursor.row -= u16::from(index < usize::from(screen.cursor.row));
    }
    screen
}

#[cfg(test)]
mod tests {
    use muster_terminal::{Emulator, Size};

    use super::*;

    #[test]
    fn a_tall_screen_loses_blank_rows_and_no_others() {
        let mut emulator = Emulator::new(Size::new(10, 12));
        emulator.feed(b"one\r\n\r\ntwo\x1b[11;1H>");
        for (height, text, row) in [(6, "one\n\ntwo\n\n>", 4), (0, "one\ntwo\n>", 2)] {
            let screen = squeezed(emulator.screen(), height);
            assert_eq!((screen.text().trim_end(), screen.cursor.row), (text, row));
        }
        assert_eq!(squeezed(emulator.screen(), 12), emulator.screen());
    }
}
