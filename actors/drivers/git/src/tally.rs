//! What a workspace has done since its base, and how that would merge. Nothing here takes a lock.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use muster_events::{Changes, Comparison};

use crate::plumbing::{Plumbing, fields, path};
use crate::{Branch, Error, Git, MergedPull, Result, Standing};

/// Where a repository's branches are.
#[derive(Clone, Debug, Default)]
pub struct Tips {
    /// By the full name of each local and remote-tracking branch.
    pub all: BTreeMap<String, String>,
    pub default: Option<Branch>,
}

impl Tips {
    /// What work that began on this ref is meant for: that branch while it exists, and else the
    /// default one. Either may have a local tip and one on `origin`.
    pub fn target(&self, began_on: Option<&str>) -> Option<Branch> {
        let named = began_on.and_then(|reference| {
            let short = ["refs/heads/", "refs/remotes/origin/", "refs/remotes/"];
            let name = short.iter().find_map(|prefix| reference.strip_prefix(prefix))?;
            Branch::find(name, reference, |place| self.all.get(place).map(String::as_str))
        });
        named.or_else(|| self.default.clone())
    }
}

/// The files of a checkout or of a branch, and the commit that they are on top of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Files {
    pub tree: String,
    pub head: Option<String>,
    pub branch: Option<String>,
}

/// Where work began, and where it is meant to go.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Course {
    pub base: Option<String>,
    pub target: Option<Branch>,
    pub merged: Vec<MergedPull>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub changes: Changes,
    /// What has yet to be merged: the files that it touches, and a commit of all of it.
    pub touched: BTreeSet<PathBuf>,
    pub commit: Option<String>,
    /// The tips of its target that have moved on without it.
    pub moved_tips: Vec<String>,
}

impl Git {
    pub fn tips(&self, root: &Path) -> Result<Tips> {
        let list =
            ["for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes"];
        let listed = self.plumbing(root).text(&list)?;
        let all = listed.lines().filter_map(|line| line.split_once(' '));
        let all = all.map(|(name, tip)| (name.to_owned(), tip.to_owned())).collect();
        Ok(Tips { all, default: self.default_branch(root)? })
    }

    /// The full name of the branch that `name` means, if it means one.
    pub fn branch_called(&self, dir: &Path, name: &str) -> Result<Option<String>> {
        let ask = ["rev-parse", "--verify", "--quiet", "--symbolic-full-name", "--end-of-options"];
        let found = self.plumbing(dir).test(&[&ask[..], &[name]].concat())?;
        Ok(found.filter(|it| it.starts_with("refs/heads/") || it.starts_with("refs/remotes/")))
    }

    /// The same files that a checkpoint would record now.
    pub fn files_in(&self, checkout: &Path) -> Result<Files> {
        let snapshot = self.snapshot(checkout)?;
        Ok(Files {
            tree: snapshot.tree,
            head: snapshot.status.head,
            branch: snapshot.status.branch,
        })
    }

    /// `None` if there is no such branch.
    pub fn files_on(&self, root: &Path, branch: &str) -> Result<Option<Files>> {
        let git = self.plumbing(root);
        let Some(tip) = git.resolve(&format!("refs/heads/{branch}"))? else { return Ok(None) };
        Ok(Some(Files {
            tree: git.tree_of(&tip)?,
            head: Some(tip),
            branch: Some(branch.to_owned()),
        }))
    }

    pub fn comparison(&self, root: &Path, files: &Files, course: &Course) -> Result<Comparison> {
        let git = self.plumbing(root);
        let mut base = fork(git, files, course)?;
        // A merge moves the fork up to the work itself, which would then be out of sight.
        if Some(&base) == files.head.as_ref()
            && self.standing_of(root, files, course)? == Some(Standing::Landed)
        {
            base = course.base.clone().unwrap_or(base);
        }
        Ok(Comparison { root: root.to_owned(), base, tree: files.tree.clone() })
    }

    pub fn tally(&self, root: &Path, files: &Files, course: &Course) -> Result<Tally> {
        let git = self.plumbing(root);
        let mut since = fork(git, files, course)?;
        let head = files.head.clone().unwrap_or_else(|| since.clone());
        let mut tally = Tally::default();
        match self.standing_of(root, files, course)? {
            Some(Standing::Landed) => (tally.changes.merged, since) = (true, head.clone()),
            Some(Standing::Empty) => {}
            standing if since != head => {
                let own = git.text(&["rev-list", "--count", &format!("{since}..{head}"), "--"])?;
                let most = if let Some(Standing::Unmerged { ahead }) = standing {
                    ahead
                } else {
                    u32::MAX
                };
                tally.changes.ahead = own.parse().unwrap_or(most).min(most);
            }
            _ => {}
        }
        let compare = ["diff-tree", "-r", "-z", "--numstat", "-M", &head, &files.tree];
        for entry in fields(&git.feed(&compare, &[])?) {
            // The two paths of a renamed file follow as fields of their own.
            let counts = String::from_utf8_lossy(entry);
            if let [added, removed, _] = counts.splitn(3, '\t').collect::<Vec<_>>()[..] {
                let Changes { files, added: all_added, removed: all_removed, .. } =
                    &mut tally.changes;
                *files += 1;
                *all_added = all_added.saturating_add(added.parse().unwrap_or(0));
                *all_removed = all_removed.saturating_add(removed.parse().unwrap_or(0));
            }
        }
        tally.touched = git
            .paths(&["diff-tree", "-r", "-z", "--name-only", &since, &files.tree])?
            .into_iter()
            .collect();
        if !tally.touched.is_empty() && files.head.is_some() {
            tally.commit = Some(git.commit(&files.tree, &[&head], "A trial")?);
            let tips = course.target.iter().flat_map(|it| &it.tips).filter(|tip| **tip != since);
            tally.moved_tips = tips.cloned().collect();
        }
        Ok(tally)
    }

    /// The files that would conflict if two commits were merged. Needs git 2.38.
    pub fn conflicts(&self, root: &Path, one: &str, other: &str) -> Result<BTreeSet<PathBuf>> {
        let merge = ["merge-tree", "--write-tree", "--allow-unrelated-histories", "--name-only"];
        let merge = [&merge[..], &["--no-messages", "-z", one, other]].concat();
        let answer = self.plumbing(root).answer(&merge)?;
        let mut fields = fields(&answer);
        // The merged tree comes first. git also ends with 1 when it has lost one of the commits.
        fields.next().ok_or_else(|| Error::UnknownBase { base: other.into(), dir: root.into() })?;
        Ok(fields.map(path).collect())
    }

    /// `None` on a detached HEAD.
    fn standing_of(&self, root: &Path, files: &Files, course: &Course) -> Result<Option<Standing>> {
        let standing = |branch| self.standing(root, branch, course.base.as_deref(), &course.merged);
        files.branch.as_deref().map(standing).transpose()
    }
}

/// The last commit that is not the workspace's own work: its base, or a later commit of its
/// target that it has merged or been rebased on.
fn fork(git: Plumbing, files: &Files, course: &Course) -> Result<String> {
    let Some(head) = &files.head else {
        return git.empty_tree();
    };
    let tips = course.target.iter().flat_map(|target| &target.tips);
    let others: Vec<_> = course.base.iter().chain(tips).map(String::as_str).collect();
    if others.is_empty() {
        return Ok(head.clone());
    }
    let found = git.test(&[&["merge-base", head], &others[..]].concat())?;
    Ok(found.or(course.base.clone()).unwrap_or_else(|| head.clone()))
}
