//! Brings a worktree back to its path: one that was removed, or one that has gone missing.
//!
//! It is made whole on its shelf and then moved into place, so every step can be repeated.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use super::{HEAD, WORK};
use crate::checkout::{MANIFEST, Shelf};
use crate::checkpoint::switch_files;
use crate::files::{remove, rename, write};
use crate::layout::{REFTABLE, branch_of, entry_of, has_reftable};
use crate::park::{is_pushed, mark_of, move_branch};
use crate::plumbing::{Plumbing, fields, joined, path};
use crate::snapshot::SpareIndex;
use crate::{Checkout, Error, Git, Result};

impl Checkout<'_> {
    /// Whether git and the folder know each other.
    pub fn is_whole(&self) -> Result<bool> {
        let shelf = self.shelf()?;
        Ok(self.live_entry(&shelf.common).is_some() && !shelf.files.exists())
    }

    /// A lost folder gets the files of `checkpoint`, unless a commit has been made since.
    pub fn rebuild(&self, checkpoint: Option<&str>, reached: impl Fn(&str)) -> Result<()> {
        if self.is_whole()? {
            return Ok(());
        }
        let shelf = self.shelf()?;
        let entry = Some(shelf.entry.clone()).filter(|it| it.exists());
        let entry = entry.or_else(|| entry_of(&shelf.common, self.path));
        let branch = match &entry {
            Some(entry) => branch_of(self.git, entry),
            None => self.branch.map(str::to_owned),
        };
        if let Some(branch) = &branch {
            match self.rival(&shelf.common, branch) {
                Some(moved) if entry.is_none() && moved != self.root && !shelf.files.exists() => {
                    return self.fetch_back(&moved);
                }
                Some(other) => {
                    return Err(Error::CheckedOut { branch: branch.clone(), path: other });
                }
                None => self.revive_branch(branch, checkpoint)?,
            }
        }

        let mut lost_files = None;
        if !shelf.files.exists() {
            fs::create_dir_all(&shelf.files).map_err(Error::file("create", &shelf.files))?;
            lost_files = checkpoint.map(str::to_owned);
            // Someone has deleted the shelf, so every file has to come from git.
            if shelf.manifest().exists() {
                write(&shelf.manifest(), shelf.plumbing(self.git).feed(&["ls-files", "-z"], &[])?)?;
                lost_files = Some(self.private_ref(WORK));
            }
        }
        match (entry, &branch) {
            (Some(entry), _) => rename(&entry, &shelf.entry)?,
            (None, Some(branch)) => make_entry(self.git, &shelf, branch)?,
            (None, None) => return Err(Error::Stray(self.path.into())),
        }
        self.fill(&shelf, branch.as_deref())?;
        if let Some(commit) = lost_files {
            lay_over(&shelf, shelf.plumbing(self.git), &commit)?;
        }
        reached("filled");
        self.put_back(&shelf)?;
        reached("returned");
        Ok(())
    }

    /// After `git worktree move`. Agents find their conversations by the old path.
    fn fetch_back(&self, moved: &Path) -> Result<()> {
        self.clear_path()?;
        let (from, to) = (moved.to_string_lossy(), self.path.to_string_lossy());
        self.git.plumbing(self.root).text(&["worktree", "move", "--", &from, &to]).map(drop)
    }

    fn fill(&self, shelf: &Shelf, branch: Option<&str>) -> Result<()> {
        let git = shelf.plumbing(self.git);
        let tip = git.text(&["rev-parse", "--verify", "HEAD"])?;
        let saved = (git.resolve(&self.private_ref(HEAD))?, git.resolve(&self.private_ref(WORK))?);
        let mut wanted = None;
        if let (Ok(manifest), (Some(head), Some(work))) = (fs::read(shelf.manifest()), saved) {
            let is_parked = tip == work && tip != head && !is_pushed(git, &tip)?;
            if let Some(branch) = branch.filter(|_| is_parked) {
                move_branch(git, branch, &work, &head, "unpark: resume")?;
            }
            if is_parked || tip == head {
                if work != head {
                    git.text(&["update-ref", "-d", &mark_of(&work)])?;
                }
                wanted = Some(fields(&manifest).map(path).collect());
            } else {
                follow_branch(shelf, git, &head, &work, &tip)?;
            }
        } else if !shelf.entry.join("index").exists() {
            git.text(&["read-tree", &tip])?;
        }
        let wanted = wanted.map_or_else(|| git.paths(&["ls-files", "-z", "--deleted"]), Ok)?;
        let absent = wanted.iter().filter(|it| shelf.files.join(it).symlink_metadata().is_err());
        git.feed(&["checkout-index", "--index", "-z", "--stdin"], &joined(absent)).map(drop)
    }

    /// The reverse of shelving, for a shelf that has been filled or never thinned out.
    pub(super) fn put_back(&self, shelf: &Shelf) -> Result<()> {
        if shelf.entry.exists() {
            let name =
                shelf.common.join("worktrees").join(self.path.file_name().unwrap_or_default());
            let entry = first_free(&name, "");
            let line =
                |start: &[u8], path: &Path| [start, path.as_os_str().as_bytes(), b"\n"].concat();
            write(&shelf.files.join(".git"), line(b"gitdir: ", &entry))?;
            write(&shelf.entry.join("gitdir"), line(b"", &self.path.join(".git")))?;
            rename(&shelf.entry, &entry)?;
        }
        self.clear_path()?;
        rename(&shelf.files, self.path)?;
        // Left there, it would pass a later loss of the folder off as a removal.
        let entry = self.live_entry(&shelf.common);
        entry.map_or(Ok(()), |entry| remove(&entry.join(MANIFEST), fs::remove_file))
    }

    /// Whatever has taken the path is moved aside, never removed.
    fn clear_path(&self) -> Result<()> {
        let _ = fs::remove_dir(self.path);
        match self.path.symlink_metadata() {
            Ok(_) => rename(self.path, &first_free(self.path, ".stray-")),
            Err(_) => Ok(()),
        }
    }
}

/// The branch has moved on while the worktree was away. Changed files that it does not hold stay,
/// and show as uncommitted.
fn follow_branch(shelf: &Shelf, git: Plumbing, head: &str, work: &str, tip: &str) -> Result<()> {
    if git.is_ancestor(work, tip)? {
        let index = SpareIndex::copy_of(&shelf.entry)?;
        let saved = Plumbing { index: Some(&index.path), ..git };
        saved.text(&["read-tree", work])?;
        saved.refresh()?;
        let edited = saved.paths(&["diff-files", "-z", "--name-only", "--ignore-submodules"])?;
        // A file that was taken out of git may still be there, ignored.
        let parked =
            git.paths(&["diff-tree", "-r", "-z", "--name-only", "--diff-filter=d", head, work])?;
        for file in parked.iter().filter(|it| !edited.contains(it)) {
            let _ = fs::remove_file(shelf.files.join(file));
        }
    }
    git.text(&["read-tree", "--reset", tip]).map(drop)
}

/// Gives a fresh checkout the uncommitted changes that `commit` recorded on the same HEAD.
fn lay_over(shelf: &Shelf, git: Plumbing, commit: &str) -> Result<()> {
    if git.resolve(&format!("{commit}^"))? != git.resolve("HEAD")? {
        return Ok(());
    }
    let index = SpareIndex::copy_of(&shelf.entry)?;
    let git = Plumbing { index: Some(&index.path), ..git };
    switch_files(git, &git.text(&["write-tree"])?, commit)
}

/// In place of a record that `git worktree prune` has dropped.
fn make_entry(git: &Git, shelf: &Shelf, branch: &str) -> Result<()> {
    let draft = shelf.entry.with_extension("draft");
    fs::create_dir_all(&draft).map_err(Error::file("create", &draft))?;
    write(&draft.join("commondir"), "../..\n")?;
    let reference = format!("refs/heads/{branch}");
    if has_reftable(&shelf.common) {
        // git wants this stand-in for a HEAD, and keeps the real one in the table.
        write(&draft.join("HEAD"), "ref: refs/heads/.invalid\n")?;
        fs::create_dir_all(draft.join(REFTABLE)).map_err(Error::file("create", &draft))?;
        let git = Plumbing { git_dir: Some(&draft), ..shelf.plumbing(git) };
        git.text(&["symbolic-ref", "HEAD", &reference])?;
    } else {
        write(&draft.join("HEAD"), format!("ref: {reference}\n"))?;
    }
    rename(&draft, &shelf.entry)
}

fn first_free(wanted: &Path, separator: &str) -> PathBuf {
    let (mut free, mut number) = (wanted.to_owned(), 0);
    while free.symlink_metadata().is_ok() {
        number += 1;
        free = wanted.to_owned();
        free.as_mut_os_string().push(format!("{separator}{number}"));
    }
    free
}
