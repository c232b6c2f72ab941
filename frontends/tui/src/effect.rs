//! What goes into [`crate::update`], and what it asks the outside world for.

use std::path::PathBuf;

use muster_client::{Finding, Query, Since};
use muster_events::{
    Answer, Command, FileDiff, LineNote, ListedCheckpoint, NewLayout, Problem, PromptId, Receipt,
    SessionId, TaskId, Timestamp, Verdict, View, WorkspaceId, WorkspaceView,
};
use muster_home::Snippets;
use muster_terminal::input::Input;
use muster_terminal::{Scrollback, Size};

use crate::copy::Opening;
use crate::flow::Draft;
use crate::flow::history::{Recall, Recalled};
use crate::flow::snippets::Wanted;
use crate::replay::Control;

#[derive(Debug)]
pub enum Event {
    Input(Input),
    Resized(Size),
    /// [`crate::Ui::deadline`] has passed.
    Tick,
    /// The View has changed from this one.
    Changed(Box<View>),
    DaemonLost,
    /// One result for each of the job's commands.
    Answered(Job, Vec<Result<Answer, Problem>>),
    /// With the text that it would otherwise have lost.
    Failed(Problem, Option<Draft>),
    Snippets(Snippets, Wanted),
    Captured(SessionId, String),
    Scrollback(SessionId, Scrollback, Opening),
    Recalled(SessionId, Recalled, Recall),
    Receipt(Receipt),
    /// What came of a close, a resume or the like.
    Account(String),
    Verdicts(Vec<Verdict>),
    Worktrees(Vec<PathBuf>),
    /// With the time when they were listed.
    Checkpoints(WorkspaceId, Vec<ListedCheckpoint>, Timestamp),
    /// With the checkpoint's patch.
    Changes(WorkspaceId, Box<ListedCheckpoint>, String),
    SetupPlan(Box<muster_client::SetupPlan>),
    Conversations(crate::flow::conversations::Finding),
    Screenshot(PathBuf),
    Inbox(crate::inbox::Answered),
    Diff(WorkspaceId, Result<Vec<FileDiff>, Problem>),
    /// The last commit of each branch of the repository in this folder.
    Commits(PathBuf, crate::state::Commits),
    LayoutSaved(NewLayout),
    Found(Query, Result<Finding, Problem>),
    /// The user is back, and last looked then.
    Returned(Since),
}

impl From<Problem> for Event {
    fn from(problem: Problem) -> Self {
        Self::Failed(problem, None)
    }
}

#[derive(Debug, PartialEq)]
pub enum Effect {
    /// Something that shows may have changed.
    Draw,
    /// Forgets what is on the screen, so that the next draw writes all of it.
    Repaint,
    Quit,
    Type(SessionId, Input),
    Clipboard(String),
    Notify(String),
    Call(Call),
    /// Has the daemon look at one workspace's files, or at all. The View shows the result.
    Measure(Option<WorkspaceId>),
    /// With the project's layer from this folder.
    LoadSnippets(Option<PathBuf>, Wanted),
    Capture(SessionId),
    Scrollback(SessionId, Opening),
    /// Only a replay has keys for these.
    Replay(Control),
}

/// What needs the daemon, and so is answered later.
#[derive(Debug, PartialEq)]
pub enum Call {
    Job(Job),
    Recall(SessionId, Recall),
    Receipt(PromptId),
    Verdicts,
    /// Of the repository that this folder is in.
    Worktrees(PathBuf),
    Checkpoints(Box<WorkspaceView>),
    /// With the repository's folder.
    Changes(PathBuf, WorkspaceId, Box<ListedCheckpoint>),
    SetupPlan(WorkspaceId),
    Conversations(crate::flow::conversations::Query),
    Screenshot,
    Task(TaskId),
    Sync,
    Browse(String),
    Diff(WorkspaceId),
    ToggleLayout,
    Ask(Query),
}

/// Commands to send in order, and what to do with their answers.
#[derive(Debug, PartialEq)]
pub struct Job {
    pub commands: Vec<Command>,
    pub sequel: Sequel,
    /// What was typed for it. The editor opens on this again if every command is refused.
    pub draft: Option<Draft>,
}

#[derive(Debug, PartialEq)]
pub enum Sequel {
    /// The View shows the result.
    Nothing,
    Say(String),
    /// Goes to the session or workspace that the answer names.
    Show,
    /// Makes the workspace that the answer names a child of this one.
    Child(WorkspaceId),
    /// Forgets these notes, which are on their way.
    Reviewed(WorkspaceId, Vec<LineNote>),
    /// Sums up who got the prompt.
    Sent(crate::flow::send::Recipients),
}
