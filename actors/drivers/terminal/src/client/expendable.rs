//! Finds the old files of terminals that may be deleted. It deletes nothing.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use muster_events::limits::CLOSED_TERMINAL_AGE_MAX;
use muster_home::files::children;

use super::is_alive;
use crate::{folder, recording};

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
    let is_session = |path: &PathBuf| folder::owner(path).is_some() && !path.is_symlink();
    let is_old = |path: &PathBuf| {
        let age = path.metadata().and_then(|it| it.modified()).map(|at| now.duration_since(at));
        matches!(age, Ok(Ok(age)) if age > CLOSED_TERMINAL_AGE_MAX)
    };
    let (mut found, mut finished) = (Expendable::default(), Vec::new());
    for session in children(terminals_dir).into_iter().filter(is_session) {
        let runs = folder::runs_in(&session);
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
}
