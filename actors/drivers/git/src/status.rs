//! What differs between a checkout and its HEAD, whatever the user's settings would hide.

use std::path::{Path, PathBuf};

use crate::plumbing::{fields, path};
use crate::{Git, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Status {
    /// `None` before the first commit.
    pub(crate) head: Option<String>,
    /// `None` on a detached HEAD.
    pub(crate) branch: Option<String>,
    pub(crate) staged: Vec<PathBuf>,
    /// Tracked files that differ from the index.
    pub(crate) edited: Vec<PathBuf>,
    pub(crate) untracked: Vec<PathBuf>,
    pub(crate) unmerged: Vec<PathBuf>,
    /// Repositories inside it that git does not track, and submodules with uncommitted work.
    pub(crate) nested: Vec<PathBuf>,
}

impl Status {
    pub(crate) fn is_clean(&self) -> bool {
        self.paths().next().is_none()
    }

    /// A path comes once for each way in which it differs.
    pub(crate) fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        let lists = [&self.staged, &self.edited, &self.untracked, &self.unmerged, &self.nested];
        lists.into_iter().flatten()
    }

    fn read(&mut self, entry: &[u8]) {
        let split = |count| entry.splitn(count, |byte| *byte == b' ').collect::<Vec<_>>();
        let word = |word: &[u8], none: &str| {
            Some(String::from_utf8_lossy(word).into_owned()).filter(|word| word != none)
        };
        match entry {
            [b'?', b' ', folder @ .., b'/'] => self.nested.push(path(folder)),
            [b'?', b' ', file @ ..] => self.untracked.push(path(file)),
            [b'u', ..] => self.unmerged.extend(split(11).get(10).copied().map(path)),
            _ => match split(9)[..] {
                [b"#", b"branch.oid", id] => self.head = word(id, "(initial)"),
                [b"#", b"branch.head", name] => self.branch = word(name, "(detached)"),
                [b"1", [in_index, in_folder], submodule, _, _, _, _, _, file] => {
                    self.staged.extend((*in_index != b'.').then(|| path(file)));
                    self.edited.extend((*in_folder != b'.').then(|| path(file)));
                    if matches!(submodule, [b'S', _, b'M', _] | [b'S', _, _, b'U']) {
                        self.nested.push(path(file));
                    }
                }
                _ => {}
            },
        }
    }
}

impl Git {
    /// Takes no lock. `checkout` is the top of a checkout.
    pub(crate) fn status(&self, checkout: &Path) -> Result<Status> {
        let form = ["status", "--porcelain=v2", "-z", "--branch", "--no-ahead-behind"];
        let all = ["--untracked-files=all", "--ignore-submodules=none", "--no-renames"];
        let output = self.plumbing(checkout).feed(&[&form[..], &all].concat(), &[])?;
        let mut status = Status::default();
        fields(&output).for_each(|entry| status.read(entry));
        Ok(status)
    }
}
