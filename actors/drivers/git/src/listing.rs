//! What a listing shows of a repository: its branches' last commits, and its linked worktrees.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::{LastCommit, Timestamp, one_line};

use crate::layout::folder_of;
use crate::{Git, Result};

impl Git {
    /// By branch, from one git process.
    pub fn last_commits(&self, root: &Path) -> Result<BTreeMap<String, LastCommit>> {
        let format = "--format=%(refname:strip=2) %(objectname) %(committerdate:unix) %(subject)";
        let listed = self.plumbing(root).text(&["for-each-ref", format, "refs/heads"])?;
        let parse = |line: &str| {
            let mut fields = line.splitn(4, ' ');
            let (branch, id) = (fields.next()?.to_owned(), fields.next()?.to_owned());
            let at = Timestamp(fields.next()?.parse::<i64>().ok()?.checked_mul(1000)?);
            let subject = one_line(fields.next().unwrap_or_default(), PREVIEW_CHARS_MAX);
            Some((branch, LastCommit { id, at, subject }))
        };
        Ok(listed.lines().filter_map(parse).collect())
    }

    /// A text that changes whenever a local or remote-tracking branch does.
    pub fn branch_tips(&self, root: &Path) -> Result<String> {
        self.plumbing(root).text(&["for-each-ref", "refs/heads", "refs/remotes"])
    }

    /// The folders of the worktrees that exist, without the main checkout.
    pub fn linked_worktrees(&self, dir: &Path) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(self.common_dir(dir)?.join("worktrees"));
        let folders =
            entries.into_iter().flatten().flatten().filter_map(|it| folder_of(&it.path()));
        let mut folders: Vec<_> = folders.filter(|it| it.join(".git").is_file()).collect();
        folders.sort();
        Ok(folders)
    }

    /// Where the checkout's HEAD left the default branch, unless it is still on that.
    pub fn fork_point(&self, root: &Path, checkout: &Path) -> Result<Option<String>> {
        let Some(default) = self.default_branch(root)? else { return Ok(None) };
        let git = self.plumbing(checkout);
        let mut args = vec!["merge-base", "HEAD"];
        args.extend(default.tips.iter().map(String::as_str));
        let head = git.resolve("HEAD")?;
        // Then it may be empty or landed, and a base equal to its tip would always say empty.
        Ok(git.test(&args)?.filter(|fork| Some(fork) != head.as_ref()))
    }
}
