//! Makes a flood that nobody sees give way while someone types to any session.
//!
//! A few floods keep every core busy in the kernel's terminal code, and a key then waits at each
//! step of its way. Holders share one file for this, whose time of change is that of recent typing.
//! Trouble with the file costs only the quick echo.

use std::path::PathBuf;
use std::time::{Duration, Instant, SystemTime};

use muster_events::limits::{UNSEEN_OUTPUT_BYTES_MAX, UNSEEN_OUTPUT_INTERVAL};

use crate::folder;

/// The file is touched at most this often, and counts for twice as long.
const TOUCH_INTERVAL: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct Pace {
    typing_file: Option<PathBuf>,
    next_touch: Option<Instant>,
    /// What has been read unseen in the present interval, and when that ends.
    bytes: usize,
    interval_end: Option<Instant>,
    is_resting: bool,
}

impl Pace {
    pub fn new(typing_file: Option<PathBuf>) -> Self {
        Self { typing_file, ..Self::default() }
    }

    pub fn note_typing(&mut self, now: Instant) {
        if let Some(file) = self.typing_file.as_ref().filter(|_| Some(now) >= self.next_touch) {
            self.next_touch = Some(now + TOUCH_INTERVAL);
            // Opening it to be emptied sets its time.
            let _ = folder::create(file);
        }
    }

    pub fn note_unseen_output(&mut self, bytes: usize, now: Instant, clock: SystemTime) {
        if Some(now) >= self.interval_end {
            (self.bytes, self.interval_end) = (0, Some(now + UNSEEN_OUTPUT_INTERVAL));
        }
        self.bytes += bytes;
        if self.bytes >= UNSEEN_OUTPUT_BYTES_MAX {
            (self.bytes, self.is_resting) = (0, self.is_someone_typing(clock));
        }
    }

    /// Until when no output is to be read. The program waits once its terminal is full.
    pub fn rest(&self) -> Option<Instant> {
        self.interval_end.filter(|_| self.is_resting)
    }

    /// Whether a rest has ended just now.
    pub fn wake(&mut self, now: Instant) -> bool {
        self.rest().is_some_and(|end| now >= end) && std::mem::take(&mut self.is_resting)
    }

    /// A time in the future, as after the clock was set back, does not count.
    fn is_someone_typing(&self, clock: SystemTime) -> bool {
        let touched = self.typing_file.as_ref().and_then(|it| it.metadata().ok()?.modified().ok());
        let age = touched.and_then(|time| clock.duration_since(time).ok());
        age.is_some_and(|age| age < 2 * TOUCH_INTERVAL)
    }
}

#[cfg(test)]
mod tests {
    use std::fs::File;
    use std::path::Path;

    use super::*;

    fn touched_at(file: &Path) -> SystemTime {
        file.metadata().unwrap().modified().unwrap()
    }

    #[test]
    fn a_flood_rests_only_while_another_holder_is_typed_to() {
        let folder = tempfile::tempdir().unwrap();
        let (file, now) = (folder.path().join("last-typed"), Instant::now());
        let rests = |bytes, clock| {
            let mut flooded = Pace::new(Some(file.clone()));
            flooded.note_unseen_output(bytes, now, clock);
            flooded.rest().is_some()
        };
        assert!(!rests(UNSEEN_OUTPUT_BYTES_MAX, SystemTime::now()));

        Pace::new(Some(file.clone())).note_typing(now);
        let typed_at = touched_at(&file);
        assert!(rests(UNSEEN_OUTPUT_BYTES_MAX, typed_at + TOUCH_INTERVAL));
        assert!(!rests(UNSEEN_OUTPUT_BYTES_MAX - 1, typed_at));
        assert!(!rests(UNSEEN_OUTPUT_BYTES_MAX, typed_at + 2 * TOUCH_INTERVAL));
        assert!(!rests(UNSEEN_OUTPUT_BYTES_MAX, typed_at - TOUCH_INTERVAL));
    }

    #[test]
    fn a_rest_ends_with_its_interval_and_the_next_counts_afresh() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut pace, clock) = (Pace::new(Some(file.path().into())), touched_at(file.path()));
        let (start, half) = (Instant::now(), UNSEEN_OUTPUT_BYTES_MAX / 2);
        let [middle, end, later] = [1, 2, 4].map(|n| start + UNSEEN_OUTPUT_INTERVAL * n / 2);
        pace.note_unseen_output(half, start, clock);
        pace.note_unseen_output(half, middle, clock);
        assert_eq!(pace.rest(), Some(end));
        assert_eq!([middle, end, end].map(|now| pace.wake(now)), [false, true, false]);

        pace.note_unseen_output(half, end, clock);
        pace.note_unseen_output(half, later, clock);
        assert_eq!(pace.rest(), None);
    }

    #[test]
    fn steady_typing_touches_the_file_once_in_a_while() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut pace, start) = (Pace::new(Some(file.path().into())), Instant::now());
        let touches = [0, 1, 2, 3].map(|halves| {
            File::open(&file).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
            pace.note_typing(start + TOUCH_INTERVAL * halves / 2);
            touched_at(file.path()) > SystemTime::UNIX_EPOCH
        });
        assert_eq!(touches, [true, false, true, false]);
    }
}
