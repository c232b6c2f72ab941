//! Lets a test crash the daemon or the TUI, or panic one actor, at an exact step.
//!
//! With `MUSTER_FAULTS=DIR`, a file `DIR/<point>` fires once when that point is reached. If it
//! holds `panic` the code there panics; otherwise its process is killed.

use std::path::PathBuf;
use std::sync::LazyLock;

use rustix::process::{Signal, getpid, kill_process};

static FOLDER: LazyLock<Option<PathBuf>> =
    LazyLock::new(|| std::env::var_os("MUSTER_FAULTS").map(PathBuf::from));

pub fn reach(point: &str) {
    let Some(file) = FOLDER.as_ref().map(|folder| folder.join(point)) else { return };
    let Ok(fault) = std::fs::read_to_string(&file) else { return };
    if std::fs::remove_file(&file).is_ok() {
        assert!(fault.trim() != "panic", "injected panic at {point}");
        let _ = kill_process(getpid(), Signal::KILL);
    }
}
