//! Deletes from a shelved worktree what can be had again: unchanged files and build caches.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::checkout::Shelf;
use crate::files::write;
use crate::plumbing::{fields, joined, path};
use crate::{Git, Result};

/// Ignored folders that only tools write to.
const CACHES: [&str; 9] = [
    "node_modules",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".tox",
    ".gradle",
    ".next",
    ".turbo",
];
/// A folder with one of these in it says itself that it is a cache, or a Python environment.
const CACHE_MARKS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// Returns the ignored files and submodules that stay. `head` is the commit before parking.
pub(super) fn thin_out(shelf: &Shelf, git: &Git, head: &str) -> Result<Vec<PathBuf>> {
    // With the unchanged files went the rules for what is ignored.
    if shelf.manifest().exists() {
        return Ok(Vec::new());
    }
    let git = shelf.plumbing(git);
    git.refresh()?;
    let ignored = git.paths(&["ls-files", "-zoi", "--exclude-standard", "--directory"])?;
    let (caches, mut kept): (Vec<_>, Vec<_>) =
        ignored.into_iter().partition(|it| is_cache(&shelf.files.join(it)));

    // Changed files stay as they are, since filters and line endings would alter their bytes.
    let names = ["-z", "--name-only", "--no-renames", "--ignore-submodules"];
    let mut changed: HashSet<_> = HashSet::new();
    changed.extend(git.paths(&[&["diff-files"], &names[..]].concat())?);
    changed.extend(git.paths(&[&["diff-index", "--cached"], &names[..], &[head, "--"]].concat())?);
    let mut unchanged = Vec::new();
    for entry in fields(&git.feed(&["ls-files", "-z", "-v", "--stage"], &[])?) {
        let file = entry.splitn(2, |byte| *byte == b'\t').nth(1).map(path).unwrap_or_default();
        if entry.get(2..8) == Some(b"160000") {
            kept.push(file);
        // Any other tag means that git has been told not to look at the file.
        } else if entry.starts_with(b"H ") && !changed.contains(&file) {
            unchanged.push(file);
        }
    }
    write(&shelf.manifest(), joined(&unchanged))?;

    let mut folders = BTreeSet::new();
    for file in unchanged.iter().chain(&caches) {
        let whole = shelf.files.join(file);
        let _ =
            if caches.contains(file) { fs::remove_dir_all(whole) } else { fs::remove_file(whole) };
        folders.extend(file.ancestors().skip(1).filter(|it| !it.as_os_str().is_empty()));
    }
    for folder in folders.iter().rev() {
        let _ = fs::remove_dir(shelf.files.join(folder));
    }
    kept.retain(|it| shelf.files.join(it).symlink_metadata().is_ok());
    Ok(kept)
}

fn is_cache(folder: &Path) -> bool {
    // Without its last slash, which would make the system follow a link.
    let folder: PathBuf = folder.components().collect();
    folder.symlink_metadata().is_ok_and(|found| found.is_dir())
        && !folder.join(".git").exists()
        && (CACHES.iter().any(|name| folder.ends_with(name))
            || CACHE_MARKS.iter().any(|mark| folder.join(mark).is_file()))
}
