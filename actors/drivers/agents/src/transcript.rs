//! Reads the few facts that muster needs from an agent's transcript, a JSON record a line.
//!
//! A file that is missing, a line that is half written and a record of an unknown kind are all
//! simply no evidence.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use muster_events::LimitKind;
use muster_events::limits::EVIDENCE_LINE_BYTES_MAX;

use crate::adapters::Adapter;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    Prompt(String),
    Ended(Ending),
    Model { model: String, effort: Option<String> },
}

/// How a turn ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    Answered,
    Interrupted,
    Failed(Failure),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    pub message: String,
    /// What the agent takes it for, should the message not say.
    pub kind: Option<LimitKind>,
}

/// Visits the entries from byte `start` on, and returns where the next reading should start.
pub fn read(
    adapter: &dyn Adapter,
    path: &Path,
    start: u64,
    mut visit: impl FnMut(Entry) -> ControlFlow<()>,
) -> u64 {
    read_records(path, start, |record| {
        adapter.read(record).map_or(ControlFlow::Continue(()), &mut visit)
    })
}

/// Visits the records as the agent wrote them, and returns where the next reading should start.
pub fn read_records(
    path: &Path,
    start: u64,
    mut visit: impl FnMut(&serde_json::Value) -> ControlFlow<()>,
) -> u64 {
    let Ok(mut file) = File::open(path) else { return start };
    // A shorter file is another file.
    let mut end = if start > length(path) { 0 } else { start };
    if file.seek(SeekFrom::Start(end)).is_err() {
        return start;
    }
    let (mut reader, mut line) = (BufReader::new(file), Vec::new());
    while let Ok(count) = reader.by_ref().take(EVIDENCE_LINE_BYTES_MAX).read_until(b'\n', &mut line)
    {
        if !line.ends_with(b"\n") && (count as u64) < EVIDENCE_LINE_BYTES_MAX {
            break;
        }
        end += count as u64;
        if serde_json::from_slice(&line).is_ok_and(|record| visit(&record).is_break()) {
            break;
        }
        line.clear();
    }
    end
}

pub fn length(path: &Path) -> u64 {
    path.metadata().map_or(0, |metadata| metadata.len())
}

pub fn has_prompt(adapter: &dyn Adapter, path: &Path) -> bool {
    let mut found = false;
    read(adapter, path, 0, |entry| {
        found = !matches!(entry, Entry::Model { .. });
        if found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    });
    found
}
