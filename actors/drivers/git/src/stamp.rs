//! Tells from sizes and times alone, with no git process, that files are as they were.

use std::collections::HashSet;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::plumbing::{fields, path};
use crate::snapshot::git_dir_of;
use crate::{Git, Result};

#[derive(Clone, Debug)]
pub struct Stamp {
    watched: Vec<PathBuf>,
    skipped: HashSet<PathBuf>,
    sum: u64,
}

impl Stamp {
    fn new(watched: Vec<PathBuf>, skipped: HashSet<PathBuf>) -> Self {
        Self { sum: sum(&watched, &skipped), watched, skipped }
    }

    pub fn holds(&self) -> bool {
        self.sum == sum(&self.watched, &self.skipped)
    }
}

impl Git {
    /// Of a checkout's HEAD, its index, and the files that git does not ignore.
    pub fn stamp_files(&self, checkout: &Path) -> Result<Stamp> {
        let list =
            ["status", "--porcelain", "-z", "--no-renames", "-unormal", "--ignored=matching"];
        let listed = self.plumbing(checkout).feed(&list, &[])?;
        let ignored = fields(&listed).filter_map(|entry| entry.strip_prefix(b"!! "));
        let git_dir = git_dir_of(checkout)?;
        let own = ["HEAD", "index", "logs/HEAD"].map(|name| git_dir.join(name));
        let watched = own.into_iter().chain([checkout.to_owned()]).collect();
        Ok(Stamp::new(watched, ignored.map(|file| checkout.join(path(file))).collect()))
    }

    /// Of a repository's local and remote-tracking branches, however they are stored.
    pub fn stamp_branches(&self, root: &Path) -> Result<Stamp> {
        let common = self.ask_path(root, "--git-common-dir")?;
        let places = ["HEAD", "packed-refs", "reftable", "refs/heads", "refs/remotes"];
        Ok(Stamp::new(places.map(|place| common.join(place)).into(), HashSet::new()))
    }
}

/// A sum, so that the order in which folders are listed does not matter.
fn sum(watched: &[PathBuf], skipped: &HashSet<PathBuf>) -> u64 {
    let (mut left, mut sum) = (watched.to_vec(), 0u64);
    while let Some(path) = left.pop() {
        let Ok(found) = path.symlink_metadata() else { continue };
        if found.is_dir() {
            let entries = fs::read_dir(&path).into_iter().flatten().flatten();
            let entries = entries.filter(|entry| entry.file_name() != ".git");
            left.extend(entries.map(|entry| entry.path()).filter(|it| !skipped.contains(it)));
        } else {
            let mut hasher = DefaultHasher::new();
            (path, found.len(), found.ino(), found.ctime(), found.ctime_nsec()).hash(&mut hasher);
            sum = sum.wrapping_add(hasher.finish());
        }
    }
    sum
}
