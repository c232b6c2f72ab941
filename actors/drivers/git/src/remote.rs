//! A hosted repository: which remote it is, cloning it, fetching from it, and where a push goes.
//!
//! Addresses and branch names come from outside, so none is ever in a place for an option.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;

use crate::files::parent;
use crate::turns::with_lock;
use crate::{Error, Git, Result};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    pub name: String,
    pub url: String,
}

impl Remote {
    /// Whether it is `owner/name` on `host`. A folder or an ssh alias names no host to compare.
    pub fn is(&self, host: &str, repository: &str) -> bool {
        let named = self.host().filter(|named| named.contains('.'));
        self.is_called(repository)
            && named.is_none_or(|named| named.trim_start_matches("ssh.").eq_ignore_ascii_case(host))
    }

    /// Whether it is `owner/name`, on whichever host.
    pub fn is_called(&self, repository: &str) -> bool {
        self.before(repository).is_some()
    }

    /// The address of `other` beside this remote, which is `repository`, if that is reached by ssh:
    /// its user may have no credentials for https.
    pub fn neighbour(&self, repository: &str, other: &str) -> Option<String> {
        self.host()
            .filter(|_| !self.url.starts_with("http"))
            .and(self.before(repository))
            .map(|start| format!("{start}{other}.git"))
    }

    fn before(&self, repository: &str) -> Option<&str> {
        let url = self.url.trim_end_matches('/');
        let url = url.strip_suffix(".git").unwrap_or(url);
        let (start, end) = url.split_at_checked(url.len().checked_sub(repository.len())?)?;
        (end.eq_ignore_ascii_case(repository) && start.ends_with(['/', ':'])).then_some(start)
    }

    fn host(&self) -> Option<&str> {
        let authority = match self.url.split_once("://") {
            Some((_, rest)) => rest.split('/').next()?,
            None => self.url.split_once(':').filter(|(start, _)| !start.contains('/'))?.0,
        };
        authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
    }
}

/// The remotes that muster adds, each for one branch.
const OWN_PREFIX: &str = "muster-";

impl Git {
    /// The user's own, with `origin` first.
    pub fn remotes(&self, root: &Path) -> Result<Vec<Remote>> {
        let settings = self.ask_text(root, &["config", "--local", "--list"])?.unwrap_or_default();
        let remote = |line: &str| {
            let (name, url) = line.strip_prefix("remote.")?.split_once(".url=")?;
            Some(Remote { name: name.to_owned(), url: url.to_owned() })
        };
        let mut remotes: Vec<_> = settings.lines().filter_map(remote).collect();
        remotes.retain(|remote| !remote.name.starts_with(OWN_PREFIX));
        remotes.sort_by_key(|remote| remote.name != "origin");
        Ok(remotes)
    }

    /// Does nothing if `path` is there. It appears whole or not at all.
    pub fn clone_once(&self, url: &str, path: &Path) -> Result<()> {
        let parent = parent(path);
        fs::create_dir_all(parent).map_err(Error::file("create", parent))?;
        with_folder_lock(parent, |lock| {
            if path.exists() {
                return Ok(());
            }
            // GitHub has no repository with a `~` in its name.
            let partial = parent.join("~partial");
            let _ = fs::remove_dir_all(&partial);
            let clone = ["clone", "--quiet", "--origin=origin", "--", url].map(OsStr::new);
            self.change(parent, &[&clone[..], &[partial.as_os_str()]].concat(), lock, parent)?;
            fs::rename(&partial, path).map_err(Error::file("create", path))
        })
    }

    /// The commit that `reference` is on the remote. No branch of the user's moves.
    pub fn fetch(&self, root: &Path, remote: &str, reference: &str) -> Result<String> {
        const FETCHED: &str = "refs/muster/fetched";
        let common = self.common_dir(root)?;
        with_folder_lock(&common, |lock| {
            let refspec = format!("+{reference}:{FETCHED}");
            let fetch = ["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--"];
            self.change(root, &[&fetch[..], &[remote, &refspec]].concat(), lock, &common)?;
            self.resolve_base(root, Some(FETCHED))
        })
    }

    /// The commit where two histories part.
    pub fn merge_base(&self, root: &Path, one: &str, other: &str) -> Option<String> {
        self.ask_text(root, &["merge-base", "--end-of-options", one, other]).ok()?
    }

    /// Makes a plain `git pull` and `git push` on `branch` use `theirs` at `url`.
    pub fn track(&self, root: &Path, branch: &str, url: &str, theirs: &str) -> Result<()> {
        let target = format!("refs/heads/{theirs}");
        let known = self.remotes(root)?.into_iter().find(|it| it.url == url && branch == theirs);
        // git pushes to a branch of another name only where the remote says so.
        let own = format!("{OWN_PREFIX}{}", branch.replace('/', "-"));
        let mut settings = match known {
            Some(_) => Vec::new(),
            None => vec![
                (format!("remote.{own}.url"), url.to_owned()),
                (format!("remote.{own}.fetch"), format!("+{target}:refs/remotes/{own}/{theirs}")),
                (format!("remote.{own}.push"), format!("refs/heads/{branch}:{target}")),
                (format!("remote.{own}.tagOpt"), "--no-tags".to_owned()),
                (format!("remote.{own}.skipFetchAll"), "true".to_owned()),
            ],
        };
        let remote = known.map_or(own, |known| known.name);
        settings.extend([
            (format!("branch.{branch}.remote"), remote.clone()),
            (format!("branch.{branch}.pushRemote"), remote),
            (format!("branch.{branch}.merge"), target),
        ]);
        let common = self.common_dir(root)?;
        with_folder_lock(&common, |lock| {
            settings.iter().try_for_each(|(key, value)| {
                let set = ["config", "--local", "--replace-all", "--", key, value];
                self.change(root, &set, lock, &common)
            })
        })
    }

    /// Removes a remote that [`Self::track`] added, unless a branch, or a reaped one, has it still.
    pub(crate) fn drop_unused_remote(&self, root: &Path, name: &str) -> Result<()> {
        let git = self.plumbing(root);
        let settings = git.text(&["config", "--local", "--list"])?;
        let is_used = settings.lines().any(|line| line.ends_with(&format!("remote={name}")));
        if name.starts_with(OWN_PREFIX) && !is_used {
            git.text(&["remote", "remove", "--", name])?;
        }
        Ok(())
    }
}

fn with_folder_lock<T>(folder: &Path, work: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    with_lock(&folder.join("~muster-lock"), folder, work)
}

#[cfg(test)]
mod tests;
