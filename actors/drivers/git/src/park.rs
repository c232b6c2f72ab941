//! Sets uncommitted work aside as a `wip:` commit on its own branch, and takes it back.
//!
//! Never `git stash`, whose stack all worktrees share. A private ref marks each parked commit, so
//! that a person's own `wip:` commit is never rewound, and holds what was staged.

use crate::layout::git_dir_of;
use crate::plumbing::Plumbing;
use crate::snapshot::{Snapshot, SpareIndex};
use crate::{Checkout, Error, Result};

impl Checkout<'_> {
    /// Returns the commit, or `None` if there is nothing to park. Safe to repeat.
    pub fn park(&self, label: &str) -> Result<Option<String>> {
        self.refuse_mid_operation()?;
        let (git, snapshot) = (self.git.plumbing(self.path), self.git.snapshot(self.path)?);
        let status = &snapshot.status;
        let branch = status.branch.as_ref().ok_or(Error::Detached)?;
        let head = status.head.as_ref().ok_or_else(|| Error::NoCommit { dir: self.path.into() })?;
        if let Some(nested) = status.nested.first() {
            return Err(Error::Nested(nested.clone()));
        }
        let commit = if git.tree_of(head)? != snapshot.tree {
            let commit = self.wip_commit(&snapshot, label)?;
            move_branch(git, branch, head, &commit, PARKED)?;
            commit
        } else if !status.staged.is_empty() && git.resolve(&mark_of(head))?.is_some() {
            // An earlier attempt got as far as the branch.
            head.clone()
        } else {
            return Ok(None);
        };
        git.text(&["read-tree", "--reset", &commit])?;
        Ok(Some(commit))
    }

    /// Rewinds the parked commit at the tip, once for each `attempt`. No file changes.
    pub fn unpark(&self, attempt: &str) -> Result<()> {
        self.refuse_mid_operation()?;
        let git = self.git.plumbing(self.path);
        let branch = self.git.current_branch(self.path)?.ok_or(Error::Detached)?;
        let (reference, reason) = (format!("refs/heads/{branch}"), format!("unpark: {attempt}"));
        let tip = git.resolve(&reference)?.ok_or(Error::NotParked)?;
        if git.reflog(&reference, "%gs")?.lines().next() == Some(&reason) {
            return Ok(());
        }
        let staged = git.resolve(&mark_of(&tip))?.ok_or(Error::NotParked)?;
        if is_pushed(git, &tip)? {
            return Err(Error::Pushed);
        }
        // What has been staged since is newer than what was staged then.
        if self.index_tree()? == git.tree_of(&tip)? {
            git.text(&["read-tree", "--reset", &staged])?;
        }
        move_branch(git, &branch, &tip, &format!("{tip}^"), &reason)?;
        git.text(&["update-ref", "-d", &mark_of(&tip)]).map(drop)
    }

    /// A marked commit of the snapshot, on no branch yet.
    pub(crate) fn wip_commit(&self, snapshot: &Snapshot, label: &str) -> Result<String> {
        let git = self.git.plumbing(self.path);
        let commit = self.git.commit_snapshot(self.path, snapshot, &format!("wip: {label}"))?;
        let staged = git.commit(&self.index_tree()?, &[&commit], "What was staged")?;
        git.text(&["update-ref", &mark_of(&commit), &staged])?;
        Ok(commit)
    }

    pub(crate) fn index_tree(&self) -> Result<String> {
        let index = SpareIndex::copy_of(&git_dir_of(self.path)?)?;
        let git = Plumbing { index: Some(&index.path), ..self.git.plumbing(self.path) };
        git.text(&["write-tree"]).map_err(|error| match error.git_said("unmerged") {
            true => Error::Conflicted,
            false => error,
        })
    }
}

/// It begins as git's own entries for a commit do, so that the branch counts as worked on.
pub(crate) const PARKED: &str = "commit (muster): park";

pub(crate) fn mark_of(commit: &str) -> String {
    format!("refs/muster/parked/{commit}")
}

pub(crate) fn is_pushed(git: Plumbing, commit: &str) -> Result<bool> {
    Ok(!git.text(&["for-each-ref", "--count=1", "--contains", commit, "refs/remotes"])?.is_empty())
}

/// Fails if the branch is no longer at `from`. An empty `from` makes the branch.
pub(crate) fn move_branch(
    git: Plumbing,
    branch: &str,
    from: &str,
    to: &str,
    why: &str,
) -> Result<()> {
    let reference = format!("refs/heads/{branch}");
    git.text(&["update-ref", "--create-reflog", "-m", why, &reference, to, from]).map(drop)
}
