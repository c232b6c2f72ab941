//! What a terminal showed at a moment, from its files alone. No holder is asked.
//!
//! A seek plays one segment at most, and going forward carries on from where the last one ended.

use std::iter::Peekable;
use std::path::{Path, PathBuf};

use muster_events::{SessionView, Timestamp};

use super::{Entry, read_segment, redraw, segments};
use crate::emulator::FRAME_WAIT;
use crate::screen::Screen;
use crate::{Emulator, folder};

pub struct Playback {
    dir: PathBuf,
    /// Each segment and when it begins, oldest first.
    starts: Vec<(Timestamp, PathBuf)>,
    /// The last segment and its length when `starts` was read. A live run's changes.
    end: Option<(PathBuf, u64)>,
    playing: Option<Playing>,
}

/// Why there is no screen to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Missing {
    NotYet,
    Off,
    Expired,
}

struct Playing {
    /// Its index in `starts`.
    segment: usize,
    at: Timestamp,
    entries: Peekable<Box<dyn Iterator<Item = (Timestamp, Entry)>>>,
    emulator: Emulator,
}

impl Playback {
    pub fn new(dir: &Path) -> Self {
        Self { dir: dir.to_owned(), starts: Vec::new(), end: None, playing: None }
    }

    /// The screen of a session that was as `session` at that moment, or the reason for having none.
    pub fn screen_of(
        &mut self,
        session: &SessionView,
        at: Timestamp,
    ) -> Result<Screen, &'static str> {
        if let Some(last) = session.ending.and_then(|_| last_screen(&self.dir)) {
            *self = Self::new(&self.dir);
            return Ok(last);
        }
        self.screen_at(at).map_err(|missing| match missing {
            Missing::Off => "Recording was off (terminal.record).",
            // A run that has not begun may have no folder.
            Missing::Expired if session.pid.is_some() || !session.is_live() => {
                "Its recording has expired."
            }
            Missing::Expired | Missing::NotYet => "It had printed nothing yet.",
        })
    }

    pub fn screen_at(&mut self, at: Timestamp) -> Result<Screen, Missing> {
        if self.next_change().is_none() {
            self.look_for_more();
        }
        let Some(segment) = self.starts.iter().rposition(|(start, _)| *start <= at) else {
            self.playing = None;
            let has_its_start = |path: &Path| {
                path.file_stem().and_then(|stem| stem.to_str()?.parse().ok()) == Some(0_u64)
            };
            return Err(match self.starts.first() {
                Some((_, path)) if has_its_start(path) => Missing::NotYet,
                Some(_) => Missing::Expired,
                None => Missing::of(&self.dir),
            });
        };
        let carried_on = self.playing.take().filter(|it| it.segment == segment && it.at <= at);
        let playing = carried_on.or_else(|| Playing::begin(segment, &self.starts[segment].1));
        let playing = self.playing.insert(playing.ok_or(Missing::Expired)?);
        playing.advance(at);
        Ok(playing.emulator.screen())
    }

    /// When the terminal next changes, after the moment that was last asked for.
    pub fn next_change(&mut self) -> Option<Timestamp> {
        let start_of = |index: usize| self.starts.get(index).map(|(start, _)| *start);
        match &mut self.playing {
            Some(Playing { entries, segment, .. }) => {
                entries.peek().map(|(at, _)| *at).or_else(|| start_of(*segment + 1))
            }
            None => start_of(0),
        }
    }

    fn look_for_more(&mut self) {
        let segments = segments(&self.dir);
        let end = segments.last().and_then(|it| Some((it.clone(), it.metadata().ok()?.len())));
        if end != self.end {
            let start = |path: PathBuf| Some((read_segment(&path).next()?.0, path));
            self.starts = segments.into_iter().filter_map(start).collect();
            (self.end, self.playing) = (end, None);
        }
    }
}

impl Missing {
    /// Why this run has no recording at all.
    pub fn of(dir: &Path) -> Self {
        if dir.join(folder::UNRECORDED).exists() {
            Self::Off
        } else if !dir.exists() || last_screen(dir).is_some_and(|it| !it.text().trim().is_empty()) {
            Self::Expired
        } else {
            Self::NotYet
        }
    }
}

impl Playing {
    fn begin(segment: usize, path: &Path) -> Option<Self> {
        let mut entries: Box<dyn Iterator<Item = _>> = Box::new(read_segment(path));
        let (at, Entry::Screen(screen)) = entries.next()? else { return None };
        let mut emulator = Emulator::new(screen.size());
        emulator.feed(redraw(&screen).as_bytes());
        Some(Self { segment, at, entries: entries.peekable(), emulator })
    }

    fn advance(&mut self, to: Timestamp) {
        self.at = to;
        loop {
            let until = if self.emulator.is_mid_frame() { to.plus(FRAME_WAIT) } else { to };
            match self.entries.next_if(|(at, _)| *at <= until) {
                Some((_, Entry::Output(bytes))) => drop(self.emulator.feed(&bytes)),
                Some((_, Entry::Resize(size))) => self.emulator.resize(size),
                Some((_, Entry::Screen(_))) => {}
                None => return,
            }
        }
    }
}

fn last_screen(dir: &Path) -> Option<Screen> {
    folder::final_capture(dir).map(|capture| capture.screen)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Size;
    use crate::protocol::Capture;
    use crate::recording::tests::{output, screen, write_segment};

    fn shown(playback: &mut Playback, at: i64) -> Result<String, Missing> {
        playback.screen_at(Timestamp(at)).map(|screen| screen.text().trim_end().to_owned())
    }

    #[test]
    fn any_moment_can_be_shown_in_any_order() {
        let dir = tempfile::tempdir().unwrap();
        let resize = Entry::Resize(Size::new(30, 4));
        write_segment(dir.path(), 0, &[(10, screen("")), (10, output("a")), (20, output("b"))]);
        write_segment(dir.path(), 1, &[(40, screen("ab")), (40, output("c")), (50, resize)]);
        let mut playback = Playback::new(dir.path());
        for (at, text) in [(19, "a"), (20, "ab"), (45, "abc"), (10, "a"), (39, "ab")] {
            assert_eq!(shown(&mut playback, at).as_deref(), Ok(text), "{at}");
        }
        assert_eq!(playback.next_change(), Some(Timestamp(40)));
        assert_eq!(playback.screen_at(Timestamp(50)).unwrap().size(), Size::new(30, 4));
        assert_eq!(playback.next_change(), None);
        assert_eq!(shown(&mut playback, 9), Err(Missing::NotYet));
        assert_eq!(playback.next_change(), Some(Timestamp(10)));
    }

    #[test]
    fn a_later_segment_needs_none_before_it() {
        let dir = tempfile::tempdir().unwrap();
        write_segment(dir.path(), 3, &[(40, screen("\x1b[?1049hab")), (40, output("c"))]);
        let mut playback = Playback::new(dir.path());
        assert_eq!(shown(&mut playback, 39), Err(Missing::Expired));
        assert_eq!(shown(&mut playback, 40).as_deref(), Ok("abc"));
        assert!(playback.screen_at(Timestamp(40)).unwrap().modes.alternate);
    }

    #[test]
    fn a_recording_that_grows_is_read_again_and_a_frame_is_shown_whole() {
        let dir = tempfile::tempdir().unwrap();
        let mut playback = Playback::new(dir.path());
        assert_eq!(shown(&mut playback, 10), Err(Missing::NotYet));
        let frame = [(10, screen("")), (10, output("\x1b[?2026ha")), (15, output("b\x1b[?2026l"))];
        write_segment(dir.path(), 0, &frame);
        assert_eq!(shown(&mut playback, 10).as_deref(), Ok("ab"));
    }

    #[test]
    fn no_recording_has_a_reason() {
        let dir = tempfile::tempdir().unwrap();
        assert_eq!(Missing::of(&dir.path().join("gone")), Missing::Expired);
        let Entry::Screen(screen) = screen("bye") else { unreachable!() };
        let capture = Capture { scrollback: Vec::new(), screen: screen.clone() };
        folder::save(&dir.path().join(folder::CAPTURE), &capture).unwrap();
        assert_eq!(Missing::of(dir.path()), Missing::Expired);
        folder::create(&dir.path().join(folder::UNRECORDED)).unwrap();
        assert_eq!(Missing::of(dir.path()), Missing::Off);
        assert_eq!(last_screen(dir.path()), Some(screen));
    }
}
