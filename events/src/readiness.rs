//! What makes a workspace ready to run: its ports, and the sessions that set it up and tear it down.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Phase, Program, Session, SessionView, State, View, WorkspaceId};

/// How the latest preparation of a workspace's folder left it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Readiness {
    /// Its own ports, which it keeps for as long as it is listed.
    pub ports: Option<Ports>,
    /// The digest of the repository's own config file, if that was left out for want of approval.
    pub unapproved: Option<String>,
    /// What could not be put in place.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Ports {
    pub first: u16,
    pub last: u16,
}

impl Ports {
    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }
}

impl fmt::Display for Ports {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.first, self.last)
    }
}

/// Commands from the config. They are read when the session starts, and so stay out of the log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Chore {
    Setup,
    Teardown,
}

impl Chore {
    /// Its key in the config.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// What the daemon found as it prepared a folder.
#[derive(Clone, Debug, Default)]
pub struct Prepared {
    /// Ranges that nothing listens on, best first. Another workspace may have taken one since.
    pub free_ports: Vec<Ports>,
    pub unapproved: Option<String>,
    pub warnings: Vec<String>,
    /// There are set-up commands, and they are due.
    pub wants_setup: bool,
}

impl State {
    /// The session that does this chore in a workspace, ended or not.
    pub fn chore_in(&self, workspace: &WorkspaceId, chore: Chore) -> Option<&Session> {
        self.sessions_of(workspace).find(|session| session.program == Program::Chore(chore))
    }

    /// Agents and commands start once set-up has ended, however it went. A shell does not wait,
    /// so that there is always a way in.
    pub fn awaits_setup(&self, session: &Session) -> bool {
        session.phase == Phase::Spawning
            && matches!(session.program, Program::Agent { .. } | Program::Command { .. })
            && (self.chore_in(&session.workspace, Chore::Setup))
                .is_some_and(|setup| !setup.state().has_ended())
    }

    pub fn is_approved(&self, repository: &str, digest: &str) -> bool {
        self.approvals.get(repository).is_some_and(|all| all.iter().any(|it| it == digest))
    }

    pub fn ports_are_taken(&self, ports: Ports) -> bool {
        self.workspaces.values().filter_map(|it| it.readiness.ports).any(|it| it.overlaps(ports))
    }
}

impl View {
    /// The session that does this chore in a workspace, ended or not.
    pub fn chore_in(&self, workspace: &WorkspaceId, chore: Chore) -> Option<&SessionView> {
        self.sessions.values().find(|it| it.workspace == *workspace && it.chore == Some(chore))
    }

    /// The set-up that has to end before this session starts.
    pub fn awaited_setup(&self, session: &SessionView) -> Option<&SessionView> {
        self.chore_in(&session.workspace, Chore::Setup).filter(|setup| session.awaits(setup))
    }
}

impl SessionView {
    /// Whether `other`, in the same workspace, is set-up that has to end before this one starts.
    pub fn awaits(&self, other: &Self) -> bool {
        let is_shell = self.agent.is_none() && self.command.is_none();
        let may_wait = self.is_live() && self.pid.is_none() && self.chore.is_none() && !is_shell;
        may_wait && other.chore == Some(Chore::Setup) && other.is_live()
    }
}

/// What set-up would do in a workspace now. It has the names of variables, never their values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SetupPlan {
    pub workspace: WorkspaceId,
    pub ports: Option<Ports>,
    pub env: Vec<String>,
    pub mounts: Vec<String>,
    pub scripts: Vec<String>,
    /// How many files `.worktreeinclude` names.
    pub included: usize,
    pub setup: Vec<String>,
    pub teardown: Vec<String>,
    /// Until it is approved, nothing above comes from it.
    pub file: Option<RepositoryFile>,
    pub warnings: Vec<String>,
}

/// A repository's own config file, as one checkout has it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RepositoryFile {
    pub path: std::path::PathBuf,
    pub text: String,
    pub digest: String,
    pub approved: bool,
}

impl SetupPlan {
    /// A line for each thing.
    pub fn summary(&self) -> Vec<String> {
        let included =
            (self.included > 0).then(|| format!("{} by .worktreeinclude", self.included));
        let lists = [
            ("Ports", self.ports.map(|ports| ports.to_string()).unwrap_or_default()),
            ("Variables", self.env.join(", ")),
            ("Mounts", self.mounts.join(", ")),
            ("Scripts", self.scripts.join(", ")),
            ("Copies", included.unwrap_or_default()),
            ("Set-up", self.setup.join("\n")),
            ("Tear-down", self.teardown.join("\n")),
        ];
        let line = |(label, text): &(&str, String)| {
            let text = if text.is_empty() { "none" } else { text.trim_end() };
            format!("{label:<10} {}", text.replace('\n', "\n           "))
        };
        let warnings = self.warnings.iter().map(|warning| format!("Warning    {warning}"));
        lists.iter().map(line).chain(warnings).collect()
    }
}

impl RepositoryFile {
    /// With every character spelled out that could hide a part of it from whoever approves it.
    pub fn shown(&self) -> String {
        let mut shown = String::new();
        for c in self.text.trim_end().replace("\r\n", "\n").chars() {
            match c {
                '\n' | '\t' | '\\' | '\'' | '"' => shown.push(c),
                _ => shown.extend(c.escape_debug()),
            }
        }
        shown
    }
}
