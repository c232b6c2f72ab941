//! When the user last looked, kept in a file from one run of the TUI to the next.
//!
//! Trouble with that file costs a digest and nothing else.

use std::path::PathBuf;

use muster_client::Home;
use muster_events::Timestamp;
use muster_events::limits::ABSENCE_MIN;

const FILE: &str = "last-looked";

pub struct Presence {
    path: PathBuf,
    /// Set while the user's terminal is out of focus.
    left_at: Option<Timestamp>,
}

impl Presence {
    /// Also returns when the user last looked, unless they never have.
    pub fn arrive(home: &Home, now: Timestamp) -> (Self, Option<Timestamp>) {
        let presence = Self { path: home.state_dir().join(FILE), left_at: None };
        let mark = std::fs::read_to_string(&presence.path).unwrap_or_default();
        presence.save(now);
        (presence, mark.trim().parse::<jiff::Timestamp>().ok().map(Into::into))
    }

    /// Returns the start of a long absence, if this ends one. The disk is left alone, since keys
    /// would wait for it.
    pub fn focus(&mut self, is_here: bool, now: Timestamp) -> Option<Timestamp> {
        if is_here {
            return self.left_at.take().filter(|left_at| now.since(*left_at) >= ABSENCE_MIN);
        }
        self.left_at.get_or_insert(now);
        None
    }

    pub fn leave(self, now: Timestamp) {
        self.save(self.left_at.unwrap_or(now));
    }

    fn save(&self, looked_at: Timestamp) {
        let _ = muster_home::files::write_private(&self.path, format!("{looked_at}\n").as_bytes());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_long_absence_counts_and_one_that_outlasts_the_tui_is_remembered() {
        let dir = tempfile::tempdir().unwrap();
        let (home, start) = (Home::at(dir.path()), Timestamp(1000));
        let (mut presence, last) = Presence::arrive(&home, start);
        assert_eq!(last, None);
        let later = start.plus(ABSENCE_MIN);
        for (back_at, absence) in [(Timestamp(later.0 - 1), None), (later, Some(start))] {
            assert_eq!(presence.focus(false, start), None);
            assert_eq!(presence.focus(true, back_at), absence);
            assert_eq!(presence.focus(true, later), None);
        }
        presence.focus(false, later);
        presence.leave(later.plus(ABSENCE_MIN));
        assert_eq!(Presence::arrive(&home, later.plus(ABSENCE_MIN)).1, Some(later));

        std::fs::write(dir.path().join(FILE), b"\xff").unwrap();
        assert_eq!(Presence::arrive(&home, later).1, None);
    }
}
