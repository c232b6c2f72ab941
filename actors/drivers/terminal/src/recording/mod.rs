//! Everything that a program printed, with its times and sizes, compressed and capped.
//!
//! A recording is a row of segment files. Each begins with a whole screen, so the oldest can be
//! deleted. Trouble with the disk leaves a gap in the recording and harms nothing else.
//!
//! A segment is a row of frames: a length of four bytes, then lz4. Unpacked, a frame is a row of
//! entries: a kind, eight bytes of time, four of length, and the content. Numbers are little-endian.

mod asciicast;
mod playback;
mod recorder;

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use muster_events::{SessionId, Timestamp};
use muster_home::files::children;

pub use asciicast::asciicast;
pub use playback::{Missing, Playback};
pub(crate) use recorder::Recorder;

use crate::screen::{Screen, Size, paint};
use crate::{folder, history, last_terminal_of};

const EXTENSION: &str = "recording";
const SCREEN: u8 = b's';
const OUTPUT: u8 = b'o';
const RESIZE: u8 = b'r';

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// What showed before the entries that follow.
    Screen(Screen),
    Output(Vec<u8>),
    Resize(Size),
}

/// The entries of a terminal's recording, oldest first. A damaged segment is read up to the damage.
pub fn read(dir: &Path) -> impl Iterator<Item = (Timestamp, Entry)> + use<> {
    segments(dir).into_iter().flat_map(|path| read_segment(&path))
}

/// The folders of a session's runs by their numbers, also once it has closed.
pub fn runs(terminals_dir: &Path, session: SessionId) -> BTreeMap<u32, PathBuf> {
    let numbered = |run: PathBuf| Some((folder::run_number(&run)?, run));
    let last = last_terminal_of(terminals_dir, session);
    let session_dir = last.as_deref().and_then(Path::parent);
    session_dir.into_iter().flat_map(folder::runs_in).filter_map(numbered).collect()
}

/// Reads a frame at a time, so that finding when a segment begins costs one frame.
fn read_segment(path: &Path) -> impl Iterator<Item = (Timestamp, Entry)> + use<> {
    let mut file = File::open(path).ok();
    let frames = std::iter::from_fn(move || {
        let (file, mut length, mut frame) = (file.as_mut()?, [0; 4], Vec::new());
        file.read_exact(&mut length).ok()?;
        let length = u32::from_le_bytes(length);
        file.take(length.into())
            .read_to_end(&mut frame)
            .ok()
            .filter(|it| *it == length as usize)?;
        history::decompress(&frame)
    });
    frames.fuse().flat_map(|frame| entries(&frame))
}

/// Output that brings a fresh terminal of its size to this screen.
fn redraw(screen: &Screen) -> String {
    let mut out = String::from(if screen.modes.alternate { "\x1b[?1049h" } else { "" });
    paint::screen(&mut out, screen);
    out
}

/// Oldest first.
pub(crate) fn segments(dir: &Path) -> Vec<PathBuf> {
    children(dir).into_iter().filter(|it| is_segment(it)).collect()
}

/// Whether a file in a run's folder is a piece of its recording.
pub fn is_segment(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == EXTENSION)
}

fn entries(mut frame: &[u8]) -> Vec<(Timestamp, Entry)> {
    let mut entries = Vec::new();
    while let Some((kind, rest)) = frame.split_first()
        && let Some((time, rest)) = rest.split_first_chunk()
        && let Some((content, rest)) = split_counted(rest)
    {
        frame = rest;
        let entry = match *kind {
            OUTPUT => Some(Entry::Output(content.to_vec())),
            SCREEN => serde_json::from_slice(content).ok().map(Entry::Screen),
            RESIZE => serde_json::from_slice(content).ok().map(Entry::Resize),
            _ => None,
        };
        entries.extend(entry.map(|entry| (Timestamp(i64::from_le_bytes(*time)), entry)));
    }
    entries
}

fn split_counted(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let (length, rest) = bytes.split_first_chunk()?;
    rest.split_at_checked(u32::from_le_bytes(*length) as usize)
}

fn push_counted(out: &mut Vec<u8>, bytes: &[u8]) {
    out.extend((bytes.len() as u32).to_le_bytes());
    out.extend_from_slice(bytes);
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::time::{Duration, Instant};

    use super::*;
    use crate::Emulator;

    pub fn screen(output: &str) -> Entry {
        let mut emulator = Emulator::new(Size::new(20, 3));
        emulator.feed(output.as_bytes());
        Entry::Screen(emulator.screen())
    }

    pub fn output(text: &str) -> Entry {
        Entry::Output(text.into())
    }

    /// With times of the test's choosing.
    pub fn write_segment(dir: &Path, number: u32, entries: &[(i64, Entry)]) {
        let (mut frame, mut packed) = (Vec::new(), Vec::new());
        for (at, entry) in entries {
            let (kind, content) = match entry {
                Entry::Screen(screen) => (SCREEN, serde_json::to_vec(screen).unwrap()),
                Entry::Output(bytes) => (OUTPUT, bytes.clone()),
                Entry::Resize(size) => (RESIZE, serde_json::to_vec(size).unwrap()),
            };
            frame.push(kind);
            frame.extend(at.to_le_bytes());
            push_counted(&mut frame, &content);
        }
        push_counted(&mut packed, &lz4_flex::compress_prepend_size(&frame));
        fs::write(dir.join(format!("{number:010}.{EXTENSION}")), packed).unwrap();
    }

    fn read_entries(dir: &Path) -> Vec<Entry> {
        read(dir).map(|(_, entry)| entry).collect()
    }

    #[test]
    fn a_recording_reads_back_up_to_any_damage() {
        let (dir, now) = (tempfile::tempdir().unwrap(), Instant::now());
        let (screen, size) = (Screen::blank(Size::HEADLESS), Size::new(80, 24));
        let mut recorder = Recorder::new(dir.path());
        recorder.free_bytes_min = 0;
        recorder.output(b"one\xff", || screen.clone(), now);
        recorder.flush(now);
        recorder.resize(size, now);
        recorder.flush(now);
        assert_eq!(recorder.deadline(), None);
        let all = [Entry::Screen(screen), Entry::Output(b"one\xff".to_vec()), Entry::Resize(size)];
        assert_eq!(read_entries(dir.path()), all);

        let segment = &segments(dir.path())[0];
        let bytes = fs::read(segment).unwrap();
        fs::write(segment, &bytes[..bytes.len() - 1]).unwrap();
        assert_eq!(read_entries(dir.path()), all[..2]);
    }

    #[test]
    fn a_long_recording_drops_its_start_and_still_begins_with_a_screen() {
        let (dir, now) = (tempfile::tempdir().unwrap(), Instant::now());
        let mut recorder = Recorder::new(dir.path());
        (recorder.bytes_max, recorder.free_bytes_min) = (1 << 20, 0);
        let (mut emulator, mut random) =
            (Emulator::new(Size::new(20, 3)), fastrand::Rng::with_seed(1));
        let mut output = Vec::new();
        for _ in 0..3000 {
            let bytes: Vec<u8> = (0..1000).map(|_| random.u8(b'a'..=b'z')).collect();
            recorder.output(&bytes, || emulator.screen(), now);
            emulator.feed(&bytes);
            output.extend(bytes);
        }
        recorder.flush(now);
        let bytes: u64 = segments(dir.path()).iter().map(|it| it.metadata().unwrap().len()).sum();
        assert!((1 << 19..=1 << 20).contains(&bytes), "{bytes}");

        let entries = read_entries(dir.path());
        let kept = entries
            .iter()
            .flat_map(|it| if let Entry::Output(bytes) = it { &bytes[..] } else { &[] });
        let kept: Vec<u8> = kept.copied().collect();
        let dropped = output.strip_suffix(&kept[..]).unwrap();
        let Entry::Screen(first) = &entries[0] else { panic!("{:?}", entries[0]) };
        assert_eq!(first.text().replace('\n', "").as_bytes(), &dropped[dropped.len() - 60..]);
    }

    #[test]
    fn recording_pauses_on_a_full_disk_and_then_starts_afresh() {
        let (dir, now) = (tempfile::tempdir().unwrap(), Instant::now());
        let mut recorder = Recorder::new(dir.path());
        recorder.free_bytes_min = u64::MAX;
        recorder.output(b"lost", Screen::default, now);
        assert_eq!((segments(dir.path()), recorder.deadline()), (vec![], None));

        recorder.free_bytes_min = 0;
        recorder.output(b"kept", Screen::default, now + Duration::from_secs(60));
        recorder.flush(now);
        let kept = [Entry::Screen(Screen::default()), Entry::Output(b"kept".to_vec())];
        assert_eq!(read_entries(dir.path()), kept);
    }
}
