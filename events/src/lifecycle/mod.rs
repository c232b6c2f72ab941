//! A workspace's life after it is made: closing, resuming, parking, reaping, and undoing those.

mod apply;
mod words;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use self::apply::apply;
use crate::limits::REAPED_RETENTION;
use crate::{
    Checkpoint, CommandKey, Conversation, Problem, Program, Revision, Seq, Session, Text,
    Timestamp, Turn, Workspace, WorkspaceId, WorkspaceState,
};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Life {
    /// What its actor has been asked to do, and has not yet done.
    pub errand: Option<Errand>,
    pub turn: Option<Turn>,
    /// The agents that `resume` starts again.
    pub agents: Vec<PastAgent>,
    /// It is live, but its folder is gone.
    pub missing: bool,
    /// Set-up has been started in it at least once.
    pub is_set_up: bool,
    /// The workspace from which `muster child` made it.
    pub parent: Option<WorkspaceId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Errand {
    pub work: ErrandKind,
    /// The record that asked for it, and that record's command.
    pub intent: Seq,
    pub request: Option<CommandKey>,
    /// The state to which a failure returns the workspace.
    pub was: WorkspaceState,
    /// An agent was running when it was asked for.
    pub had_agents: bool,
    /// Tear-down has been started for it, or was left over from a close that it stopped.
    pub is_torn_down: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ErrandKind {
    Close(Closing),
    Rebuild,
    Park { label: String },
    Unpark,
    Restore(Revision),
}

impl ErrandKind {
    /// How it goes in a world where nothing is in the way. A rebuild ends as making a workspace does.
    pub(crate) fn plain_outcome(&self) -> Option<Done> {
        Some(match self {
            Self::Close(closing) => {
                Done::Removed { saved: None, reaped: *closing == Closing::Reap }
            }
            Self::Rebuild => return None,
            Self::Park { .. } => Done::Parked(None),
            Self::Unpark => Done::Unparked,
            Self::Restore(_) => Done::Restored,
        })
    }
}

/// What becomes of a workspace once its checkout is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Closing {
    /// It is parked, or reaped if its work has landed.
    Close,
    /// It is hidden, and its branch stays.
    Archive,
    /// It is reaped, or else left as it is.
    Reap,
}

/// What happens to a worktree when a person closes its last session.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum OnClose {
    #[default]
    Ask,
    Park,
    Keep,
}

/// An agent whose session has closed, as far as it takes to carry on with it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PastAgent {
    pub program: Program,
    pub conversation: Option<Conversation>,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl PastAgent {
    fn of(session: &Session) -> Option<Self> {
        let Session { program, conversation, model, effort, .. } = session.clone();
        program.agent().is_some().then_some(Self { program, conversation, model, effort })
    }
}

/// What was kept of a checkout when it was removed.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Saved {
    /// The `wip:` commit that its branch was given.
    pub commit: Option<String>,
    /// Where the files are that git cannot hold.
    pub folder: PathBuf,
    /// The first few ignored files and submodules there.
    pub set_aside: Vec<PathBuf>,
    /// Why some of its work is saved privately and is not on its branch.
    pub off_branch: Option<String>,
}

/// Something that `undo` can reverse.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deed {
    pub workspace: WorkspaceId,
    /// The record that says it was done, and its time.
    pub seq: Seq,
    pub at: Timestamp,
    /// Deeds of one command are undone together.
    pub request: Option<CommandKey>,
    pub had_agents: bool,
    pub kind: DeedKind,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DeedKind {
    Closed,
    Archived { was: WorkspaceState },
    Reaped { workspace: Arc<Workspace>, root: PathBuf },
    Restored { intent: Seq },
}

impl Deed {
    /// When what was saved of a reaped workspace is deleted.
    pub fn expiry(&self) -> Option<Timestamp> {
        matches!(self.kind, DeedKind::Reaped { .. }).then(|| self.at.plus(REAPED_RETENTION))
    }
}

/// What a workspace's actor, or the one that watches them all, has to tell.
#[derive(Clone, Debug)]
pub enum LifeOutcome {
    /// Of the errand that this record asked for.
    Done(Seq, Result<Done, Problem>),
    /// With the turn that it follows, and that turn's prompt.
    Checkpoint(Checkpoint, Option<(Turn, Text)>),
    Folder {
        missing: bool,
    },
    /// It is parked, and looks as if it had landed.
    SweepDue,
    /// What was saved by the reap in this record is gone.
    Expired(Seq),
}

#[derive(Clone, Debug)]
pub enum Done {
    Removed { saved: Option<Saved>, reaped: bool },
    Parked(Option<String>),
    Unparked,
    Restored,
}

/// The newest commit of a workspace's branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LastCommit {
    pub id: String,
    pub at: Timestamp,
    pub subject: String,
}

/// What git adds to the View for a listing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Listing {
    pub last_commits: BTreeMap<WorkspaceId, LastCommit>,
    /// The parked workspaces that had landed, and that it has reaped.
    pub swept: Vec<WorkspaceId>,
}

/// Whether a worktree may be reaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verdict {
    pub workspace: WorkspaceId,
    /// Why it must be kept. `None` if it may go.
    pub reason: Option<String>,
}

impl Workspace {
    /// Its errand, unless that is a close and a session other than its tear-down has yet to end.
    pub fn errand_due(&self, state: &crate::State) -> Option<&Errand> {
        let is_occupied = || {
            state.sessions_of(&self.id).any(|it| it.program.chore() != Some(crate::Chore::Teardown))
        };
        self.life
            .errand
            .as_ref()
            .filter(|it| !matches!(it.work, ErrandKind::Close(_)) || !is_occupied())
    }

    /// Names its private refs and saved files. A later workspace of the same name has another.
    pub fn key(&self) -> String {
        format!("{}-{:x}", self.id.name(), self.created_at.0)
    }

    /// The name and the time of making that a [key](Self::key) stands for.
    pub fn split_key(key: &str) -> Option<(&str, Timestamp)> {
        let (name, time) = key.rsplit_once('-')?;
        Some((name, Timestamp(i64::from_str_radix(time, 16).ok()?)))
    }
}
