//! Whether a branch's work has reached the default branch. In doubt, it has not.

use std::path::Path;

use muster_events::limits::SQUASH_CANDIDATES_MAX;

use crate::plumbing::Plumbing;
use crate::{Git, Result};

const USUAL_NAMES: [&str; 3] = ["main", "master", "trunk"];
/// How the reflog begins an entry that made a commit on the branch itself.
const OWN_WORK: [&str; 4] = ["commit", "cherry-pick", "revert", "am"];

/// A branch that work is merged into.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    pub name: String,
    /// Where it is locally, then on `origin`, as far as those exist. Either may be behind.
    pub tips: Vec<String>,
}

impl Branch {
    /// `None` if neither `reference` nor its namesake on `origin` has a tip.
    pub(crate) fn find<'a>(
        name: &str,
        reference: &str,
        tip_of: impl Fn(&str) -> Option<&'a str>,
    ) -> Option<Self> {
        let tips = [tip_of(reference), tip_of(&format!("refs/remotes/origin/{name}"))];
        let mut tips: Vec<_> = tips.into_iter().flatten().map(str::to_owned).collect();
        tips.dedup();
        (!tips.is_empty()).then(|| Self { name: name.to_owned(), tips })
    }
}

/// A pull request from the branch that has been merged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MergedPull {
    /// The commit that was merged.
    pub head: String,
    /// The name of the branch that it was merged into.
    pub base: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It has no commit of its own, or is the default branch itself.
    Empty,
    Landed,
    /// `ahead` counts from the merged pull request, if there is one.
    Unmerged {
        ahead: u32,
    },
}

impl Git {
    /// `origin/HEAD`, else a usual name, and only then what `root` has checked out.
    pub(crate) fn default_branch(&self, root: &Path) -> Result<Option<Branch>> {
        let format = "--format=%(refname) %(objectname) %(symref)";
        let list = ["for-each-ref", format, "refs/heads", "refs/remotes/origin"];
        let listed = self.plumbing(root).text(&list)?;
        let field = |reference: &str, index| {
            let mut lines = listed.lines().map(|line| line.split(' ').collect::<Vec<_>>());
            lines.find(|fields| fields[0] == reference)?.get(index).copied()
        };
        let named =
            |name: &str| Branch::find(name, &format!("refs/heads/{name}"), |place| field(place, 1));
        let of_origin = field("refs/remotes/origin/HEAD", 2)
            .and_then(|target| target.strip_prefix("refs/remotes/origin/"));
        match of_origin.into_iter().chain(USUAL_NAMES).find_map(named) {
            Some(found) => Ok(Some(found)),
            None => Ok(self.current_branch(root)?.as_deref().and_then(named)),
        }
    }

    /// `base` is the commit that the branch started from. A branch that is gone is empty.
    pub fn standing(
        &self,
        root: &Path,
        branch: &str,
        base: Option<&str>,
        merged: &[MergedPull],
    ) -> Result<Standing> {
        let (git, reference) = (self.plumbing(root), format!("refs/heads/{branch}"));
        let Some(tip) = git.resolve(&reference)? else { return Ok(Standing::Empty) };
        let default = self.default_branch(root)?;
        let (name, mut landed) = default.map(|it| (it.name, it.tips)).unwrap_or_default();
        let targets = landed.clone();
        for pull in merged.iter().filter(|pull| pull.base == name && name != branch) {
            // A head that was never fetched proves nothing.
            let Some(head) = git.resolve(&format!("{}^{{commit}}", pull.head))? else { continue };
            if git.is_ancestor(&tip, &head)? {
                return Ok(Standing::Landed);
            }
            landed.push(head);
        }
        if name == branch || base == Some(&tip) {
            return Ok(Standing::Empty);
        }
        let mut count = vec!["rev-list", "--count", &tip, "--not"];
        count.extend(landed.iter().map(String::as_str));
        let ahead = git.text(&[&count[..], &["--"]].concat())?.parse().unwrap_or(u32::MAX);
        if ahead == 0 {
            // A branch that only followed the default branch is its ancestor too.
            let reflog = git.reflog(&reference, "%gs")?;
            let is_own = |entry: &str| OWN_WORK.iter().any(|verb| entry.starts_with(verb));
            let has_worked = reflog.lines().any(is_own) || (reflog.is_empty() && base.is_some());
            return Ok(if has_worked { Standing::Landed } else { Standing::Empty });
        }
        for target in &targets {
            if was_squashed(git, &tip, target)? {
                return Ok(Standing::Landed);
            }
        }
        Ok(Standing::Unmerged { ahead })
    }
}

/// Whether merging `tip` would add nothing to `target`, or to a commit on the way to it: later
/// edits to the same lines hide a squash or a rebase from the newest one.
fn was_squashed(git: Plumbing, tip: &str, target: &str) -> Result<bool> {
    let Some(fork) = git.test(&["merge-base", tip, target])? else { return Ok(false) };
    if fork == target {
        return Ok(false);
    }
    let changed = git.paths(&["diff-tree", "-r", "-z", "--name-only", &fork, tip])?;
    if changed.is_empty() {
        return Ok(false);
    }
    let range = format!("{fork}..{target}");
    let mut touching = vec!["rev-list", "--first-parent", "--reverse", &range, "--"];
    touching.extend(changed.iter().filter_map(|file| file.to_str()).take(SQUASH_CANDIDATES_MAX));
    let touching = git.text(&touching)?;
    let newest = (!touching.is_empty()).then_some(target);
    for commit in newest.into_iter().chain(touching.lines().take(SQUASH_CANDIDATES_MAX)) {
        // Before git 2.38 this fails, and only ancestry and pull requests count.
        let merged = git.test(&["merge-tree", "--write-tree", commit, tip]).ok().flatten();
        if merged.is_some() && merged == Some(git.tree_of(commit)?) {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests;
