//! Everything that a program printed, with its times and sizes, compressed and capped.
//!
//! A recording is a row of segment files. Each begins with a whole screen, so the oldest can be
//! deleted. Trouble with the disk leaves a gap in the recording and harms nothing else.
//!
//! A segment is a row of frames: a length of four bytes, then lz4. Unpacked, a frame is a row of
//! entries: a kind, eight bytes of time, four of length, and the content. Numbers are little-endian.

mod recorder;

use std::fs;
use std::path::{Path, PathBuf};

use muster_events::Timestamp;

pub(crate) use recorder::Recorder;

use crate::screen::{Screen, Size};
use crate::{folder, history};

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
    segments(dir).into_iter().filter_map(|path| fs::read(path).ok()).flat_map(|segment| {
        let mut done = 0;
        let frames = std::iter::from_fn(move || {
            let (frame, rest) = split_counted(&segment[done..])?;
            done = segment.len() - rest.len();
            history::decompress(frame)
        });
        frames.flat_map(|frame| entries(&frame))
    })
}

/// Oldest first.
pub(crate) fn segments(dir: &Path) -> Vec<PathBuf> {
    let is_segment = |path: &PathBuf| path.extension().is_some_and(|it| it == EXTENSION);
    let mut segments: Vec<_> = folder::entries(dir).filter(is_segment).collect();
    segments.sort();
    segments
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
