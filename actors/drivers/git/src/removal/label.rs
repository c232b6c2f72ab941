//! The note by which a removed worktree's folder leads back to its repository, without the log.
//!
//! It takes the place of the `.git` file, so git in that folder cannot mistake another worktree's
//! record for its own.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::checkout::{SHELF_PREFIX, Shelf};
use crate::files::write;
use crate::layout::branch_of;
use crate::plumbing::path;
use crate::{Checkout, Git, Result};

const LABEL: &[u8] = b"muster has closed this worktree of ";

/// A removed worktree, as its saved folder tells of it.
#[derive(Debug, PartialEq, Eq)]
pub struct Shelved {
    pub root: PathBuf,
    pub key: String,
    /// `None` on a detached HEAD.
    pub branch: Option<String>,
    pub is_reaped: bool,
}

impl Checkout<'_> {
    pub(super) fn label(&self, shelf: &Shelf) -> Result<()> {
        let link = shelf.files.join(".git");
        // On a full disk the link must go all the same.
        let _ = fs::remove_file(&link);
        write(&link, [LABEL, self.root.as_os_str().as_bytes(), b"\n"].concat())
    }
}

impl Git {
    /// `None` for any other folder, and where the repository no longer has its half.
    pub fn shelved(&self, folder: &Path) -> Option<Shelved> {
        let key = folder.file_name()?.to_str()?.strip_prefix(SHELF_PREFIX)?;
        let label = fs::read(folder.join(".git")).ok()?;
        let root = path(label.strip_prefix(LABEL)?.strip_suffix(b"\n")?);
        let checkout = Checkout { git: self, root: &root, path: folder, branch: None, key };
        let entry = Some(checkout.shelf().ok()?.entry).filter(|entry| entry.exists())?;
        let is_reaped = checkout.is_reaped().ok()?;
        Some(Shelved { root, key: key.to_owned(), branch: branch_of(self, &entry), is_reaped })
    }
}
