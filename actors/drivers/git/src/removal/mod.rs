//! The one way in which a worktree is removed, whoever asks.
//!
//! Its work is first saved under private refs. Then its folder and git's record of it are moved to
//! a [`Shelf`], each by one rename. Only there is anything deleted, and only what the index holds
//! or a build makes again. So whatever this overlooks is kept, not lost.

mod label;
mod reap;
mod rebuild;
#[cfg(test)]
mod tests;
mod thin;

use std::fs;
use std::path::{Path, PathBuf};

use muster_events::Saved;
use muster_events::limits::{SAVED_REFLOG_COMMITS_MAX, SET_ASIDE_LISTED_MAX};

pub use self::label::Shelved;
pub use self::reap::Landed;
use crate::checkout::{LOOSE_END, MANIFEST, Shelf};
use crate::files::{remove, rename, write};
use crate::layout::{branch_of, entry_of};
use crate::park::{PARKED, move_branch};
use crate::plumbing::{fields, path};
use crate::snapshot::can_be_stored;
use crate::status::Status;
use crate::{Checkout, Error, Result};

/// Private refs: what HEAD was, the files on top of it, and all else that must stay reachable.
const HEAD: &str = "head";
const WORK: &str = "work";
const HELD: &str = "held";
/// The loose end of a worktree for as long as its changes are not parked on its branch.
const UNPARKED: &str = "it has uncommitted changes";

impl Checkout<'_> {
    /// Why [`Self::remove`] would refuse, as far as that shows without saving.
    pub fn check_removable(&self) -> Result<()> {
        let shelf = self.shelf()?;
        match shelf.files.exists() || !self.path.exists() {
            true => Ok(()),
            false => self.removable_entry(&shelf).map(drop),
        }
    }

    /// Safe to repeat. After a failure the checkout is as it was. `reached` hears of each step.
    pub fn remove(&self, reached: impl Fn(&str)) -> Result<Saved> {
        let shelf = self.shelf()?;
        if !shelf.files.exists() {
            let entry = self.removable_entry(&shelf)?;
            self.save(&entry)?;
            reached("saved");
            rename(self.path, &shelf.files)?;
            reached("moved");
        }
        if !shelf.manifest().exists() {
            self.shelve_entry(&shelf).or_else(|error| self.put_back(&shelf).and(Err(error)))?;
            reached("shelved");
        }
        // From here on the worktree is safe, and a failure only leaves more on the shelf.
        let parked = self.park_on_branch(&shelf).unwrap_or_default();
        if parked.is_some() && fs::read_to_string(shelf.loose_end()).is_ok_and(|it| it == UNPARKED)
        {
            let _ = fs::remove_file(shelf.loose_end());
        }
        reached("parked");
        let mut set_aside =
            thin::thin_out(&shelf, self.git, &self.private_ref(HEAD)).unwrap_or_default();
        let _ = self.label(&shelf);
        set_aside.truncate(SET_ASIDE_LISTED_MAX);
        let off_branch = fs::read_to_string(shelf.loose_end()).ok();
        Ok(Saved { commit: parked, folder: shelf.files, set_aside, off_branch })
    }

    fn removable_entry(&self, shelf: &Shelf) -> Result<PathBuf> {
        let entry = self.live_entry(&shelf.common).ok_or_else(|| Error::Stray(self.path.into()))?;
        if entry.join("locked").exists() {
            return Err(Error::Locked(self.path.into()));
        }
        self.refuse_mid_operation()?;
        self.index_tree().map(|_| entry)
    }

    fn save(&self, entry: &Path) -> Result<()> {
        let (git, snapshot) = (self.git.plumbing(self.path), self.git.snapshot(self.path)?);
        let head = snapshot.status.head.clone();
        let head = head.ok_or_else(|| Error::NoCommit { dir: self.path.into() })?;
        let is_unchanged = git.tree_of(&head)? == snapshot.tree;
        let work = match is_unchanged {
            true => head.clone(),
            false => self.wip_commit(&snapshot, "saved on close")?,
        };
        // The reflog leaves with the entry, and may be all that reaches a detached commit.
        let visited = git.reflog("HEAD", "%H")?;
        let mut tips = vec!["merge-base", "--independent", &work];
        tips.extend(visited.lines().take(SAVED_REFLOG_COMMITS_MAX));
        let tips = git.text(&tips)?;
        let tips: Vec<_> = tips.lines().collect();
        let held = git.commit(&self.index_tree()?, &tips, "The index and the reflog")?;
        let refs = [(HEAD, &head), (WORK, &work), (HELD, &held)];
        let updates = refs.map(|(name, id)| format!("update {} {id}\n", self.private_ref(name)));
        git.feed(&["update-ref", "--stdin"], updates.concat().as_bytes())?;
        // Fails if any object of the save cannot be found through its refs.
        let (work, held) = (self.private_ref(WORK), self.private_ref(HELD));
        git.text(&["rev-list", "--objects", "--quiet", &work, &held, "--not", &head, "--"])?;

        remove(&entry.join(MANIFEST), fs::remove_file)?;
        let only_staged = (is_unchanged && !snapshot.status.is_clean())
            .then(|| "it has staged changes".to_owned());
        // Noted now and withdrawn later, so that a failure in between keeps the branch.
        let unparked = (!is_unchanged && self.branch.is_some()).then(|| UNPARKED.to_owned());
        match self.work_off_branch(&snapshot.status)?.or(only_staged).or(unparked) {
            Some(reason) => write(&entry.join(LOOSE_END), reason),
            None => remove(&entry.join(LOOSE_END), fs::remove_file),
        }
    }

    /// What a commit on its branch would not hold.
    fn work_off_branch(&self, status: &Status) -> Result<Option<String>> {
        if status.branch.as_deref() != self.branch {
            return Ok(Some(match &status.branch {
                Some(other) => format!("it is on the branch {other}"),
                None => "its HEAD is detached".to_owned(),
            }));
        }
        if let Some(nested) = status.nested.first() {
            return Ok(Some(format!(
                "the repository {} in it has work of its own",
                nested.display()
            )));
        }
        if let Some(file) = status.untracked.iter().find(|it| !can_be_stored(&self.path.join(it))) {
            return Ok(Some(format!("{} is too large or unreadable for a commit", file.display())));
        }
        let index = self.git.plumbing(self.path).feed(&["ls-files", "-z", "--stage"], &[])?;
        let links = fields(&index).filter(|entry| entry.starts_with(b"160000"));
        for name in links.filter_map(|entry| entry.splitn(2, |byte| *byte == b'\t').nth(1)) {
            let folder = self.path.join(path(name));
            let own =
                ["rev-list", "-1", "HEAD", "--branches", "--not", "--remotes", "--tags", "--"];
            if folder.join(".git").exists() && !self.git.plumbing(&folder).text(&own)?.is_empty() {
                let name = path(name);
                return Ok(Some(format!(
                    "the submodule {} has an unpushed commit",
                    name.display()
                )));
            }
        }
        Ok(None)
    }

    /// Nothing can commit in the worktree after this, so here the save is checked for the last time.
    fn shelve_entry(&self, shelf: &Shelf) -> Result<()> {
        if !shelf.entry.exists() {
            let entry = entry_of(&shelf.common, self.path);
            rename(&entry.ok_or_else(|| Error::Stray(self.path.into()))?, &shelf.entry)?;
        }
        let git = shelf.plumbing(self.git);
        let head = git.resolve("HEAD")?;
        let saved = [git.resolve(&self.private_ref(HEAD))?, git.resolve(&self.private_ref(WORK))?];
        if saved.contains(&head) { Ok(()) } else { Err(Error::ChangedMeanwhile) }
    }

    /// Only on its own branch: a `wip:` commit must not drift onto one that people push.
    fn park_on_branch(&self, shelf: &Shelf) -> Result<Option<String>> {
        let git = self.git.plumbing(self.root);
        let (head, work) =
            (git.resolve(&self.private_ref(HEAD))?, git.resolve(&self.private_ref(WORK))?);
        let (Some(head), Some(work)) = (head, work) else { return Ok(None) };
        let branch =
            branch_of(self.git, &shelf.entry).filter(|it| Some(it.as_str()) == self.branch);
        let Some(branch) = branch.filter(|_| head != work) else { return Ok(None) };
        if git.resolve(&format!("refs/heads/{branch}"))?.as_ref() == Some(&work) {
            return Ok(Some(work));
        }
        let is_shared = self.rival(&shelf.common, &branch).is_some()
            || self.git.default_branch(self.root)?.is_some_and(|it| it.name == branch);
        if is_shared || move_branch(git, &branch, &head, &work, PARKED).is_err() {
            write(&shelf.loose_end(), UNPARKED)?;
            return Ok(None);
        }
        Ok(Some(work))
    }
}
