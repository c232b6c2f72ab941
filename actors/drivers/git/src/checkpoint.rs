//! Checkpoints: a checkout's files under numbered private refs, and the way back to them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use muster_events::limits::CHECKPOINTS_MAX;
use muster_events::{Checkpoint, Revision};

use crate::layout::git_dir_of;
use crate::plumbing::{Plumbing, joined};
use crate::snapshot::Snapshot;
use crate::{Checkout, Error, Git, Result};

impl Checkout<'_> {
    /// The checkpoint after `latest`, or `None` if no file has changed since. The first is
    /// compared with `base`, or else with HEAD.
    pub fn checkpoint(
        &self,
        latest: Option<&Checkpoint>,
        base: Option<&str>,
    ) -> Result<Option<Checkpoint>> {
        let (git, snapshot) = (self.git.plumbing(self.path), self.git.snapshot(self.path)?);
        let start = base.or(snapshot.status.head.as_deref());
        let (number, previous, tree) = match latest {
            Some(latest) => (latest.number + 1, Some(&*latest.commit), latest.tree.clone()),
            None => (1, start, start.map_or_else(|| git.empty_tree(), |it| git.tree_of(it))?),
        };
        if tree == snapshot.tree {
            return Ok(None);
        }
        let commit =
            self.git.commit_snapshot(self.path, &snapshot, &format!("Checkpoint {number}"))?;
        let name = |number| self.ref_of(Revision::Checkpoint(number));
        let mut updates = format!("update {} {commit}\n", name(number));
        // One more than is listed stays, for the oldest to be compared with.
        if let Some(oldest) = number.checked_sub(CHECKPOINTS_MAX + 1) {
            updates += &format!("delete {}\n", name(oldest));
        }
        git.feed(&["update-ref", "--stdin"], updates.as_bytes())?;
        let previous = previous.map(str::to_owned);
        Ok(Some(Checkpoint { number, commit, tree: snapshot.tree, previous }))
    }

    /// Makes the files those of `wanted`, and keeps the present ones as `kept` unless an earlier
    /// attempt has. The index, HEAD, the branch and ignored files stay as they are.
    pub fn restore(&self, wanted: Revision, kept: Revision) -> Result<()> {
        self.refuse_mid_operation()?;
        let (mut snapshot, index) = self.git.snapshot_with_index(self.path)?;
        let git = Plumbing { index: Some(&index.path), ..self.git.plumbing(self.path) };
        let wanted = git.resolve(&self.ref_of(wanted))?.ok_or(Error::NoCheckpoint)?;
        let spared = self.ignored_by(&wanted, &snapshot, git)?;
        if !spared.is_empty() {
            git.feed(&["update-index", "--force-remove", "-z", "--stdin"], &joined(&spared))?;
            snapshot.tree = git.text(&["write-tree"])?;
        }
        // git overwrites an ignored file without a word, and no snapshot has those.
        let added = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=A"];
        let added = git.paths(&[&added[..], &[&snapshot.tree, &wanted]].concat())?;
        let ignored = git.paths(&["ls-files", "-zoi", "--exclude-standard", "--directory"])?;
        let is_folder =
            |it: &Path| self.path.join(it).symlink_metadata().ok().map(|it| it.is_dir());
        let is_in_the_way = |file: &&PathBuf| match is_folder(file) {
            Some(is_folder) => !is_folder || ignored.iter().any(|other| other.starts_with(file)),
            None => (file.ancestors().skip(1))
                .any(|up| is_folder(up) == Some(false) && ignored.iter().any(|other| other == up)),
        };
        if let Some(file) = added.iter().find(is_in_the_way) {
            return Err(Error::InTheWay(file.clone()));
        }
        if git.resolve(&self.ref_of(kept))?.is_none() {
            let commit = self.git.commit_snapshot(self.path, &snapshot, "Before a restore")?;
            git.text(&["update-ref", &self.ref_of(kept), &commit])?;
        }
        switch_files(git, &snapshot.tree, &wanted)
    }

    /// The untracked files that `commit` lacks and that its own rules ignore. It says nothing of
    /// them, so they are not deleted on the way to it. `git` has the snapshot's index.
    fn ignored_by(&self, commit: &str, snapshot: &Snapshot, git: Plumbing) -> Result<Vec<PathBuf>> {
        let its_files = git.paths(&["ls-tree", "-r", "-z", "--name-only", commit])?;
        let rules = joined(its_files.iter().filter(|file| file.ends_with(".gitignore")));
        // git reads rules only from a working folder, so they get one of their own.
        let scratch =
            tempfile::tempdir().map_err(Error::file("write in", &std::env::temp_dir()))?;
        let (folder, index) = (scratch.path().join("rules"), scratch.path().join("index"));
        std::fs::create_dir(&folder).map_err(Error::file("create", &folder))?;
        let git_dir = git_dir_of(self.path)?;
        let by_its_rules = Plumbing { dir: &folder, git_dir: Some(&git_dir), ..git };
        let writer = Plumbing { index: Some(&index), ..by_its_rules };
        writer.text(&["-c", "core.splitIndex=false", "read-tree", commit])?;
        writer.feed(&["checkout-index", "-z", "--stdin"], &rules)?;
        let mut ignored = by_its_rules.paths(&["ls-files", "-zci", "--exclude-standard"])?;
        let untracked: HashSet<_> = snapshot.status.untracked.iter().collect();
        let its_files: HashSet<_> = its_files.iter().collect();
        ignored.retain(|file| untracked.contains(file) && !its_files.contains(file));
        Ok(ignored)
    }

    fn ref_of(&self, revision: Revision) -> String {
        self.private_ref(&match revision {
            Revision::Checkpoint(number) => format!("checkpoints/{number}"),
            Revision::BeforeRestore(record) => format!("before-restore/{record}"),
        })
    }
}

/// Refuses, and changes nothing, if a file that differs between the two has been edited.
pub(crate) fn switch_files(git: Plumbing, from: &str, to: &str) -> Result<()> {
    git.refresh()?;
    git.text(&["read-tree", "-m", "-u", "--no-recurse-submodules", from, to]).map(drop)
}

impl Git {
    /// What a checkpoint changed: a summary of the files, then the patch.
    pub fn changes_of(&self, root: &Path, checkpoint: &Checkpoint) -> Result<String> {
        let git = self.plumbing(root);
        let previous = checkpoint.previous.clone().map_or_else(|| git.empty_tree(), Ok)?;
        let form = ["-c", "core.quotePath=false", "diff-tree", "--patch-with-stat", "-M"];
        let compared = ["--end-of-options", &previous, &checkpoint.commit, "--"];
        let patch = git.feed(&[&form[..], &compared].concat(), &[])?;
        Ok(String::from_utf8_lossy(&patch).into_owned())
    }
}
