//! Clears up after holders: the processes that a killed one left, and the files of old ones.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use muster_events::SessionId;
use muster_events::limits::{CLOSED_TERMINAL_AGE_MAX, RECORDINGS_TOTAL_BYTES_MAX};

use super::{is_alive, was_launched};
use crate::folder::{self, Start};
use crate::recording;
use crate::tree::{Ending, SWEEP_INTERVAL};

/// Ends what still runs of the child's tree after its holder has gone, and waits for that.
pub fn end_leftovers(dir: &Path) {
    let Some(Start::Running { child, .. }) = folder::load(&dir.join(folder::START)) else { return };
    let mut ending = Ending::new(child, None, Instant::now());
    while ending.sweep(dir, Instant::now()) {
        std::thread::sleep(SWEEP_INTERVAL);
    }
}

/// The folder of the session's latest run, also once the session has closed.
pub fn last_terminal_of(terminals_dir: &Path, session: SessionId) -> Option<PathBuf> {
    let number = |run: &Path| run.file_name()?.to_str()?.parse::<u64>().ok();
    let runs = folder::entries(&terminals_dir.join(session.to_string()));
    runs.filter(|run| was_launched(run)).max_by_key(|run| number(run))
}

/// Deletes the oldest recordings beyond the total cap, and the folders of sessions that have long
/// been gone. `keep` names the present runs, whose sessions' folders stay.
pub fn trim_recordings(terminals_dir: &Path, keep: &[PathBuf]) {
    trim(terminals_dir, keep, RECORDINGS_TOTAL_BYTES_MAX, SystemTime::now());
}

fn trim(terminals_dir: &Path, keep: &[PathBuf], bytes_max: u64, now: SystemTime) {
    let is_session = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        name.is_some_and(|name| name.parse::<SessionId>().is_ok()) && !path.is_symlink()
    };
    let is_old = |path: &PathBuf| {
        let age = path.metadata().and_then(|it| it.modified()).map(|at| now.duration_since(at));
        matches!(age, Ok(Ok(age)) if age > CLOSED_TERMINAL_AGE_MAX)
    };
    let (mut total, mut deletable) = (0, Vec::new());
    for session in folder::entries(terminals_dir).filter(is_session) {
        let runs: Vec<_> = folder::entries(&session).filter(|run| run.is_dir()).collect();
        let is_kept = keep.iter().any(|kept| kept.starts_with(&session));
        if !is_kept && is_old(&session) && runs.iter().all(|run| is_old(run) && !is_alive(run)) {
            let _ = fs::remove_dir_all(&session);
            continue;
        }
        for run in runs {
            let segments = recording::segments(&run);
            for segment in &segments {
                let Ok(metadata) = segment.metadata() else { continue };
                total += metadata.len();
                let may_be_open =
                    segments.last() == Some(segment) && !run.join(folder::EXIT).exists();
                if !(may_be_open && keep.contains(&run)) {
                    deletable.push((metadata.modified().ok(), segment.clone(), metadata.len()));
                }
            }
        }
    }
    deletable.sort();
    for (_, segment, bytes) in deletable {
        if total > bytes_max && fs::remove_file(segment).is_ok() {
            total -= bytes;
        }
    }
}
