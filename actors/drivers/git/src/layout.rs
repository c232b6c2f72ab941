//! What git keeps on disk about a repository's checkouts, read from its files.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use crate::{Error, Git, Result};

/// In a git folder or a worktree's entry, holds the refs of a repository with reftables.
pub(crate) const REFTABLE: &str = "reftable";

/// Read directly, since git would look for a repository further up if this one were gone.
pub(crate) fn git_dir_of(checkout: &Path) -> Result<PathBuf> {
    let link = checkout.join(".git");
    if link.is_dir() {
        return Ok(link);
    }
    let text = fs::read(&link).map_err(Error::file("read", &link))?;
    let target = text.trim_ascii_end().strip_prefix(b"gitdir: ").unwrap_or_default();
    Ok(checkout.join(OsStr::from_bytes(target)))
}

/// Whether the folder is a checkout whose git folder is still there. This starts no git.
pub fn is_linked(checkout: &Path) -> bool {
    git_dir_of(checkout).is_ok_and(|git_dir| git_dir.join("HEAD").exists())
}

/// The folder that changes when a fetch brings something new. This starts no git.
pub fn remote_refs_of(root: &Path) -> PathBuf {
    let git_dir = git_dir_of(root).unwrap_or_else(|_| root.to_owned());
    git_dir.join(if has_reftable(&git_dir) { REFTABLE } else { "refs/remotes" })
}

/// If so, HEAD and the other refs have no files of their own, and only git can read them.
pub(crate) fn has_reftable(git_dir: &Path) -> bool {
    git_dir.join(REFTABLE).exists()
}

/// `None` on a detached HEAD. This starts a git only for a reftable.
pub(crate) fn branch_of(git: &Git, git_dir: &Path) -> Option<String> {
    let head = if has_reftable(git_dir) {
        git.ask_text(git_dir, &["--git-dir=.", "symbolic-ref", "--quiet", "HEAD"]).ok()??
    } else {
        fs::read_to_string(git_dir.join("HEAD")).ok()?.strip_prefix("ref: ")?.to_owned()
    };
    head.trim_end().strip_prefix("refs/heads/").map(str::to_owned)
}

/// git's record of the worktree at `path`. It is read directly, since `git worktree list` fails on
/// a half-written one.
pub(crate) fn entry_of(common: &Path, path: &Path) -> Option<PathBuf> {
    let entries = fs::read_dir(common.join("worktrees")).ok()?;
    let mut entries = entries.filter_map(|entry| Some(entry.ok()?.path()));
    entries.find(|entry| folder_of(entry).is_some_and(|folder| folder == path))
}

/// The folder that an entry in `.git/worktrees` stands for.
pub(crate) fn folder_of(entry: &Path) -> Option<PathBuf> {
    let recorded = fs::read(entry.join("gitdir")).ok()?;
    let folder = recorded.trim_ascii_end().strip_suffix(b"/.git")?;
    real_path(&entry.join(OsStr::from_bytes(folder))).ok()
}

/// `path` without symbolic links or dots, though its last parts need not exist.
pub(crate) fn real_path(path: &Path) -> io::Result<PathBuf> {
    let mut real = PathBuf::new();
    for component in std::path::absolute(path)?.components() {
        match component {
            Component::ParentDir => drop(real.pop()),
            _ => real.push(component),
        }
        if real.is_symlink() {
            real = real.canonicalize()?;
        }
    }
    Ok(real)
}
