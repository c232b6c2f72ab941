//! Files that git is to leave alone: which of them a new worktree wants, and how to add to them.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use crate::{Error, Git, Result};

const INCLUDE_FILE: &str = ".worktreeinclude";
const HEADING: &[u8] = b"# Put in worktrees by muster, and never to be committed:";
const UNTRACKED: [&str; 3] = ["ls-files", "-z", "--others"];

impl Git {
    /// The ignored files of a checkout that its `.worktreeinclude` names.
    pub fn included_files(&self, checkout: &Path) -> Result<Vec<PathBuf>> {
        if !checkout.join(INCLUDE_FILE).is_file() {
            return Ok(Vec::new());
        }
        let wanted = format!("--exclude-from={INCLUDE_FILE}");
        let mut files =
            self.plumbing(checkout).paths(&[&UNTRACKED[..], &["--ignored", &wanted]].concat())?;
        let seen = self.unignored(checkout)?;
        files.retain(|file| !seen.contains(file));
        Ok(files)
    }

    /// Makes git ignore these untracked paths, through the `info/exclude` that all of a
    /// repository's checkouts share. Returns those that a `!` rule keeps in sight all the same.
    pub fn ignore(&self, checkout: &Path, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let in_sight = || {
            let seen = self.unignored(checkout)?;
            Ok(paths.iter().filter(|path| seen.contains(*path)).cloned().collect::<Vec<_>>())
        };
        let wanting = if paths.is_empty() { Vec::new() } else { in_sight()? };
        if wanting.is_empty() {
            return Ok(wanting);
        }
        let folder = self.common_dir(checkout)?.join("info");
        let file = folder.join("exclude");
        (fs::create_dir_all(folder).and_then(|()| append_rules(&file, &wanting)))
            .map_err(Error::file("write", &file))?;
        in_sight()
    }

    /// Whether the index has this path, or something under it.
    pub fn tracks(&self, checkout: &Path, path: &Path) -> Result<bool> {
        let listed = ["ls-files", "-z", "--", &path.to_string_lossy()];
        Ok(!self.plumbing(checkout).paths(&listed)?.is_empty())
    }

    fn unignored(&self, checkout: &Path) -> Result<HashSet<PathBuf>> {
        let args = [&UNTRACKED[..], &["--exclude-standard"]].concat();
        Ok(self.plumbing(checkout).paths(&args)?.into_iter().collect())
    }
}

/// In one write to the end, so that two worktrees made at once lose neither's rules.
fn append_rules(file: &Path, paths: &[PathBuf]) -> io::Result<()> {
    let mut file = File::options().read(true).append(true).create(true).open(file)?;
    let mut present = Vec::new();
    file.read_to_end(&mut present)?;
    let mut added = Vec::from_iter(present.last().filter(|last| **last != b'\n').map(|_| b'\n'));
    for line in [HEADING.to_vec()].into_iter().chain(paths.iter().filter_map(|path| rule(path))) {
        if !present.split(|byte| *byte == b'\n').any(|other| other == line) {
            added.extend(line.iter().chain(b"\n"));
        }
    }
    file.write_all(&added)
}

/// Matches this path alone. No rule can hold a line feed.
fn rule(path: &Path) -> Option<Vec<u8>> {
    let mut rule = vec![b'/'];
    for &byte in path.as_os_str().as_bytes() {
        rule.extend(b"\\*?[ ".contains(&byte).then_some(b'\\'));
        rule.push(byte);
    }
    Some(rule).filter(|rule| !rule.contains(&b'\n'))
}
