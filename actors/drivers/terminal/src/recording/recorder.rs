//! Writes a recording, within its cap and never into the last of the disk's room.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use muster_events::Timestamp;
use muster_events::limits::{RECORDING_BYTES_MAX, RECORDING_FREE_BYTES_MIN};

use super::{EXTENSION, OUTPUT, RESIZE, SCREEN, push_counted, segments};
use crate::folder;
use crate::screen::{Screen, Size};

const SEGMENTS_MAX: usize = 8;
const FRAME_BYTES: usize = 24 << 10;
/// Output reaches the file this soon, however little it is.
const FLUSH_WAIT: Duration = Duration::from_secs(1);
/// After trouble with the disk, it is left alone for this long.
const PAUSE: Duration = Duration::from_secs(10);

#[derive(Debug)]
pub struct Recorder {
    dir: PathBuf,
    pub(super) bytes_max: u64,
    pub(super) free_bytes_min: u64,
    /// The open segment and its length.
    segment: Option<(File, u64)>,
    segments_begun: u64,
    frame: Vec<u8>,
    flush_at: Option<Instant>,
    paused_until: Option<Instant>,
}

impl Recorder {
    pub fn new(dir: &Path) -> Self {
        Self {
            dir: dir.to_owned(),
            bytes_max: RECORDING_BYTES_MAX,
            free_bytes_min: RECORDING_FREE_BYTES_MIN,
            segment: None,
            segments_begun: 0,
            frame: Vec::new(),
            flush_at: None,
            paused_until: None,
        }
    }

    /// `before` gives the screen as it is without these bytes.
    pub fn output(&mut self, bytes: &[u8], before: impl FnOnce() -> Screen, now: Instant) {
        if self.segment.is_none() && self.paused_until.is_none_or(|until| now >= until) {
            self.begin_segment(before, now);
        }
        self.push(OUTPUT, bytes, now);
    }

    pub fn resize(&mut self, size: Size, now: Instant) {
        self.push(RESIZE, &serde_json::to_vec(&size).expect("a size is plain data"), now);
    }

    /// When to call [`Self::flush`].
    pub fn deadline(&self) -> Option<Instant> {
        self.flush_at
    }

    pub fn flush(&mut self, now: Instant) {
        self.flush_at = None;
        let Some((mut file, length)) = self.segment.take_if(|_| !self.frame.is_empty()) else {
            return;
        };
        let mut packed = Vec::new();
        push_counted(&mut packed, &lz4_flex::compress_prepend_size(&self.frame));
        self.frame.clear();
        self.frame.shrink_to(2 * FRAME_BYTES);
        let length = length + packed.len() as u64;
        if !self.has_room() || file.write_all(&packed).is_err() {
            self.paused_until = Some(now + PAUSE);
        } else if length + 2 * FRAME_BYTES as u64 <= self.bytes_max / SEGMENTS_MAX as u64 {
            self.segment = Some((file, length));
        }
    }

    fn begin_segment(&mut self, screen: impl FnOnce() -> Screen, now: Instant) {
        let path = self.dir.join(format!("{:010}.{EXTENSION}", self.segments_begun));
        let Some(Ok(file)) = self.has_room().then(|| folder::create(&path)) else {
            self.paused_until = Some(now + PAUSE);
            return;
        };
        for old in segments(&self.dir).iter().rev().skip(SEGMENTS_MAX) {
            let _ = fs::remove_file(old);
        }
        self.segments_begun += 1;
        self.segment = Some((file, 0));
        self.append(SCREEN, &serde_json::to_vec(&screen()).expect("a screen is plain data"));
    }

    fn push(&mut self, kind: u8, content: &[u8], now: Instant) {
        if self.segment.is_some() {
            self.append(kind, content);
            self.flush_at.get_or_insert(now + FLUSH_WAIT);
            if self.frame.len() >= FRAME_BYTES {
                self.flush(now);
            }
        }
    }

    fn append(&mut self, kind: u8, content: &[u8]) {
        self.frame.push(kind);
        self.frame.extend(Timestamp::from(SystemTime::now()).0.to_le_bytes());
        push_counted(&mut self.frame, content);
    }

    fn has_room(&self) -> bool {
        rustix::fs::statvfs(&self.dir)
            .is_ok_and(|disk| disk.f_bavail.saturating_mul(disk.f_frsize) >= self.free_bytes_min)
    }
}
