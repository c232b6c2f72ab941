//! What the rules need to know about the present, derived from the log.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::bus::Bus;
use crate::task::Inbox;
use crate::{PromptId, Seq, Session, SessionId, Settings, Timestamp, Workspace, WorkspaceId};

/// Items sit behind `Arc`, so a copy is cheap and two copies show at a glance what differs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct State {
    /// The last record applied, and its time.
    pub seq: Seq,
    pub at: Timestamp,
    pub settings: Settings,
    pub repositories: BTreeMap<String, Repository>,
    /// For each repository, the digests of its own config file that a person has approved.
    pub approvals: BTreeMap<String, Vec<String>>,
    /// The scratch workspaces are hidden in the sidebar.
    pub scratch_folded: bool,
    pub workspaces: BTreeMap<WorkspaceId, Arc<Workspace>>,
    pub sessions: BTreeMap<SessionId, Arc<Session>>,
    pub observed: Arc<crate::Observed>,
    pub inbox: Inbox,
    /// How many there have ever been, which gives the next id.
    pub session_count: u64,
    pub prompt_count: u64,
    pub bus: Arc<Bus>,
    /// Snippets confirmed as delivered, newest first.
    pub recent_snippets: Vec<String>,
    /// Oldest first.
    pub handoffs: Vec<Handoff>,
    /// What `undo` can reverse, oldest first.
    pub deeds: Vec<crate::Deed>,
}

impl State {
    /// Goes up whenever `apply` or the shape of State changes. Snapshots of another are ignored.
    pub const VERSION: u32 = 1;

    pub fn workspace(&self, id: &WorkspaceId) -> Result<&Arc<Workspace>, crate::Problem> {
        let found = self.workspaces.get(id);
        found.ok_or_else(|| crate::find::no_workspace(id.as_str(), self.workspaces.keys()))
    }

    pub fn sessions_of(&self, workspace: &WorkspaceId) -> impl Iterator<Item = &Session> {
        self.sessions.values().map(Arc::as_ref).filter(move |s| s.workspace == *workspace)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Repository {
    /// The main checkout, or the bare repository.
    pub path: PathBuf,
    /// Its workspaces are hidden in the sidebar.
    pub folded: bool,
}

/// One agent's output, sent to another.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Handoff {
    pub at: Timestamp,
    pub from_workspace: WorkspaceId,
    pub from: SessionId,
    pub to_workspace: WorkspaceId,
    pub to: SessionId,
    pub prompt: PromptId,
}
