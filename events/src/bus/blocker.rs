//! What someone has said stands in the way of a piece of work. It lasts until it is cleared.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Problem, Seq, SessionId, TaskId, Text, Timestamp, View, WorkspaceId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Blocker {
    /// The record that reported it.
    pub record: Seq,
    pub at: Timestamp,
    pub on: Blocked,
    /// Who reported it, unless that was from outside any session.
    pub by: Option<SessionId>,
    pub kind: BlockerKind,
    pub reason: Text,
}

/// What is blocked. Each has one blocker at most.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Blocked {
    Task(TaskId),
    /// One that has no task.
    Workspace(WorkspaceId),
}

impl fmt::Display for Blocked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Task(id) => id.fmt(f),
            Self::Workspace(id) => id.fmt(f),
        }
    }
}

/// What it takes to go on.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "BlockerKind", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BlockerKind {
    Decision,
    Dependency,
    Access,
    Review,
    #[default]
    Other,
}

crate::open_enum!(BlockerKind, otherwise Other);

impl BlockerKind {
    pub const ALL: [Self; 5] =
        [Self::Decision, Self::Dependency, Self::Access, Self::Review, Self::Other];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn named(name: &str) -> Result<Self, Problem> {
        Self::ALL.into_iter().find(|kind| kind.name() == name).ok_or_else(|| {
            Problem::usage(format!("{name:?} is not a kind of blocker"))
                .hint(format!("Use one of: {}.", Self::ALL.map(Self::name).join(", ")))
        })
    }
}

impl fmt::Display for Blocker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by = self.by.map(|id| format!(", says {id}")).unwrap_or_default();
        write!(f, "{}{by}: {}", self.kind.name(), self.reason)
    }
}

impl View {
    /// A task, or a workspace, which stands for its task if it has one.
    pub fn find_blocked(&self, name: &str) -> Result<Blocked, Problem> {
        match self.find_workspace(name) {
            Ok(it) => {
                Ok(it.task.clone().map_or(Blocked::Workspace(it.workspace.clone()), Blocked::Task))
            }
            Err(problem) if !name.contains(['#', ':']) && name.parse::<u32>().is_err() => {
                Err(problem)
            }
            Err(_) => Ok(Blocked::Task(self.find_task(name)?.task.clone())),
        }
    }

    /// An issue and the pull request that it has joined share theirs.
    pub fn blocker_of(&self, task: &TaskId) -> Option<&Blocker> {
        let lead = |id| self.lead(id).map_or(id, |row| &row.task);
        let mut blockers = self.overview.blockers.iter();
        blockers.find(|it| matches!(&it.on, Blocked::Task(id) if lead(id) == lead(task)))
    }
}
