//! The facts that the log holds. The workspace and session that one concerns are on its record.
//!
//! The log stores a variant by its position and its fields in order. So a released variant never
//! moves or changes, new ones go at the end, and no field uses `flatten` or `skip_serializing_if`.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{
    Activity, Conversation, Ending, HoldReason, Limit, Placement, Problem, Program, PromptId,
    PromptKind, Purpose, SessionId, Settings, Site, Source, Text, WorkspaceId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    #[serde(rename = "daemon.started")]
    DaemonStarted { version: String, pid: u32 },
    #[serde(rename = "actor.restarted")]
    ActorRestarted { actor: String, reason: String },
    #[serde(rename = "settings.changed")]
    SettingsChanged(Settings),

    #[serde(rename = "repository.added")]
    RepositoryAdded { repository: String, path: PathBuf },
    #[serde(rename = "repository.folded")]
    RepositoryFolded { repository: String, folded: bool },
    #[serde(rename = "repository.removed")]
    RepositoryRemoved { repository: String },

    #[serde(rename = "workspace.requested")]
    WorkspaceRequested { site: Site, purpose: Purpose },
    #[serde(rename = "workspace.created")]
    WorkspaceCreated { path: PathBuf, branch: Option<String> },
    /// It could not be made, and nothing of it is left.
    #[serde(rename = "workspace.failed")]
    WorkspaceFailed { problem: Problem },
    #[serde(rename = "workspace.pinned")]
    WorkspacePinned { pinned: bool },
    #[serde(rename = "workspace.archived")]
    WorkspaceArchived {},
    #[serde(rename = "workspace.resumed")]
    WorkspaceResumed {},

    #[serde(rename = "session.requested")]
    SessionRequested { program: Program, placement: Placement },
    #[serde(rename = "session.spawned")]
    SessionSpawned { run: u32, pid: u32, holder_pid: u32, agent_home: Option<PathBuf> },
    #[serde(rename = "session.state_changed")]
    SessionStateChanged(Activity),
    #[serde(rename = "session.conversation_changed")]
    SessionConversationChanged(Conversation),
    #[serde(rename = "session.model_changed")]
    SessionModelChanged { model: String, effort: Option<String> },
    #[serde(rename = "session.background_changed")]
    SessionBackgroundChanged { jobs: u32 },
    #[serde(rename = "session.limit_hit")]
    SessionLimitHit(Limit),
    #[serde(rename = "session.limit_ended")]
    SessionLimitEnded {},
    #[serde(rename = "session.error_reported")]
    SessionErrorReported { message: Text },
    #[serde(rename = "session.stop_requested")]
    SessionStopRequested { close: bool },
    #[serde(rename = "session.restart_requested")]
    SessionRestartRequested {},
    #[serde(rename = "session.exited")]
    SessionExited { ending: Ending, code: Option<i32>, signal: Option<i32> },
    /// It could not be run, or its holder is gone.
    #[serde(rename = "session.failed")]
    SessionFailed { ending: Ending, problem: Problem },
    #[serde(rename = "session.closed")]
    SessionClosed {},

    #[serde(rename = "prompt.queued")]
    PromptQueued { prompt: PromptId, text: Text, kind: PromptKind, snippet: Option<String> },
    #[serde(rename = "prompt.held")]
    PromptHeld { prompt: PromptId, reason: HoldReason },
    #[serde(rename = "prompt.released")]
    PromptReleased { prompt: PromptId },
    #[serde(rename = "prompt.dispatched")]
    PromptDispatched { prompt: PromptId, mark: Option<u64> },
    #[serde(rename = "prompt.written")]
    PromptWritten { prompt: PromptId },
    #[serde(rename = "prompt.submitted")]
    PromptSubmitted { prompt: PromptId, source: Source, last: bool },
    #[serde(rename = "prompt.answered")]
    PromptAnswered { prompt: PromptId },
    #[serde(rename = "prompt.interrupted")]
    PromptInterrupted { prompt: PromptId, reason: String },
    #[serde(rename = "prompt.unconfirmed")]
    PromptUnconfirmed { prompt: PromptId, reason: String },
    #[serde(rename = "prompt.failed")]
    PromptFailed { prompt: PromptId, reason: String },
    #[serde(rename = "prompt.cancelled")]
    PromptCancelled { prompt: PromptId, reason: String },

    /// On the record of the session that receives it.
    #[serde(rename = "handoff.sent")]
    HandoffSent { from_workspace: WorkspaceId, from: SessionId, prompt: PromptId },
}

impl Event {
    /// The free text in this event, which the log stores beside it.
    pub fn text_mut(&mut self) -> Option<&mut Text> {
        match self {
            Self::PromptQueued { text, .. }
            | Self::SessionStateChanged(Activity { evidence: text, .. })
            | Self::SessionLimitHit(Limit { message: text, .. })
            | Self::SessionErrorReported { message: text } => Some(text),
            _ => None,
        }
    }

    /// The prompt whose delivery this event is a step of.
    pub fn prompt(&self) -> Option<PromptId> {
        match self {
            Self::PromptQueued { prompt, .. }
            | Self::PromptHeld { prompt, .. }
            | Self::PromptReleased { prompt }
            | Self::PromptDispatched { prompt, .. }
            | Self::PromptWritten { prompt }
            | Self::PromptSubmitted { prompt, .. }
            | Self::PromptAnswered { prompt }
            | Self::PromptInterrupted { prompt, .. }
            | Self::PromptUnconfirmed { prompt, .. }
            | Self::PromptFailed { prompt, .. }
            | Self::PromptCancelled { prompt, .. } => Some(*prompt),
            _ => None,
        }
    }
}
