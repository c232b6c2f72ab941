//! What frontends can ask for, and what they hear back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::bus::{Blocked, BlockerKind, NoteScope, Role};
use crate::task::{TaskId, WriteAction};
use crate::work::{Assignment, Policy, Switch};
use crate::{
    NoteId, Placement, PromptId, PromptKind, Purpose, QuestionId, Record, Seq, SessionId, Text,
    Timestamp, WorkspaceId,
};

/// A request that may be refused.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type")]
pub enum Command {
    /// Lists the repository that `folder` is in, before it has a workspace.
    #[serde(rename = "repository.add")]
    AddRepository { folder: PathBuf },
    /// Takes a repository with no workspace off the list. No file is touched.
    #[serde(rename = "repository.remove")]
    RemoveRepository { repository: String },
    /// Hides a repository's workspaces in the sidebar, or shows them again.
    #[serde(rename = "repository.fold")]
    FoldRepository { repository: String, folded: bool },
    /// Lets the repository's own config file count, wherever it has this digest. Only for a person.
    #[serde(rename = "repository.approve")]
    Approve { repository: String, digest: String },
    /// Withdraws every approval of the repository's own config file.
    #[serde(rename = "repository.revoke")]
    Revoke { repository: String },

    /// Makes a workspace, and with `start` its first session.
    #[serde(rename = "workspace.new")]
    NewWorkspace(NewWorkspace),
    /// Puts its links, scripts and copied files in place again, and runs its set-up commands.
    #[serde(rename = "workspace.set_up")]
    SetUp { workspace: WorkspaceId },
    /// Pins a workspace, or unpins it.
    #[serde(rename = "workspace.pin")]
    Pin { workspace: WorkspaceId, pinned: bool },
    /// Ends its sessions, saves and removes a worktree's checkout, and reaps it if it has landed.
    /// `force` also ends an agent's background work.
    #[serde(rename = "workspace.close")]
    Close {
        workspace: WorkspaceId,
        #[serde(default)]
        force: bool,
    },
    /// As `workspace.close`, but hides it and never reaps it.
    #[serde(rename = "workspace.archive")]
    Archive {
        workspace: WorkspaceId,
        #[serde(default)]
        force: bool,
    },
    /// Builds its folder again, and starts its agents on their conversations.
    #[serde(rename = "workspace.resume")]
    Resume {
        workspace: WorkspaceId,
        #[serde(default)]
        no_agent: bool,
    },
    /// Reaps those of these worktrees that have landed, and are clean and unused.
    #[serde(rename = "workspace.reap")]
    Reap { workspaces: Vec<WorkspaceId> },
    /// Reverses the last close, archive, reap or restore, of the named workspace or of any.
    #[serde(rename = "workspace.undo")]
    Undo { workspace: Option<String> },
    /// Makes a workspace of the linked worktree that `folder` is in.
    #[serde(rename = "workspace.adopt")]
    Adopt { folder: PathBuf, name: Option<String> },
    /// Says for which workspace, or for which agent outside muster, a workspace was made.
    #[serde(rename = "workspace.attribute")]
    Attribute {
        workspace: WorkspaceId,
        parent: Option<WorkspaceId>,
        agent: Option<crate::PastAgent>,
    },
    /// Turns the uncommitted changes into a `wip:` commit.
    #[serde(rename = "changes.park")]
    Park { workspace: WorkspaceId, label: Option<String> },
    /// Rewinds the parked commit.
    #[serde(rename = "changes.unpark")]
    Unpark { workspace: WorkspaceId },
    /// Makes the files those of the checkpoint with this number.
    #[serde(rename = "checkpoint.restore")]
    Restore { workspace: WorkspaceId, checkpoint: u32 },

    /// Starts one more session in a workspace.
    #[serde(rename = "session.spawn")]
    Spawn { workspace: WorkspaceId, start: Start, placement: Option<Placement> },
    /// Ends the process tree. Without `close` the session stays, and can be restarted.
    #[serde(rename = "session.stop")]
    Stop {
        session: SessionId,
        #[serde(default)]
        close: bool,
    },
    /// A new process on the same conversation. With `recover`, it is then told to carry on.
    #[serde(rename = "session.restart")]
    Restart {
        session: SessionId,
        #[serde(default)]
        recover: bool,
        /// Moves the conversation to this profile of the same agent.
        profile: Option<String>,
    },
    /// Tells a limited agent to carry on now. Asking twice tells it once.
    #[serde(rename = "session.continue")]
    Continue { session: SessionId },
    /// Clears the agent's context with its own command.
    #[serde(rename = "session.reset")]
    Reset { session: SessionId },

    /// Marks posts of a task as read: those with these nodes, or else all.
    #[serde(rename = "task.mark_read")]
    MarkRead {
        task: TaskId,
        #[serde(default)]
        posts: Vec<String>,
    },
    /// Hides a task until then, or with no time brings it back.
    #[serde(rename = "task.snooze")]
    Snooze { task: TaskId, until: Option<Timestamp> },
    /// Follows a task of the inbox even when no search finds it, or stops doing so.
    #[serde(rename = "task.watch")]
    Watch { task: TaskId, watched: bool },
    /// Changes something on GitHub. The answer's `seq` is the write's id.
    #[serde(rename = "task.write")]
    Write { task: TaskId, action: WriteAction },
    /// Gives a session a role on the bus, or with none takes its role away.
    #[serde(rename = "session.set_role")]
    SetRole { session: SessionId, role: Option<Role> },
    /// Puts a note on the blackboard. Its id is `n` and the answer's `seq`.
    #[serde(rename = "note.post")]
    PostNote {
        text: Text,
        #[serde(default)]
        scope: NoteScope,
        #[serde(default)]
        tags: Vec<String>,
    },
    /// Takes a note off the blackboard. Its record stays.
    #[serde(rename = "note.remove")]
    RemoveNote { note: NoteId },
    /// Queues a prompt for another agent that names its sender, within the rate limit.
    #[serde(rename = "notice.send")]
    Notify { session: SessionId, text: Text, snippet: Option<String> },
    /// Asks another agent. Its id is `q` and the answer's `seq`. An outcome that comes after
    /// `wait_seconds` is sent to the asker as a prompt.
    #[serde(rename = "question.ask")]
    Ask {
        session: SessionId,
        text: Text,
        timeout_seconds: Option<u64>,
        #[serde(default)]
        wait_seconds: u64,
    },
    /// Answers a question. Only the session that was asked can.
    #[serde(rename = "question.answer")]
    Reply { question: QuestionId, text: Text },
    /// Says what keeps some work from going on, in place of what was said before.
    #[serde(rename = "blocker.report")]
    ReportBlocker {
        on: Blocked,
        #[serde(default)]
        kind: BlockerKind,
        reason: Text,
    },
    /// Lifts a reported blocker.
    #[serde(rename = "blocker.clear")]
    ClearBlocker { on: Blocked },
    /// From a coordinator: starts a new agent on a ready issue of an epic.
    #[serde(rename = "worker.spawn")]
    SpawnWorker(Assignment),
    /// Gives a task its workspace, from the clone that `folder` is in, a listed one or a new one.
    #[serde(rename = "task.open")]
    OpenTask { task: TaskId, folder: Option<PathBuf> },
    /// Briefs the agent that runs on a task, or starts one.
    #[serde(rename = "task.work")]
    Work(Assignment),
    /// Makes one row of an issue and the pull request that closes it. Either may be named.
    #[serde(rename = "task.join")]
    Join { task: TaskId },
    /// Turns a policy on or off for a task and its workspace.
    #[serde(rename = "task.set_policy")]
    SetPolicy { task: TaskId, policy: Policy, switch: Switch },

    /// Queues a prompt. Its receipt tells how far it gets.
    #[serde(rename = "prompt.send")]
    Send {
        session: SessionId,
        text: Text,
        #[serde(default)]
        kind: PromptKind,
        snippet: Option<String>,
    },
    /// Sends a held prompt over a draft, an unknown screen or a limit; never into a dialog.
    #[serde(rename = "prompt.release")]
    Release { prompt: PromptId },
    /// Withdraws a prompt that is not yet being written.
    #[serde(rename = "prompt.cancel")]
    Cancel { prompt: PromptId },
    /// Sends text that came from one agent to an agent in another workspace.
    #[serde(rename = "handoff.send")]
    Handoff { from: SessionId, to: SessionId, text: Text },
}

impl Command {
    /// Whether it needs an environment that outlasts it.
    pub fn starts_something(&self) -> bool {
        matches!(
            self,
            Self::NewWorkspace(_)
                | Self::SetUp { .. }
                | Self::Approve { .. }
                | Self::Spawn { .. }
                | Self::Restart { .. }
                | Self::Resume { .. }
                | Self::Undo { .. }
                | Self::OpenTask { .. }
                | Self::Work(_)
                | Self::SpawnWorker(_)
        )
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NewWorkspace {
    /// Made from the first prompt when absent.
    pub name: Option<String>,
    pub place: Place,
    #[serde(default)]
    pub purpose: Purpose,
    pub start: Option<Start>,
}

/// Where a new workspace's files will be. A `folder` is an absolute path.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Place {
    /// A new worktree of the repository that `folder` is in, from `base` or that folder's HEAD.
    Worktree {
        folder: PathBuf,
        base: Option<String>,
    },
    /// The checkout that `folder` is in, or the plain folder itself.
    Here {
        folder: PathBuf,
    },
    Scratch,
}

/// A session to start, and what to tell it first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Start {
    pub run: Run,
    pub prompt: Option<Text>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Run {
    /// The folder's profile, its agent and that agent's default tier, where they are not named.
    Agent {
        agent: Option<String>,
        tier: Option<String>,
        profile: Option<String>,
    },
    /// An agent on a conversation that it had before. With no profile it is in its usual folder.
    Resume {
        agent: String,
        profile: Option<String>,
        conversation: crate::Conversation,
    },
    Shell,
    Command {
        argv: Vec<String>,
    },
}

/// A command was accepted, and its records are durable. Their effects follow as later records.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Answer {
    /// The command's first record. `None` when things already were as it asked.
    pub seq: Option<Seq>,
    pub workspace: Option<WorkspaceId>,
    pub session: Option<SessionId>,
    pub prompt: Option<PromptId>,
}

impl Answer {
    /// Derived from the records alone, so that a repeated key gets the same answer.
    pub fn of(records: &[Record]) -> Self {
        Self {
            seq: records.first().map(|record| record.seq),
            workspace: records.iter().find_map(|record| record.workspace.clone()),
            session: records.iter().find_map(|record| record.session),
            // A brief may come before the prompt that was asked for.
            prompt: records.iter().rev().find_map(|record| record.event.prompt()),
        }
    }
}
