//! Clears up after holders: one that is stuck, the processes that one left, and old files.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use muster_events::limits::{CLOSED_TERMINAL_AGE_MAX, RECORDINGS_TOTAL_BYTES_MAX};
use muster_events::{Session, SessionId, Timestamp};
use rustix::process::Signal;

use super::{is_alive, tell, was_launched};
use crate::folder::{self, Start};
use crate::protocol::Request;
use crate::tree::{Ending, SWEEP_INTERVAL, signal_holder};
use crate::{Error, recording};

/// Ends what still runs of the child's tree after its holder has gone, and waits for that.
pub fn end_leftovers(dir: &Path) {
    end(dir, |ending| ending);
}

/// Like [`end_leftovers`], but also ends what has detached itself, as a stop does.
pub fn stop_leftovers(dir: &Path) {
    end(dir, Ending::with_detached);
}

fn end(dir: &Path, widen: fn(Ending) -> Ending) {
    let Some(Start::Running { child, .. }) = folder::load(&dir.join(folder::START)) else { return };
    let mut ending = widen(Ending::new(child, None, Instant::now()));
    while ending.sweep(dir, Instant::now()) {
        std::thread::sleep(SWEEP_INTERVAL);
    }
}

/// Lets a holder that someone has suspended run again.
pub fn wake(dir: &Path) {
    signal(dir, Signal::CONT);
}

/// Tells a holder to stop its child, and kills it if it does not answer.
pub fn stop_or_kill(dir: &Path) {
    if let Err(Error::Stuck) = tell(dir, &Request::Stop) {
        signal(dir, Signal::KILL);
    }
}

fn signal(dir: &Path, signal: Signal) {
    if let Some(Start::Running { holder_pid, .. }) = folder::load(&dir.join(folder::START)) {
        signal_holder(holder_pid, dir, signal);
    }
}

/// The folder of the session's latest run, also once the session has closed.
pub fn last_terminal_of(terminals_dir: &Path, session: SessionId) -> Option<PathBuf> {
    let number = |run: &Path| run.file_name()?.to_str()?.parse::<u64>().ok();
    // An earlier log may have had a session of the same number.
    let folders = folder::entries(terminals_dir).filter_map(|path| Some((owner(&path)?, path)));
    let (_, latest) = folders.filter(|((id, _), _)| *id == session).max()?;
    folder::entries(&latest).filter(|run| was_launched(run)).max_by_key(|run| number(run))
}

fn owner(session_dir: &Path) -> Option<(SessionId, Timestamp)> {
    Session::owner_of_folder(session_dir.file_name()?.to_str()?)
}

/// Deletes the oldest recordings beyond the total cap, and the folders of sessions that have long
/// been gone. `keep` names the present runs, whose sessions' folders stay.
pub fn trim_recordings(terminals_dir: &Path, keep: &[PathBuf]) {
    trim(terminals_dir, keep, RECORDINGS_TOTAL_BYTES_MAX, SystemTime::now());
}

fn trim(terminals_dir: &Path, keep: &[PathBuf], bytes_max: u64, now: SystemTime) {
    let is_session = |path: &PathBuf| owner(path).is_some() && !path.is_symlink();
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

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    /// Ten bytes, each file a second younger than the one before.
    fn make(files: &[&str]) -> tempfile::TempDir {
        let terminals = tempfile::tempdir().unwrap();
        for (age, name) in (0..).zip(files.iter().rev()) {
            let path = terminals.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let file = folder::create(&path).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::now() - Duration::from_secs(age)).unwrap();
        }
        terminals
    }

    #[test]
    fn the_oldest_recordings_go_first_but_not_one_being_written() {
        let files = [
            "s1-b/1/0.recording",
            "s1-b/1/1.recording",
            "s2-b/1/0.recording",
            "s2-b/1/1.recording",
        ];
        let terminals = make(&files);
        let path = |name| terminals.path().join(name);
        trim(terminals.path(), &[path("s1-b/1")], 20, SystemTime::now());
        assert_eq!(files.map(|name| path(name).exists()), [false, true, false, true]);
    }

    #[test]
    fn only_the_folders_of_sessions_that_are_long_gone_are_deleted() {
        let files = ["s1-b/1/launched", "s1-b/2/launched", "s2-b/1/launched", "notes/1/launched"];
        let terminals = make(&files);
        let path = |name| terminals.path().join(name);
        trim_recordings(terminals.path(), &[]);
        assert_eq!(files.map(|name| path(name).exists()), [true; 4]);
        let later = SystemTime::now() + 2 * CLOSED_TERMINAL_AGE_MAX;
        trim(terminals.path(), &[path("s1-b/2")], u64::MAX, later);
        assert_eq!(files.map(|name| path(name).exists()), [true, true, false, true]);
    }

    #[test]
    fn the_last_terminal_is_the_highest_run_that_was_launched() {
        let terminals = make(&[
            "s1-b/10/launched",
            "s1-b/9/launched",
            "s1-b/11/lock",
            "s1-b/typed.json",
            "s1-a/12/launched",
        ]);
        let last = |session| last_terminal_of(terminals.path(), SessionId(session));
        assert_eq!((last(1), last(2)), (Some(terminals.path().join("s1-b/10")), None));
    }
}
