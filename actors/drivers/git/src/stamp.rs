//! Tells from sizes and times alone, with no git process, that files are as they were.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use crate::layout::{REFTABLE, git_dir_of};
use crate::plumbing::{fields, path};
#[cfg(target_os = "linux")]
use crate::tripwire::Tripwire;
use crate::{Git, Result};

#[derive(Debug)]
pub struct Stamp {
    watched: Vec<PathBuf>,
    skipped: HashSet<PathBuf>,
    /// Of the watched paths themselves.
    own_sum: u64,
    /// Of the files below them.
    sum_below: u64,
    /// While it is intact, the files below need no look.
    tripwire: Tripwire,
}

impl Stamp {
    fn new(watched: Vec<PathBuf>, skipped: HashSet<PathBuf>) -> Self {
        let own_sum = sum_of(&watched);
        let (sum_below, tripwire) = sum_below(&watched, &skipped);
        Self { watched, skipped, own_sum, sum_below, tripwire }
    }

    pub fn holds(&mut self) -> bool {
        if self.own_sum != sum_of(&self.watched) {
            return false;
        }
        if self.tripwire.is_intact() {
            return true;
        }
        let (below, tripwire) = sum_below(&self.watched, &self.skipped);
        let holds = below == self.sum_below;
        if holds {
            self.tripwire = tripwire;
        }
        holds
    }
}

/// For each repository, an answer from git that stays true until one of its branches moves.
pub struct BranchMemo<T>(Mutex<HashMap<PathBuf, (Stamp, T)>>);

impl<T> Default for BranchMemo<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> BranchMemo<T> {
    /// A slow repository keeps no other waiting.
    pub fn get(&self, git: &Git, root: &Path, ask: impl FnOnce() -> Result<T>) -> Result<T> {
        let all = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let mut known = all().remove(root);
        let (stamp, answer) = match known.take_if(|(stamp, _)| stamp.holds()) {
            Some(known) => known,
            // Stamped first, so that a move made meanwhile is seen the next time.
            None => (git.stamp_branches(root)?, ask()?),
        };
        all().insert(root.to_owned(), (stamp, answer.clone()));
        Ok(answer)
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
        let own = ["HEAD", "index", "logs/HEAD", REFTABLE].map(|name| git_dir.join(name));
        let watched = own.into_iter().chain([checkout.to_owned()]).collect();
        Ok(Stamp::new(watched, ignored.map(|file| checkout.join(path(file))).collect()))
    }

    /// Of a repository's local and remote-tracking branches, however they are stored.
    fn stamp_branches(&self, root: &Path) -> Result<Stamp> {
        let common = self.common_dir(root)?;
        let places = ["HEAD", "packed-refs", REFTABLE, "refs/heads", "refs/remotes"];
        Ok(Stamp::new(places.map(|place| common.join(place)).into(), HashSet::new()))
    }
}

fn sum_of(paths: &[PathBuf]) -> u64 {
    let marks = paths.iter().filter_map(|path| Some(mark(path, &path.symlink_metadata().ok()?)));
    marks.fold(0, u64::wrapping_add)
}

/// A sum, so that the order in which folders are listed does not matter.
fn sum_below(watched: &[PathBuf], skipped: &HashSet<PathBuf>) -> (u64, Tripwire) {
    let is_folder = |path: &&PathBuf| path.symlink_metadata().is_ok_and(|it| it.is_dir());
    let mut folders: Vec<_> = watched.iter().filter(is_folder).cloned().collect();
    let (mut sum, mut tripwire) = (0u64, Tripwire::default());
    while let Some(folder) = folders.pop() {
        tripwire.add(&folder);
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_name() == ".git" || skipped.contains(&path) {
                continue;
            }
            match entry.metadata() {
                Ok(found) if found.is_dir() => folders.push(path),
                Ok(found) => sum = sum.wrapping_add(mark(&path, &found)),
                Err(_) => {}
            }
        }
    }
    (sum, tripwire)
}

/// A folder's size and time would also change with the ignored files in it.
fn mark(path: &Path, found: &fs::Metadata) -> u64 {
    let mut hasher = DefaultHasher::new();
    let content = (!found.is_dir()).then(|| (found.len(), found.ctime(), found.ctime_nsec()));
    (path, found.ino(), content).hash(&mut hasher);
    hasher.finish()
}

/// Elsewhere, folders are walked each time.
#[cfg(not(target_os = "linux"))]
#[derive(Debug, Default)]
struct Tripwire {}

#[cfg(not(target_os = "linux"))]
impl Tripwire {
    fn add(&mut self, _: &Path) {}

    fn is_intact(&mut self) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Sandbox;

    #[test]
    fn a_checkout_s_stamp_ends_when_only_its_head_moves() {
        for sandbox in Sandbox::for_each_ref_format() {
            let root = sandbox.repository("api");
            sandbox.commit(&root, "file.txt", "two\n");
            let mut stamp = sandbox.git.stamp_files(&root).unwrap();
            assert!(stamp.holds());
            sandbox.run(&root, &["reset", "--soft", "HEAD^"]);
            assert!(!stamp.holds());
        }
    }

    #[test]
    fn a_stamp_outlasts_skipped_files_and_no_other_change() {
        let parent = tempfile::tempdir().unwrap();
        let top = parent.path().join("above/top");
        let write = |name: &str, text: &str| {
            fs::create_dir_all(top.join(name).parent().unwrap()).unwrap();
            fs::write(top.join(name), text).unwrap();
        };
        let stamp = || Stamp::new(vec![top.clone()], [top.join("skipped")].into());
        write("deep/file", "1");

        let mut first = stamp();
        write("skipped", "1");
        fs::create_dir(top.join("empty")).unwrap();
        assert!(first.holds() && first.holds());
        write("empty/file", "1");
        assert!(!first.holds() && !first.holds());

        let mut second = stamp();
        write("deep/file", "22");
        assert!(!second.holds());

        let mut third = stamp();
        fs::rename(parent.path().join("above"), parent.path().join("aside")).unwrap();
        write("deep/file", "22");
        assert!(!third.holds());
    }
}
