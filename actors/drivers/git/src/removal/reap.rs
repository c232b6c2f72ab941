//! Deletes the branch of a removed worktree once it has landed, and at last what was saved of it.

use std::fs;

use super::WORK;
use crate::files::remove;
use crate::park::move_branch;
use crate::{Checkout, Error, MergedPull, Result, Standing};

/// The private ref that takes the branch's place.
const REAPED: &str = "reaped";

/// The tip of a branch that may be deleted.
#[derive(Debug, PartialEq, Eq)]
pub struct Landed(String);

impl Checkout<'_> {
    /// Its tip if all its work has landed, and otherwise why it must be kept. It may be live or
    /// removed. Who is using it is for the caller to find out.
    pub fn judge(
        &self,
        base: Option<&str>,
        merged: &[MergedPull],
    ) -> Result<Result<Landed, String>> {
        let keep = |reason: &str| Ok(Err(reason.to_owned()));
        let (git, shelf) = (self.git.plumbing(self.root), self.shelf()?);
        let Some(branch) = self.branch else { return keep("it has no branch") };
        if shelf.files.exists() {
            if let Ok(reason) = fs::read_to_string(shelf.loose_end()) {
                return keep(&reason);
            }
        } else if let Err(error) = self.removable_entry(&shelf) {
            return keep(&if self.path.exists() {
                error.to_string()
            } else {
                "its folder is gone".into()
            });
        } else {
            let status = self.git.status(self.path)?;
            if let Some(reason) = self.work_off_branch(&status)? {
                return keep(&reason);
            }
            if let Some(file) = status.paths().next() {
                return keep(&format!("it has uncommitted changes, such as {}", file.display()));
            }
        }
        if let Some(other) = self.rival(&shelf.common, branch) {
            return keep(&format!("its branch is checked out in {}", other.display()));
        }
        // Read first, so that a commit which comes during the test makes the deletion fail.
        let Some(tip) = git.resolve(&format!("refs/heads/{branch}"))? else {
            return keep("its branch is gone");
        };
        match self.git.standing(self.root, branch, base, merged)? {
            Standing::Landed => Ok(Ok(Landed(tip))),
            Standing::Empty => keep("it has no commit of its own"),
            Standing::Unmerged { .. } => {
                let commit =
                    git.text(&["log", "-1", "--no-show-signature", "--format=%h %s", &tip, "--"])?;
                keep(&format!("commit {commit} has not landed"))
            }
        }
    }

    /// For a removed worktree. Fails if the branch has moved since it was judged.
    pub fn delete_branch(&self, Landed(tip): Landed) -> Result<()> {
        let (git, branch) = (self.git.plumbing(self.root), self.branch.unwrap_or_default());
        let updates = format!(
            "update {} {tip}\ndelete refs/heads/{branch} {tip}\n",
            self.private_ref(REAPED)
        );
        git.feed(&["update-ref", "--stdin"], updates.as_bytes())?;
        // A new branch of the same name must not inherit its upstream. Most have no section.
        let _ =
            git.text(&["config", "--rename-section", &format!("branch.{branch}"), &self.section()]);
        Ok(())
    }

    pub fn is_reaped(&self) -> Result<bool> {
        Ok(self.git.plumbing(self.root).resolve(&self.private_ref(REAPED))?.is_some())
    }

    /// Makes the branch again if it is gone, from the latest that is known of it.
    pub(super) fn revive_branch(&self, branch: &str, checkpoint: Option<&str>) -> Result<()> {
        let git = self.git.plumbing(self.root);
        if git.resolve(&format!("refs/heads/{branch}"))?.is_none() {
            let known = [self.private_ref(REAPED), self.private_ref(WORK)].into_iter();
            let mut known = known.chain(checkpoint.map(|commit| format!("{commit}^")));
            let tip = known.find_map(|name| git.resolve(&name).ok().flatten());
            let tip = tip.ok_or_else(|| Error::BranchGone(branch.to_owned()))?;
            move_branch(git, branch, "", &tip, "commit (muster): bring the branch back")?;
            let _ = git.text(&[
                "config",
                "--rename-section",
                &self.section(),
                &format!("branch.{branch}"),
            ]);
        }
        git.text(&["update-ref", "-d", &self.private_ref(REAPED)]).map(drop)
    }

    /// Deletes all that is left of a reaped worktree, for good. Any other is left alone.
    pub fn discard(&self) -> Result<()> {
        if !self.is_reaped()? {
            return Ok(());
        }
        let (git, shelf) = (self.git.plumbing(self.root), self.shelf()?);
        remove(&shelf.files, fs::remove_dir_all)?;
        remove(&shelf.entry, fs::remove_dir_all)?;
        let remote = git.text(&["config", "--get", &format!("{}.remote", self.section())]);
        let _ = git.text(&["config", "--remove-section", &self.section()]);
        let _ = remote.and_then(|remote| self.git.drop_unused_remote(self.root, &remote));
        let deletions = ["for-each-ref", "--format=delete %(refname)", &self.private_ref("")];
        git.feed(&["update-ref", "--stdin"], &git.feed(&deletions, &[])?).map(drop)
    }

    fn section(&self) -> String {
        format!("muster-reaped.{}", self.key)
    }
}
