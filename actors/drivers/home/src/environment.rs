//! The variables that a process is given, as a value that can be sent, kept and cleaned.
//!
//! Values are often secrets, so `Debug` shows the names alone.

use std::collections::{BTreeMap, btree_map};
use std::fmt;
use std::path::{Path, PathBuf};

use muster_events::Problem;
use rustix::fs::Access;
use serde::{Deserialize, Serialize};

use crate::home::expand_tilde;

#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Environment(BTreeMap<String, String>);

const PROVIDED: &str = "MUSTER_PROVIDED";
/// Starts the name of a variable that holds a lent value, a space, and the value before that.
const LENT: &str = "MUSTER_LENT_";

/// Variables that say where a process is running. A final `*` stands for any ending.
const AGENT_IDENTITY: &[&str] = &[
    // A muster session.
    "MUSTER_LENT_*",
    "MUSTER_SESSION MUSTER_WORKSPACE MUSTER_TERMINAL MUSTER_BUS_* MUSTER_PROFILE*",
    // An agent's session. The agent's settings and credentials have other names, and stay.
    "AI_AGENT CLAUDECODE CLAUDE_CODE_ENTRYPOINT CLAUDE_CODE_SSE_PORT CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_CHILD_SESSION CLAUDE_CODE_EXECPATH CLAUDE_ENV_FILE CLAUDE_PROJECT_DIR",
    "CODEX_THREAD_ID CODEX_SESSION_ID CODEX_CI CODEX_SANDBOX* CURSOR_AGENT CURSOR_TRACE_ID",
    "COPILOT_CLI COPILOT_AGENT_SESSION_ID OPENCODE OPENCODE_PID GEMINI_CLI",
];
const PLACE_IDENTITY: &[&str] = &[
    // A workspace.
    "MUSTER_ROOT MUSTER_PORT* MUSTER_PROVIDED",
    // The host terminal.
    "TMUX TMUX_PANE STY WINDOW ZELLIJ* TERM_PROGRAM* TERM_SESSION_ID TERMINAL_EMULATOR TERMCAP",
    "KITTY_* WEZTERM_* ALACRITTY_* GHOSTTY_* ITERM_* KONSOLE_* GNOME_TERMINAL_* LC_TERMINAL*",
    "VTE_VERSION XTERM_VERSION WT_SESSION WT_PROFILE_ID WINDOWID INSIDE_EMACS COLUMNS LINES",
    // One repository, as git names it to its hooks and aliases.
    "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_PREFIX GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH",
    "GIT_IMPLICIT_WORK_TREE GIT_GRAFT_FILE GIT_SHALLOW_FILE",
];

impl Environment {
    /// This process's variables, less those that are not UTF-8.
    pub fn current() -> Self {
        std::env::vars_os()
            .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
            .collect()
    }

    /// What a new login shell has once its start-up files have run, starting from `base`.
    pub fn login(base: &Self) -> Result<Self, Problem> {
        crate::login::read(base, muster_events::limits::LOGIN_SHELL_WAIT)
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    pub fn set(&mut self, name: impl Into<String>, value: impl Into<String>) {
        self.0.insert(name.into(), value.into());
    }

    /// For a value that ends with the session, and has no space. [`Self::without_identity`] puts
    /// the present one back.
    pub fn set_for_this_session(&mut self, name: &str, value: &str) {
        self.set(
            format!("{LENT}{name}"),
            format!("{value} {}", self.get(name).unwrap_or_default()),
        );
        self.set(name, value);
    }

    pub fn remove(&mut self, name: &str) -> Option<String> {
        self.0.remove(name)
    }

    /// Names and values, in the order of the names.
    pub fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Without whatever would make a new process think that it is inside the caller's session,
    /// agent, terminal or repository.
    pub fn without_identity(&self) -> Self {
        let provided: Vec<_> = self.get(PROVIDED).unwrap_or_default().split(' ').collect();
        self.without_agent()
            .iter()
            .filter(|(name, _)| !is_among(PLACE_IDENTITY, name) && !provided.contains(name))
            .collect()
    }

    /// Adds what one repository's config gives its sessions. The new names count as identity, so
    /// that a workspace made from inside such a session does not inherit them.
    pub fn provide(&mut self, provided: Self) {
        let new = provided.iter().map(|(name, _)| name).filter(|name| self.get(name).is_none());
        let new = new.collect::<Vec<_>>().join(" ");
        self.extend(provided.into_iter().chain((!new.is_empty()).then(|| (PROVIDED.into(), new))));
    }

    /// For an agent that shares the caller's terminal, and is no part of its session.
    pub fn without_agent(&self) -> Self {
        let kept = self.iter().filter(|(name, _)| !is_among(AGENT_IDENTITY, name));
        kept.filter_map(|(name, value)| {
            match self.get(&format!("{LENT}{name}")).and_then(|both| both.split_once(' ')) {
                Some((lent, before)) if lent == value => {
                    (!before.is_empty()).then_some((name, before))
                }
                _ => Some((name, value)),
            }
        })
        .collect()
    }

    /// The executable that a process with these variables, standing in `cwd`, means by `program`.
    pub fn which(&self, program: &str, cwd: &Path) -> Option<PathBuf> {
        let user_home = self.get("HOME").map(Path::new);
        let locate = |path: &str| cwd.join(expand_tilde(Path::new(path), user_home));
        let found = if program.contains('/') {
            Some(locate(program)).filter(|path| is_executable(path))
        } else {
            let folders = self.get("PATH").unwrap_or("/usr/bin:/bin").split(':');
            folders.map(|folder| locate(folder).join(program)).find(|path| is_executable(path))
        };
        found.map(|path| path.components().collect())
    }

    /// `SHELL` if that can be run, else `/bin/sh`.
    pub fn shell(&self) -> String {
        let shell = self.get("SHELL").and_then(|shell| self.which(shell, Path::new("/")));
        shell.map_or_else(|| "/bin/sh".to_owned(), |path| path.to_string_lossy().into_owned())
    }
}

fn is_among(groups: &[&str], name: &str) -> bool {
    groups.iter().flat_map(|group| group.split(' ')).any(|pattern| {
        pattern.strip_suffix('*').map_or(name == pattern, |prefix| name.starts_with(prefix))
    })
}

fn is_executable(path: &Path) -> bool {
    path.is_file() && rustix::fs::access(path, Access::EXEC_OK).is_ok()
}

impl<Name: Into<String>, Value: Into<String>> FromIterator<(Name, Value)> for Environment {
    fn from_iter<I: IntoIterator<Item = (Name, Value)>>(variables: I) -> Self {
        let mut environment = Self::default();
        environment.extend(variables);
        environment
    }
}

impl<Name: Into<String>, Value: Into<String>> Extend<(Name, Value)> for Environment {
    fn extend<I: IntoIterator<Item = (Name, Value)>>(&mut self, variables: I) {
        variables.into_iter().for_each(|(name, value)| self.set(name, value));
    }
}

impl IntoIterator for Environment {
    type Item = (String, String);
    type IntoIter = btree_map::IntoIter<String, String>;

    fn into_iter(self) -> Self::IntoIter {
        self.0.into_iter()
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

#[cfg(test)]
mod tests;
