//! A workspace's checkout, and the places where muster keeps what it saves of it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::layout::{branch_of, entry_of, folder_of, git_dir_of, has_reftable};
use crate::plumbing::Plumbing;
use crate::{Error, Git, Result};

/// In the git folder, holds the shelved entries.
pub(crate) const SHELVES: &str = "muster-saved";
/// In a shelved entry, lists the files that were deleted because the index holds them.
pub(crate) const MANIFEST: &str = "muster-deleted";
/// In a shelved entry, says what work the worktree holds that its branch does not.
pub(crate) const LOOSE_END: &str = "muster-loose";
/// With the key after it, the name of a removed worktree's folder.
pub const SHELF_PREFIX: &str = ".saved-";
/// The files and refs by which git remembers an operation, and the command that it belongs to.
const OPERATIONS: [(&str, &str); 7] = [
    ("rebase-merge", "rebase"),
    ("rebase-apply", "rebase"),
    ("MERGE_HEAD", "merge"),
    ("CHERRY_PICK_HEAD", "cherry-pick"),
    ("REVERT_HEAD", "revert"),
    ("sequencer", "cherry-pick"),
    ("BISECT_LOG", "bisect"),
];

#[derive(Clone, Copy)]
pub struct Checkout<'a> {
    pub git: &'a Git,
    /// The main checkout, or the bare repository.
    pub root: &'a Path,
    pub path: &'a Path,
    /// The branch that it was made on. It may be on another by now.
    pub branch: Option<&'a str>,
    /// Names its private refs and saved files. No other checkout ever has the same.
    pub key: &'a str,
}

/// Where a removed worktree waits.
pub(crate) struct Shelf {
    /// The git folder that all worktrees share.
    pub(crate) common: PathBuf,
    /// git's record of the worktree: its HEAD, index, reflog and submodules.
    pub(crate) entry: PathBuf,
    /// Those of its files that git could not give back exactly.
    pub(crate) files: PathBuf,
}

impl Shelf {
    pub(crate) fn manifest(&self) -> PathBuf {
        self.entry.join(MANIFEST)
    }

    pub(crate) fn loose_end(&self) -> PathBuf {
        self.entry.join(LOOSE_END)
    }

    pub(crate) fn plumbing<'a>(&'a self, git: &'a Git) -> Plumbing<'a> {
        Plumbing { git_dir: Some(&self.entry), ..git.plumbing(&self.files) }
    }
}

impl Checkout<'_> {
    /// Where its files are while it is removed.
    pub fn saved_folder(&self) -> Result<PathBuf> {
        Ok(self.shelf()?.files)
    }

    pub(crate) fn shelf(&self) -> Result<Shelf> {
        let common = self.git.common_dir(self.root)?;
        // As deep as `worktrees/NAME`, so that the entry's way back to `common` still holds.
        let entry = common.join(SHELVES).join(self.key);
        // Next to the checkout a rename always works, but the main checkout must gain no file.
        let files = match self.path.starts_with(self.root) {
            true => common.join(SHELVES).join(format!("{}.files", self.key)),
            false => self.path.with_file_name(format!("{SHELF_PREFIX}{}", self.key)),
        };
        Ok(Shelf { common, entry, files })
    }

    pub(crate) fn private_ref(&self, name: &str) -> String {
        format!("refs/muster/{}/{name}", self.key)
    }

    /// git's record of it, if git and the folder know each other. A main checkout has none.
    pub(crate) fn live_entry(&self, common: &Path) -> Option<PathBuf> {
        let linked = git_dir_of(self.path).ok()?.canonicalize().ok()?;
        entry_of(common, self.path).filter(|entry| *entry == linked)
    }

    /// The other checkout that has `branch`.
    pub(crate) fn rival(&self, common: &Path, branch: &str) -> Option<PathBuf> {
        let is_on_it =
            |git_dir: &Path| branch_of(self.git, git_dir).is_some_and(|found| found == branch);
        if self.root != common && is_on_it(common) {
            return Some(self.root.to_owned());
        }
        let entries = fs::read_dir(common.join("worktrees")).ok()?.flatten();
        let entries = entries.map(|entry| entry.path()).filter(|entry| is_on_it(entry));
        entries.filter_map(|entry| folder_of(&entry)).find(|folder| folder != self.path)
    }

    pub(crate) fn refuse_mid_operation(&self) -> Result<()> {
        let git_dir = git_dir_of(self.path)?;
        let git = self.git.plumbing(self.path);
        for (name, operation) in OPERATIONS {
            let is_in_table = name.ends_with("_HEAD") && has_reftable(&git_dir);
            if git_dir.join(name).exists() || (is_in_table && git.resolve(name)?.is_some()) {
                return Err(Error::InProgress(operation));
            }
        }
        Ok(())
    }
}
