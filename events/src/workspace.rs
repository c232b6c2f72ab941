//! A workspace: one piece of work, and the folder where it happens.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Checkpoint, CommandKey, Layout, Life, Seq, Timestamp, WorkspaceId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Workspace {
    pub id: WorkspaceId,
    pub site: Site,
    pub purpose: Purpose,
    /// The task that it is for.
    pub link: Option<crate::work::TaskLink>,
    pub state: WorkspaceState,
    pub created_at: Timestamp,
    /// The record that asked for it, which causes the outcome.
    pub intent: Seq,
    /// The key of the command that asked for it, under which its environment waits.
    pub request: Option<CommandKey>,
    pub pinned: bool,
    pub readiness: crate::Readiness,
    pub changes: crate::Changes,
    pub conflicts: Vec<crate::Conflict>,
    pub layout: Layout,
    /// Snippets confirmed as delivered here, newest first.
    pub snippets: Vec<String>,
    /// The latest.
    pub checkpoint: Option<Checkpoint>,
    pub life: Life,
}

/// Where a workspace's files are.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Site {
    pub kind: SiteKind,
    pub path: PathBuf,
    pub branch: Option<String>,
    /// The commit that a worktree's branch started from.
    pub base: Option<String>,
    /// The full name of the branch that it started from. Its work is meant for that, or else for
    /// the default branch.
    pub base_branch: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "SiteKind", rename_all = "snake_case")]
pub enum SiteKind {
    /// A git worktree that muster made or adopted.
    Worktree,
    /// A folder of muster's own, in no repository.
    Scratch,
    /// A folder that is the user's, and that muster never removes.
    Here,
}

crate::open_enum!(SiteKind, otherwise Here);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "Purpose", rename_all = "snake_case")]
pub enum Purpose {
    /// Its agents are briefed to plan and direct work across repositories.
    Coordination,
    #[default]
    Work,
}

crate::open_enum!(Purpose, otherwise Work);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "WorkspaceState", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WorkspaceState {
    /// Its folder is still being made, or built again.
    Creating,
    Live,
    /// Its sessions are ending, and then its checkout is saved and removed.
    Closing,
    /// With no sessions, and no checkout if it is a worktree. Its work is saved.
    Parked,
    /// Parked, hidden, and never swept.
    Archived,
}

crate::open_enum!(WorkspaceState, otherwise Archived);

impl WorkspaceState {
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// It has a folder to work in, or is about to.
    pub(crate) fn is_open(self) -> bool {
        matches!(self, Self::Creating | Self::Live)
    }
}
