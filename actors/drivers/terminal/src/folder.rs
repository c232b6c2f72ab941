//! The files of one run of one session, in `<terminals>/<session>/<run>`.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::tree::Identity;

/// Held by the holder for as long as it lives.
pub const LOCK: &str = "lock";
pub const SOCKET: &str = "socket";
/// Written after the socket is bound and before the child starts. No child ever starts beside it.
pub const LAUNCHED: &str = "launched";
/// A [`Start`].
pub const START: &str = "start.json";
/// An [`Exited`](crate::protocol::Exited), written after the capture.
pub const EXIT: &str = "exit.json";
/// The last [`Capture`](crate::protocol::Capture).
pub const CAPTURE: &str = "capture.json";
/// Present where recording is off, so that this is not taken for one that has expired.
pub const UNRECORDED: &str = "unrecorded";
/// What was typed. It lies in the session's folder, so that it outlasts a run.
pub const TYPED: &str = "typed.json";

/// How the start of the child went.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Start {
    Running { child: Identity, holder_pid: u32 },
    Failed { reason: String },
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

/// Nothing, where the folder cannot be read.
pub fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
