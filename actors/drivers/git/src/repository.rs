//! Questions about a repository: where it is, what a name means in it, which branches it has.
//!
//! Nothing here writes to the repository or takes a lock in it.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::{Error, Git, Result};

/// The repository around a folder. Its paths have no symbolic links in them.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Found {
    /// The main checkout, or the git folder where git knows of none: in a bare repository, and in
    /// a linked worktree of one made with `--separate-git-dir`.
    pub root: PathBuf,
    /// What a person calls the repository: its folder's name, without `.git`.
    pub name: String,
    /// The top of the checkout that the folder is in.
    pub checkout: Option<PathBuf>,
    /// `None` on a detached HEAD. The branch may have no commit yet.
    pub branch: Option<String>,
}

impl Git {
    /// `None` if `dir` is in no repository.
    pub fn discover(&self, dir: &Path) -> Result<Option<Found>> {
        let inside = match self.ask_text(dir, &["rev-parse", "--is-inside-work-tree"]) {
            // Without the bracket, these words report a checkout that has lost its repository.
            Err(error) if error.git_said("not a git repository (or any") => return Ok(None),
            answer => answer?.is_some_and(|answer| answer == "true"),
        };
        let checkout = inside.then(|| self.ask_path(dir, "--show-toplevel")).transpose()?;
        let common = self.common_dir(dir)?;
        let root = match &checkout {
            Some(top) if common == top.join(".git") => top.clone(),
            Some(top) if common == self.ask_path(dir, "--git-dir")? => top.clone(),
            _ => self.main_checkout(&common)?.unwrap_or(common),
        };
        Ok(Some(Found { name: name_of(&root), root, checkout, branch: self.current_branch(dir)? }))
    }

    /// The git folder that all of a repository's worktrees share.
    pub fn common_dir(&self, dir: &Path) -> Result<PathBuf> {
        self.ask_path(dir, "--git-common-dir")
    }

    /// The id of the commit that `base` names, or else of `dir`'s HEAD.
    pub fn resolve_base(&self, dir: &Path, base: Option<&str>) -> Result<String> {
        let verify = |name: &str| {
            let id =
                self.ask_text(dir, &["rev-parse", "--verify", "--quiet", "--end-of-options", name]);
            // `^main` verifies too, but as an exclusion.
            id.map(|id| id.filter(|id| id.bytes().all(|byte| byte.is_ascii_hexdigit())))
        };
        let Some(base) = base else {
            return verify("HEAD^{commit}")?.ok_or_else(|| Error::NoCommit { dir: dir.to_owned() });
        };
        // In two steps, because a suffix would become part of a search such as `:/fix`.
        let commit = verify(base)?.map(|id| verify(&format!("{id}^{{commit}}"))).transpose()?;
        commit
            .flatten()
            .ok_or_else(|| Error::UnknownBase { base: base.to_owned(), dir: dir.to_owned() })
    }

    /// The names of the local branches, in order.
    pub fn branches(&self, root: &Path) -> Result<Vec<String>> {
        let names =
            self.ask_text(root, &["for-each-ref", "--format=%(refname:strip=2)", "refs/heads"])?;
        Ok(names.unwrap_or_default().lines().map(str::to_owned).collect())
    }

    pub(crate) fn current_branch(&self, dir: &Path) -> Result<Option<String>> {
        let head = self.ask_text(dir, &["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(head.and_then(|head| head.strip_prefix("refs/heads/").map(str::to_owned)))
    }

    /// `git worktree list` would name a submodule's git folder instead of its checkout.
    fn main_checkout(&self, common: &Path) -> Result<Option<PathBuf>> {
        let setting = |kind: &str, key: &str| -> Result<Option<OsString>> {
            self.ask(common, &["--git-dir=.", "config", kind, "--get", key])
        };
        if setting("--type=bool", "core.bare")?.is_some_and(|bare| bare == "true") {
            return Ok(None);
        }
        Ok(match setting("--type=path", "core.worktree")? {
            Some(checkout) => common.join(checkout).canonicalize().ok(),
            None => common.parent().filter(|_| common.ends_with(".git")).map(Path::to_owned),
        })
    }
}

fn name_of(root: &Path) -> String {
    let mut names = root.ancestors().filter_map(Path::file_name).map(OsStr::to_string_lossy);
    let name = names.find(|name| name != ".git" && name != ".bare").unwrap_or("repository".into());
    name.strip_suffix(".git").unwrap_or(&name).to_owned()
}

#[cfg(test)]
mod tests;
