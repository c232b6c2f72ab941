//! Makes a worktree on a new branch: all of it or none of it, however often it is interrupted.
//!
//! Only what an attempt's [`Claim`] shows to be its own is ever removed. Other worktrees' entries
//! are left alone, stale or not.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use muster_events::Problem;

use crate::claim::Claim;
use crate::files::{parent, remove};
use crate::layout::{entry_of, folder_of, real_path};
use crate::turns::{retrying, with_lock};
use crate::{Error, Git, Result};

#[derive(Clone, Copy, Debug)]
pub struct NewWorktree<'a> {
    /// Any checkout of the repository, or the bare repository.
    pub root: &'a Path,
    /// Must not exist yet. Its parents are created.
    pub path: &'a Path,
    /// Must not exist yet.
    pub branch: &'a str,
    /// A commit id, from [`Git::resolve_base`].
    pub base: &'a str,
    /// A file to lock, the same on every call for this `path`. It is created if missing. Calls
    /// that share one take turns.
    pub lock: &'a Path,
}

impl Git {
    /// Safe to repeat after a crash: it waits for a git that is still at work, accepts a whole
    /// checkout, and makes a partial one anew. A failure leaves nothing behind.
    pub fn add_worktree(&self, new: &NewWorktree) -> Result<()> {
        if new.branch.starts_with('-') || new.branch == "HEAD" {
            return Err(Error::BadBranch(new.branch.to_owned()));
        }
        let common = self.common_dir(new.root)?;
        let path = real_path(new.path).map_err(Error::file("create", new.path))?;
        with_lock(new.lock, new.path, |lock| {
            let new_parents: Vec<_> =
                path.ancestors().skip(1).take_while(|dir| !dir.exists()).collect();
            let job = Job { git: self, new, common, path: &path, lock };
            let outcome = retrying(is_collision, || job.attempt());
            if outcome.is_err() {
                // This stops at a folder that another worktree has moved into.
                let _ = new_parents.iter().try_for_each(fs::remove_dir);
            }
            outcome
        })
    }
}

struct Job<'a> {
    git: &'a Git,
    new: &'a NewWorktree<'a>,
    /// The git folder that all worktrees share.
    common: PathBuf,
    /// The worktree's folder, spelled as git records it.
    path: &'a Path,
    lock: &'a File,
}

impl Job<'_> {
    fn attempt(&self) -> Result<()> {
        let branch = self.new.branch;
        if let Some(claim) = Claim::find(self.path, &self.common, branch)? {
            // git keeps an entry locked until its checkout is done.
            if self.checked_out_entry().is_some_and(|entry| !entry.join("locked").exists()) {
                return claim.release();
            }
            self.clear_killed_git()?;
            self.undo(claim)?;
        }
        if self.path.symlink_metadata().is_ok() {
            let is_done = self.checked_out_entry().is_some()
                && self.git.current_branch(self.path)?.is_some_and(|found| found == branch);
            return if is_done { Ok(()) } else { Err(Error::FolderExists(self.path.to_owned())) };
        }
        if self.entry().is_some() {
            return Err(Error::StillRegistered(self.path.to_owned()));
        }
        let claim = fs::create_dir_all(parent(self.path))
            .and_then(|()| Claim::write(self.path, &self.common, branch))
            .map_err(Error::file("create", self.path))?;
        let Err(error) = self.make(&claim) else { return claim.release() };
        Err(match self.undo(claim) {
            Ok(()) => error,
            Err(cleanup) => Error::LeftBehind {
                path: self.path.to_owned(),
                cleanup: Problem::from(cleanup).to_string(),
                source: Box::new(error),
            },
        })
    }

    /// The branch is made apart from the worktree, so that its reflog can carry the claim's mark.
    fn make(&self, claim: &Claim) -> Result<()> {
        let NewWorktree { branch, base, .. } = *self.new;
        let (reference, must_not_exist) = (self.reference(), "");
        let create = ["update-ref", "--create-reflog", "-m", &claim.mark, "--", &reference, base];
        self.change(&[&create[..], &[must_not_exist]].concat())
            .map_err(|error| self.branch_in_the_way().unwrap_or(error))?;
        let add = ["worktree", "add", "--quiet", "--"].map(OsStr::new);
        self.change(&[&add[..], &[self.path.as_os_str(), OsStr::new(branch)]].concat())
    }

    /// Branches are paths, so `a` and `a/b` exclude each other.
    fn branch_in_the_way(&self) -> Option<Error> {
        let wanted = Path::new(self.new.branch);
        let mut branches = self.git.branches(self.new.root).ok()?.into_iter();
        let existing = branches
            .find(|name| wanted.starts_with(name) || Path::new(name).starts_with(wanted))?;
        Some(Error::BranchExists { existing })
    }

    /// In an order that can itself be interrupted and repeated.
    fn undo(&self, claim: Claim) -> Result<()> {
        if let Some(entry) = self.entry() {
            remove(&entry.join("index"), fs::remove_file)?;
            remove(self.path, fs::remove_dir_all)?;
            remove(&entry, fs::remove_dir_all)?;
        } else {
            // git registers a folder before it fills it, so any files here are someone else's.
            let _ = fs::remove_dir(self.path);
        }
        if let Some(commit) = self.own_branch_tip(&claim)? {
            self.change(&["update-ref", "-d", &self.reference(), &commit])?;
        }
        claim.release()
    }

    /// The branch's commit, if this claim made the branch and nothing has moved it since.
    fn own_branch_tip(&self, claim: &Claim) -> Result<Option<String>> {
        let (git, reference) = (self.git.plumbing(self.new.root), self.reference());
        let Some(tip) = git.resolve(&reference)? else { return Ok(None) };
        let creation = format!("{tip} {}", claim.mark);
        let reflog = git.reflog(&reference, "%H %gs")?;
        Ok((reflog.lines().last() == Some(&creation)).then_some(tip))
    }

    /// A killed git leaves its lock on the branch, or an entry that does not yet name its folder.
    fn clear_killed_git(&self) -> Result<()> {
        remove(&self.common.join(format!("{}.lock", self.reference())), fs::remove_file)?;
        let entry = self.common.join("worktrees").join(self.path.file_name().unwrap_or_default());
        if folder_of(&entry).is_none() && !entry.join("HEAD").exists() {
            remove(&entry, fs::remove_dir_all)?;
        }
        Ok(())
    }

    fn entry(&self) -> Option<PathBuf> {
        entry_of(&self.common, self.path)
    }

    /// The index is written after the last file.
    fn checked_out_entry(&self) -> Option<PathBuf> {
        self.entry().filter(|entry| entry.join("index").exists() && self.path.join(".git").exists())
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.new.branch)
    }

    fn change(&self, args: &[impl AsRef<OsStr>]) -> Result<()> {
        self.git.change(self.new.root, args, self.lock, parent(self.path))
    }
}

fn is_collision(error: &Error) -> bool {
    // A neighbour that failed takes away the parent folder that it made.
    matches!(error, Error::File { source, .. } if source.kind() == ErrorKind::NotFound)
        || error.git_said("/commondir")
        || error.met_a_lock()
}

#[cfg(test)]
mod tests;
