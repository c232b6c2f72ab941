//! Where muster keeps its files: all under `MUSTER_HOME`, or else where XDG says.
//!
//! Every path is absolute. Nothing lives in `XDG_RUNTIME_DIR`, which is emptied at logout while
//! agents keep running.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use muster_events::Problem;

use crate::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Home {
    config: PathBuf,
    state: PathBuf,
    data: PathBuf,
    user_home: Option<PathBuf>,
}

impl Home {
    /// The home that this process's variables name. Nothing is created.
    pub fn from_env() -> Result<Self, Problem> {
        Self::from_variables(|name| std::env::var_os(name), std::env::home_dir())
    }

    /// The home of a process with these variables.
    pub fn of(env: &crate::Environment) -> Result<Self, Problem> {
        Self::from_variables(|name| env.get(name).map(Into::into), env.get("HOME").map(Into::into))
    }

    /// A home with everything under `dir`.
    pub fn at(dir: impl AsRef<Path>) -> Self {
        let dir = std::path::absolute(&dir).unwrap_or_else(|_| dir.as_ref().to_owned());
        Self::under(dir.components().collect(), std::env::home_dir())
    }

    /// Makes the folders that muster writes to. The config folder waits until something is saved.
    pub fn create(&self) -> Result<(), Problem> {
        let folders = [
            self.state.clone(),
            self.snapshots_dir(),
            self.terminals_dir(),
            self.pending_dir(),
            self.worktrees_dir(),
            self.sandboxes_dir(),
        ];
        folders.iter().try_for_each(|folder| {
            files::create_private_dir(folder).map_err(|error| {
                Problem::new(format!("Cannot create {}", folder.display()))
                    .because(error)
                    .hint("Set MUSTER_HOME to a folder of your own that you can write to.")
            })
        })
    }

    pub fn config_file(&self) -> PathBuf {
        self.config.join("config.yaml")
    }

    pub fn snippets_file(&self) -> PathBuf {
        self.config.join("snippets.yaml")
    }

    pub fn state_dir(&self) -> PathBuf {
        self.state.clone()
    }

    /// The store creates this folder, so that it can tell a new log from an emptied one.
    pub fn log_dir(&self) -> PathBuf {
        self.state.join("log")
    }

    pub fn snapshots_dir(&self) -> PathBuf {
        self.state.join("snapshots")
    }

    /// For what can be read again from elsewhere, and so may be deleted at any time.
    pub fn cache_dir(&self) -> PathBuf {
        self.state.join("cache")
    }

    /// The copies of pictures that prompts name.
    pub fn pictures_dir(&self) -> PathBuf {
        self.state.join("pictures")
    }

    /// The turns that metering proxies have counted.
    pub fn metered_dir(&self) -> PathBuf {
        self.state.join("metered")
    }

    pub fn worktrees_dir(&self) -> PathBuf {
        self.data.join("worktrees")
    }

    /// Clones that muster made, for tasks of repositories that it knew no clone of.
    pub fn clones_dir(&self) -> PathBuf {
        self.data.join("clones")
    }

    pub fn sandboxes_dir(&self) -> PathBuf {
        self.data.join("sandboxes")
    }

    pub fn terminals_dir(&self) -> PathBuf {
        self.state.join("terminals")
    }

    /// For what must outlast a crash but stay out of the log, such as a spawn's environment.
    pub fn pending_dir(&self) -> PathBuf {
        self.state.join("pending")
    }

    /// Where agents' hooks leave their state. A confined agent may write here.
    pub fn reports_dir(&self) -> PathBuf {
        self.state.join("reports")
    }

    /// Where agents' status lines leave their usage windows. A confined agent may write here.
    pub fn windows_dir(&self) -> PathBuf {
        self.state.join("limits")
    }

    /// Empty. It was changed when someone last typed to a session.
    pub fn typing_file(&self) -> PathBuf {
        self.state.join("last-typed")
    }

    pub fn daemon_socket(&self) -> PathBuf {
        self.state.join("daemon.sock")
    }

    /// The bus's port, and the secret behind its tokens.
    pub fn bus_file(&self) -> PathBuf {
        self.state.join("bus.json")
    }

    pub fn daemon_lock(&self) -> PathBuf {
        self.state.join("daemon.lock")
    }

    pub fn diagnostic_log(&self) -> PathBuf {
        self.state.join("daemon.log")
    }

    /// Where the diagnostic log goes once it is full.
    pub fn older_diagnostic_log(&self) -> PathBuf {
        self.state.join("daemon.log.1")
    }

    /// The path that agents' hooks call, which keeps working after muster is upgraded or moved.
    pub fn stable_binary(&self) -> PathBuf {
        self.state.join("bin").join("muster")
    }

    /// Points [`Self::stable_binary`] at `binary`, with no moment at which it is missing.
    pub fn link_binary(&self, binary: &Path) -> Result<(), Problem> {
        let link = self.stable_binary();
        // Resolved first, because a process started through the link must not point it at itself.
        let linked = binary.canonicalize().and_then(|binary| {
            files::create_private_dir(&self.state.join("bin"))?;
            let is_there = link.canonicalize().is_ok_and(|present| present == binary);
            if is_there { Ok(()) } else { files::replace_symlink(&binary, &link) }
        });
        linked.map_err(|error| {
            Problem::new(format!("Cannot link {} to {}", link.display(), binary.display()))
                .because(error)
                .hint("Check that the binary still exists and that the folder is writable.")
        })
    }

    /// What `~` stands for.
    pub fn user_home(&self) -> Option<&Path> {
        self.user_home.as_deref()
    }

    pub fn expand_tilde(&self, path: &Path) -> PathBuf {
        expand_tilde(path, self.user_home())
    }

    /// The variables that lead another process to this same home, whatever it had before.
    pub fn variables(&self) -> Vec<(String, String)> {
        let pair = |name: &str, dir: &Path| (name.to_owned(), dir.to_string_lossy().into_owned());
        if self.config == self.state && self.state == self.data {
            return vec![pair("MUSTER_HOME", &self.state)];
        }
        let base = |name, dir: &Path| pair(name, dir.parent().unwrap_or(dir));
        vec![
            pair("MUSTER_HOME", Path::new("")),
            base("XDG_CONFIG_HOME", &self.config),
            base("XDG_STATE_HOME", &self.state),
            base("XDG_DATA_HOME", &self.data),
        ]
    }

    pub(crate) fn under(dir: PathBuf, user_home: Option<PathBuf>) -> Self {
        Self { config: dir.clone(), state: dir.clone(), data: dir, user_home }
    }

    fn from_variables(
        variable: impl Fn(&str) -> Option<OsString>,
        user_home: Option<PathBuf>,
    ) -> Result<Self, Problem> {
        let user_home = user_home.filter(|dir| dir.is_absolute());
        let path = |name| variable(name).filter(|value| !value.is_empty()).map(PathBuf::from);
        let home = if let Some(dir) = path("MUSTER_HOME") {
            let dir = std::path::absolute(expand_tilde(&dir, user_home.as_deref()));
            let dir = dir.map_err(|error| {
                Problem::new("Cannot tell which folder MUSTER_HOME names")
                    .because(error)
                    .hint("Set MUSTER_HOME to an absolute path.")
            })?;
            Self::under(dir.components().collect(), user_home)
        } else {
            // The XDG specification says to ignore a relative path.
            let folder = |name, fallback| {
                path(name)
                    .filter(|dir| dir.is_absolute())
                    .or_else(|| Some(user_home.as_ref()?.join(fallback)))
                    .map(|dir| dir.join("muster"))
                    .ok_or_else(|| {
                        Problem::new("Cannot find your home folder")
                            .hint("Set HOME, or MUSTER_HOME, to an absolute path.")
                    })
            };
            Self {
                config: folder("XDG_CONFIG_HOME", ".config")?,
                state: folder("XDG_STATE_HOME", ".local/state")?,
                data: folder("XDG_DATA_HOME", ".local/share")?,
                user_home,
            }
        };
        match [&home.config, &home.state, &home.data].iter().find(|dir| dir.to_str().is_none()) {
            Some(dir) => Err(Problem::new(format!("Cannot keep files in {}", dir.display()))
                .because("the path is not valid UTF-8")
                .hint("Set MUSTER_HOME to a folder whose path is.")),
            None => Ok(home),
        }
    }
}

/// `path` with a leading `~` replaced by the user's home. `~name` is left alone.
pub(crate) fn expand_tilde(path: &Path, user_home: Option<&Path>) -> PathBuf {
    match (path.strip_prefix("~"), user_home) {
        (Ok(rest), Some(user_home)) => user_home.iter().chain(rest).collect(),
        _ => path.to_owned(),
    }
}

#[cfg(test)]
mod tests;
