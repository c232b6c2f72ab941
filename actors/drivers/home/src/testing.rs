//! A throwaway home for this crate's tests.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use muster_events::Problem;
use tempfile::TempDir;

use crate::Home;

/// The user's home is `/home/user`, which nothing touches.
pub(crate) fn home() -> (TempDir, Home) {
    let dir = tempfile::tempdir().unwrap();
    let home = Home::under(dir.path().to_owned(), Some("/home/user".into()));
    (dir, home)
}

pub(crate) fn mode(path: &Path) -> u32 {
    path.metadata().unwrap().permissions().mode() & 0o777
}

/// The problem and its hint, with paths relative to `dir`.
pub(crate) fn shown(problem: &Problem, dir: &Path) -> String {
    let hint = problem.hint.as_ref().map(|hint| format!("  {hint}\n")).unwrap_or_default();
    format!("{problem}\n{hint}").replace(&format!("{}/", dir.display()), "")
}
