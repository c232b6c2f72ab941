//! The folder of one run of one session, `<terminals>/<session>/<run>`, and the files in it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use muster_events::{Session, SessionId, Timestamp};
use muster_home::files::children;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::protocol::{Capture, Exited};
use crate::tree::Identity;

/// Held by the holder for as long as it lives.
pub const LOCK: &str = "lock";
pub const SOCKET: &str = "socket";
/// Written after the socket is bound and before the child starts. No child ever starts beside it.
pub const LAUNCHED: &str = "launched";
/// A [`Start`].
pub const START: &str = "start.json";
/// An [`Exited`], written after the capture.
pub const EXIT: &str = "exit.json";
/// The last [`Capture`].
pub const CAPTURE: &str = "capture.json";
/// Present where recording is off, so that this is not taken for one that has expired.
pub const UNRECORDED: &str = "unrecorded";
/// What was typed. It lies in the session's folder, so that it outlasts a run.
const TYPED: &str = "typed.json";

/// How the start of the child went.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Running { child: Identity, holder_pid: u32 },
    Failed { reason: String },
}

/// The folder of the session's latest run, also once the session has closed.
pub fn last_terminal_of(terminals_dir: &Path, session: SessionId) -> Option<PathBuf> {
    // An earlier log may have had a session of the same number.
    let folders = children(terminals_dir).into_iter().filter_map(|it| Some((owner(&it)?, it)));
    let (_, latest) = folders.filter(|((id, _), _)| *id == session).max()?;
    runs_in(&latest).into_iter().filter(|run| was_launched(run)).max_by_key(|run| run_number(run))
}

/// The id and creation time of the session whose folder this is.
pub fn owner(session_dir: &Path) -> Option<(SessionId, Timestamp)> {
    Session::owner_of_folder(session_dir.file_name()?.to_str()?)
}

pub fn runs_in(session_dir: &Path) -> Vec<PathBuf> {
    children(session_dir).into_iter().filter(|run| run.is_dir()).collect()
}

pub fn run_number(dir: &Path) -> Option<u32> {
    dir.file_name()?.to_str()?.parse().ok()
}

/// Whether a child may have started in `dir`.
pub fn was_launched(dir: &Path) -> bool {
    dir.join(LAUNCHED).exists()
}

/// How the child ended, if its holder saw that.
pub fn final_exit(dir: &Path) -> Option<Exited> {
    load(&dir.join(EXIT))
}

/// What the child left on its terminal. This is kept even where nothing was recorded.
pub fn final_capture(dir: &Path) -> Option<Capture> {
    load(&dir.join(CAPTURE))
}

pub fn typed_path(dir: &Path) -> PathBuf {
    dir.with_file_name(TYPED)
}

/// `None` for a file that is missing or damaged.
pub fn load<T: DeserializeOwned>(path: &Path) -> Option<T> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Replaces the file whole. It does not wait for the disk, since keystrokes would wait with it.
pub fn save(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let draft = path.with_extension(format!("{}.new", std::process::id()));
    let saved = create(&draft)
        .and_then(|mut file| file.write_all(&serde_json::to_vec(value)?))
        .and_then(|()| fs::rename(&draft, path));
    if saved.is_err() {
        let _ = fs::remove_file(&draft);
    }
    saved
}

pub fn create(path: &Path) -> io::Result<File> {
    File::options().write(true).create(true).truncate(true).mode(0o600).open(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_terminal_is_the_highest_run_that_was_launched() {
        let terminals = tempfile::tempdir().unwrap();
        let files = [
            "s1-b/10/launched",
            "s1-b/9/launched",
            "s1-b/11/lock",
            "s1-b/typed.json",
            "s1-a/12/launched",
        ];
        for path in files.map(|name| terminals.path().join(name)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            create(&path).unwrap();
        }
        let last = |session| last_terminal_of(terminals.path(), SessionId(session));
        assert_eq!((last(1), last(2)), (Some(terminals.path().join("s1-b/10")), None));
    }
}
