//! Clears up after holders: one that is stuck, the processes that one left, and old files.

use std::path::{Path, PathBuf};
use std::time::{Instant, SystemTime};

use muster_events::limits::CLOSED_TERMINAL_AGE_MAX;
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

/// What could be deleted of all sessions' terminals.
#[derive(Debug, Default)]
pub struct Expendable {
    /// The folders of sessions that have long been gone.
    pub folders: Vec<PathBuf>,
    /// The other sessions' pieces of recording that are not being written, oldest first.
    pub recordings: Vec<PathBuf>,
    /// The length of those, and of the pieces that are being written.
    pub recorded_bytes: u64,
}

/// `present` names the present runs, whose sessions' folders stay. If those are not known, every
/// session's folder does.
pub fn expendable(
    terminals_dir: &Path,
    present: Option<&[PathBuf]>,
    now: SystemTime,
) -> Expendable {
    let is_session = |path: &PathBuf| owner(path).is_some() && !path.is_symlink();
    let is_old = |path: &PathBuf| {
        let age = path.metadata().and_then(|it| it.modified()).map(|at| now.duration_since(at));
        matches!(age, Ok(Ok(age)) if age > CLOSED_TERMINAL_AGE_MAX)
    };
    let (mut found, mut finished) = (Expendable::default(), Vec::new());
    for session in folder::entries(terminals_dir).filter(is_session) {
        let runs: Vec<_> = folder::entries(&session).filter(|run| run.is_dir()).collect();
        let is_gone = present.is_some_and(|all| !all.iter().any(|it| it.starts_with(&session)));
        if is_gone && is_old(&session) && runs.iter().all(|run| is_old(run) && !is_alive(run)) {
            found.folders.push(session);
            continue;
        }
        for run in runs {
            // Listed first: a piece that begins later is then not taken for a finished one.
            let segments = recording::segments(&run);
            let is_running = || {
                !run.join(folder::EXIT).exists()
                    && (present.is_some_and(|all| all.contains(&run)) || is_alive(&run))
            };
            for segment in &segments {
                let Ok(metadata) = segment.metadata() else { continue };
                found.recorded_bytes += metadata.len();
                if !(segments.last() == Some(segment) && is_running()) {
                    finished.push((metadata.modified().ok(), segment.clone()));
                }
            }
        }
    }
    finished.sort();
    Expendable { recordings: finished.into_iter().map(|(_, path)| path).collect(), ..found }
}

#[cfg(test)]
mod tests {
    use std::fs;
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
        let found = expendable(terminals.path(), Some(&[path("s1-b/1")]), SystemTime::now());
        assert_eq!(found.recordings, [0, 2, 3].map(|index| path(files[index])));
        assert_eq!(found.recorded_bytes, 40);
    }

    #[test]
    fn only_the_folders_of_sessions_that_are_long_gone_are_deleted() {
        let files = ["s1-b/1/launched", "s1-b/2/launched", "s2-b/1/launched", "notes/1/launched"];
        let terminals = make(&files);
        let path = |name| terminals.path().join(name);
        let gone = |present, now| expendable(terminals.path(), present, now).folders;
        let (present, now) = ([path("s1-b/2")], SystemTime::now());
        let later = now + 2 * CLOSED_TERMINAL_AGE_MAX;
        assert!(gone(Some(&present[..]), now).is_empty() && gone(None, later).is_empty());
        assert_eq!(gone(Some(&present[..]), later), [path("s2-b")]);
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
