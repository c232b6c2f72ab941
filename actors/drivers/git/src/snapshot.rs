//! Records a checkout's files in git without touching its index, its HEAD or any branch.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use muster_events::limits::SNAPSHOT_FILE_BYTES_MAX;
use tempfile::TempDir;

use crate::layout::git_dir_of;
use crate::plumbing::{Plumbing, joined};
use crate::status::Status;
use crate::{Error, Git, Result};

/// Tracked and untracked files as they are on disk. Ignored files and nested repositories are not
/// in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Snapshot {
    pub(crate) tree: String,
    pub(crate) status: Status,
}

impl Git {
    /// Takes no lock in the repository. `checkout` is the top of a checkout.
    pub(crate) fn snapshot(&self, checkout: &Path) -> Result<Snapshot> {
        Ok(self.snapshot_with_index(checkout)?.0)
    }

    /// A commit of the snapshot on top of its HEAD. No ref holds it.
    pub(crate) fn commit_snapshot(
        &self,
        dir: &Path,
        snapshot: &Snapshot,
        message: &str,
    ) -> Result<String> {
        let parent = snapshot.status.head.as_deref();
        self.plumbing(dir).commit(&snapshot.tree, parent.as_slice(), message)
    }

    /// The index that comes with it matches the snapshot.
    pub(crate) fn snapshot_with_index(&self, checkout: &Path) -> Result<(Snapshot, SpareIndex)> {
        // Copied first: a file that is staged in between would otherwise be in neither.
        let mut index = SpareIndex::copy_of(&git_dir_of(checkout)?)?;
        let mut status = self.status(checkout)?;
        if index.is_stale() {
            index = SpareIndex::copy_of(&git_dir_of(checkout)?)?;
            status = self.status(checkout)?;
        }
        let git = Plumbing { index: Some(&index.path), ..self.plumbing(checkout) };
        let new = status.untracked.iter().filter(|file| can_be_stored(&checkout.join(file)));
        let changed = joined(status.edited.iter().chain(&status.unmerged).chain(new));
        if !changed.is_empty() {
            let update = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
            git.feed(&[&SpareIndex::SETTINGS[..], &update].concat(), &changed)?;
        }
        let tree = match &status.head {
            Some(head) if status.is_clean() => git.tree_of(head)?,
            _ => git.text(&[&SpareIndex::SETTINGS[..], &["write-tree"]].concat())?,
        };
        Ok((Snapshot { tree, status }, index))
    }
}

pub(crate) fn can_be_stored(file: &Path) -> bool {
    file.symlink_metadata().is_ok_and(|found| {
        found.is_symlink()
            || (found.is_file()
                && found.len() <= SNAPSHOT_FILE_BYTES_MAX
                && File::open(file).is_ok())
    })
}

/// A copy of a checkout's index, which git may lock and change without anyone noticing.
pub(crate) struct SpareIndex {
    pub(crate) path: PathBuf,
    original: PathBuf,
    copied: Option<std::time::SystemTime>,
    _folder: TempDir,
}

impl SpareIndex {
    /// Hashing the whole index is most of the cost of writing it.
    const SETTINGS: [&str; 4] = ["-c", "index.skipHash=true", "-c", "core.splitIndex=false"];

    pub(crate) fn copy_of(git_dir: &Path) -> Result<Self> {
        let original = git_dir.join("index");
        let copy = || -> io::Result<Self> {
            let folder = tempfile::tempdir()?;
            let path = folder.path().join("index");
            let copied = match File::open(&original) {
                Err(error) if error.kind() == ErrorKind::NotFound => None,
                opened => {
                    let (mut from, mut to) = (opened?, File::create(&path)?);
                    io::copy(&mut from, &mut to)?;
                    // git rereads the files that are as new as the index, so its time matters.
                    let modified = from.metadata()?.modified()?;
                    to.set_modified(modified)?;
                    Some(modified)
                }
            };
            Ok(Self { path, original: original.clone(), copied, _folder: folder })
        };
        copy().map_err(Error::file("copy", &original))
    }

    fn is_stale(&self) -> bool {
        self.original.metadata().and_then(|found| found.modified()).ok() != self.copied
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_snapshot_has_the_files_as_they_are_and_changes_nothing() {
        let sandbox = Sandbox::new();
        let root = sandbox.repository("api");
        sandbox.commit(&root, ".gitignore", ".env\n");
        sandbox.commit(&root, "gone", "soon\n");
        sandbox.run(&root, &["config", "status.showUntrackedFiles", "no"]);
        sandbox.script(&root.join(".git/hooks/post-index-change"), "touch hook-ran");
        fs::write(root.join("file.txt"), "staged\n").unwrap();
        sandbox.run(&root, &["-c", "core.hooksPath=/dev/null", "add", "file.txt"]);
        for (file, text) in [("file.txt", "edited\n"), ("-new *", "new\n"), (".env", "secret\n")] {
            fs::write(root.join(file), text).unwrap();
        }
        fs::remove_file(root.join("gone")).unwrap();
        sandbox.run(&root, &["init", "nested"]);
        let index = fs::read(root.join(".git/index")).unwrap();

        let snapshot = sandbox.git.snapshot(&root).unwrap();
        let commit = sandbox.git.commit_snapshot(&root, &snapshot, "Now").unwrap();
        let names = sandbox.run(&root, &["ls-tree", "--name-only", &commit]);
        assert_eq!(names, "-new *\n.gitignore\nfile.txt");
        assert_eq!(sandbox.run(&root, &["show", &format!("{commit}:file.txt")]), "edited");
        assert_eq!(snapshot.status.nested, [Path::new("nested")]);
        assert_eq!(snapshot.status.head.unwrap(), sandbox.run(&root, &["rev-parse", "HEAD"]));
        assert_eq!(fs::read(root.join(".git/index")).unwrap(), index);
        assert!(!root.join("hook-ran").exists());
    }

    #[test]
    fn a_repository_with_no_commit_has_a_snapshot() {
        let sandbox = Sandbox::new();
        sandbox.run(&sandbox.dir, &["init", "new"]);
        let root = sandbox.dir.join("new");
        fs::write(root.join("first"), "1").unwrap();
        let snapshot = sandbox.git.snapshot(&root).unwrap();
        let commit = sandbox.git.commit_snapshot(&root, &snapshot, "Now").unwrap();
        assert_eq!(sandbox.run(&root, &["ls-tree", "--name-only", &commit]), "first");
    }
}
