//! One module for each thing that a user sets out to do, from the first key to the command.

pub mod bus;
pub mod checkpoints;
pub mod conversations;
pub mod epics;
pub mod handoff;
pub mod history;
pub mod lifecycle;
pub mod navigate;
pub mod panes;
pub mod past;
pub mod recover;
pub mod review;
pub mod send;
pub mod sessions;
pub mod setup;
pub mod snippets;
pub mod work;
pub mod workspaces;
pub mod worktrees;

use std::path::PathBuf;
use std::sync::Arc;

use muster_events::{
    Command, LineNote, ListedCheckpoint, Problem, Purpose, SessionId, TaskId, WorkspaceId,
};
use muster_transcripts::Conversation;

use crate::effect::{Call, Effect, Sequel};
use crate::keys::{Action, Scope};
use crate::overlay::{Editor, Overlay};
use crate::state::{Entry, Filter};
use crate::update::{Turn, perform};

/// What picking an item or saying yes leads to.
#[derive(Clone, Debug)]
pub enum Choice {
    Perform(Action),
    Workspace(WorkspaceId),
    Session(SessionId),
    Filter(Filter),
    Edit(Box<Draft>),
    /// Sends the command, and then says this.
    Command(Command, Option<String>),
    /// Restarts the limited agents: those that can move to this profile, or else all where they are.
    RestartLimited(Option<String>),
    /// Sends the command, and goes to what it starts.
    Start(Command),
    /// As `Start`, but asks before a second agent joins one of the user's own checkouts.
    Spawn(Command),
    /// Closes the session, and then perhaps offers to close its workspace.
    Close(SessionId),
    /// Shows what the checkpoint changed.
    Checkpoint(WorkspaceId, Box<ListedCheckpoint>),
    /// Makes a child of the workspace, in the repository at this folder.
    Child(WorkspaceId, PathBuf),
    /// Goes back to the checkpoint with this number.
    Restore(WorkspaceId, u32),
    /// Asks this first.
    Confirm(String, Box<Choice>),
    Insert(SessionId, String),
    Transcript(Arc<Conversation>),
    Resume(Arc<Conversation>),
    Link(String),
    Quit,
}

/// A text being written, and what it is for.
#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub form: Form,
    pub text: String,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    /// The first prompt of a new worktree, of the repository that this folder is in.
    Task {
        folder: PathBuf,
        /// `None` for the default one.
        agent: Option<String>,
    },
    /// The name of a workspace in no repository.
    Scratch(Purpose),
    Note(muster_events::bus::NoteScope),
    Repository,
    Reply {
        task: TaskId,
        thread: Option<muster_events::task::Thread>,
    },
    Label(TaskId),
    /// The text of a note in this place of a diff.
    LineNote {
        workspace: WorkspaceId,
        note: LineNote,
    },
    Prompt {
        recipients: send::Recipients,
        snippet: Option<String>,
    },
    Handoff {
        from: SessionId,
        to: SessionId,
        trail: String,
    },
}

impl Choice {
    pub fn follow(self, turn: &mut Turn) {
        self.take(turn).unwrap_or_else(|problem| turn.complain(problem));
    }

    fn take(self, turn: &mut Turn) -> Result<(), Problem> {
        match self {
            Self::Perform(action) => perform(turn, &action),
            Self::Workspace(id) => {
                turn.ui.sidebar.cursor = Some(Entry::Workspace(id));
                turn.ui.focus = Scope::Sidebar;
            }
            Self::Session(id) => {
                turn.ui.show_session(turn.view.session(id)?);
                turn.ui.focus = Scope::Terminal;
            }
            Self::Filter(filter) => {
                turn.ui.sidebar.filter = filter;
                turn.ui.sidebar.narrow(turn.view);
            }
            Self::Edit(draft) => draft.edit(turn),
            Self::Command(command, said) => {
                turn.job(vec![command], said.map_or(Sequel::Nothing, Sequel::Say), None);
            }
            Self::RestartLimited(profile) => recover::restart_on(turn, profile),
            Self::Start(command) => turn.job(vec![command], Sequel::Show, None),
            Self::Spawn(command) => sessions::start_unless_crowded(turn, command),
            Self::Close(session) => {
                turn.ui.sidebar.closing = Some(session);
                turn.command(Command::Stop { session, close: true });
            }
            Self::Checkpoint(workspace, listed) => {
                let root = turn.view.overview.repositories.get(workspace.repository());
                let call = root.map(|root| Call::Changes(root.path.clone(), workspace, listed));
                call.into_iter().for_each(|call| turn.emit(Effect::Call(call)));
            }
            Self::Child(parent, folder) => worktrees::make_child(turn, parent, folder),
            Self::Restore(workspace, checkpoint) => {
                turn.ui.overlays.clear();
                turn.command(Command::Restore { workspace, checkpoint });
            }
            Self::Confirm(question, choice) => {
                turn.open(Overlay::Confirm(crate::overlay::Confirm::new(question, "", *choice)))
            }
            Self::Transcript(it) => conversations::ask(turn, conversations::Query::Transcript(it)),
            Self::Resume(it) => conversations::resume(turn, it)?,
            Self::Quit => turn.emit(Effect::Quit),
            Self::Link(url) => conversations::open_link(turn, url),
            Self::Insert(session, text) => history::insert(turn, session, &text)?,
        }
        Ok(())
    }
}

impl Draft {
    pub fn blank(form: Form) -> Self {
        Self { form, text: String::new() }
    }

    pub fn edit(self, turn: &mut Turn) {
        turn.open(Overlay::Editor(Box::new(Editor::new(self))));
    }

    pub fn submit(self, turn: &mut Turn) {
        match self.form.clone() {
            Form::Task { folder, agent } => workspaces::submit_task(turn, folder, agent, self),
            Form::Scratch(purpose) => workspaces::submit_scratch(turn, purpose, self),
            Form::Note(scope) => bus::submit_note(turn, scope, self),
            Form::Reply { task, thread } => {
                crate::inbox::reply(turn, task, thread.map(|it| it.node), self)
            }
            Form::Label(task) => crate::inbox::label(turn, task, self),
            Form::LineNote { workspace, note } => {
                review::keep(turn, workspace, LineNote { text: self.text, ..note })
            }
            Form::Repository => workspaces::submit_repository(turn, self),
            Form::Prompt { recipients, snippet } => send::submit(turn, recipients, snippet, self),
            Form::Handoff { from, to, .. } => {
                let command = Command::Handoff { from, to, text: self.text.as_str().into() };
                turn.job(vec![command], Sequel::Nothing, Some(self));
            }
        }
    }
}
