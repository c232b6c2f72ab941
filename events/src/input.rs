//! What the journal decides on: frontends' commands, and what actors and policies have to tell.

use std::path::PathBuf;

use crate::script::Fact;
use crate::task::GithubOutcome;
use crate::{
    Command, CommandKey, Conversation, Ending, Observation, Origin, Problem, Process, Program,
    SessionId, Settings, WorkspaceId,
};

/// An input, with who sent it.
#[derive(Clone, Debug)]
pub struct Envelope {
    pub input: Input,
    pub origin: Origin,
    pub by: Option<SessionId>,
    /// Outcomes have none: State alone shows whether one has been logged.
    pub key: Option<CommandKey>,
}

impl Envelope {
    pub fn outcome(origin: Origin, outcome: Outcome) -> Self {
        Self { input: Input::Outcome(outcome), origin, by: None, key: None }
    }
}

#[derive(Clone, Debug)]
pub enum Input {
    Command(Command, Box<Lookups>),
    Outcome(Outcome),
    /// From a script.
    Fact(SessionId, Fact),
    TaskFact(Box<crate::Event>),
}

/// What the daemon found in the world for one command, since `decide` cannot look.
#[derive(Clone, Debug, Default)]
pub struct Lookups {
    /// The program to start, with its agent and tier checked.
    pub program: Option<Program>,
    pub survey: Survey,
    pub work: crate::work::WorkLookups,
    /// The coordination brief, where the program can only be told it in a prompt.
    pub briefing: Option<String>,
    /// The agent's own command for clearing its context.
    pub reset_command: Option<String>,
    /// The folder of the live workspace to resume is gone, or git no longer knows it.
    pub folder_is_lost: bool,
}

/// The folder that a command named.
#[derive(Clone, Debug, Default)]
pub struct Survey {
    /// The main checkout, the bare repository or the plain folder; and what to call it.
    pub root: PathBuf,
    pub name: String,
    /// The top of the checkout that the folder is in, and its branch.
    pub checkout: PathBuf,
    pub branch: Option<String>,
    /// The commit that a new branch would start from.
    pub base: Option<String>,
    /// The full name of the branch that has that commit, if a branch was named.
    pub base_branch: Option<String>,
    pub branches: Vec<String>,
    /// What the config puts before the name of a new branch.
    pub branch_prefix: Option<String>,
    /// Where muster keeps folders of the wanted kind, and the ones that are there.
    pub parent: PathBuf,
    pub occupied: Vec<PathBuf>,
    /// The new branch, where it is not named after its workspace.
    pub new_branch: Option<String>,
}

/// Something that has happened. One that is already known, or out of date, changes nothing.
#[derive(Clone, Debug)]
pub enum Outcome {
    DaemonStarted {
        version: String,
        pid: u32,
    },
    ActorRestarted {
        actor: String,
        reason: String,
        workspace: Option<WorkspaceId>,
        session: Option<SessionId>,
    },
    /// The question may have timed out or failed.
    QuestionDue(crate::QuestionId),
    Work(crate::work::WorkOutcome),
    Settings(Settings),
    /// All of one agent's recent conversations, newest first.
    Sighted {
        agent: String,
        sightings: Vec<crate::Sighting>,
    },
    Github(GithubOutcome),
    Measured {
        workspace: WorkspaceId,
        changes: crate::Changes,
        conflicts: Vec<crate::Conflict>,
        /// The record that prompted the look.
        cause: Option<crate::Seq>,
    },
    /// It is closing, its sessions have ended, and it has tear-down commands.
    TeardownDue {
        workspace: WorkspaceId,
    },
    Prepared {
        workspace: WorkspaceId,
        found: crate::Prepared,
    },
    Workspace {
        workspace: WorkspaceId,
        made: Result<(), Problem>,
    },
    Life {
        workspace: WorkspaceId,
        outcome: crate::LifeOutcome,
    },
    Session {
        session: SessionId,
        run: u32,
        outcome: SessionOutcome,
    },
}

#[derive(Clone, Debug)]
pub enum SessionOutcome {
    Spawned {
        process: Process,
        agent_home: Option<PathBuf>,
        conversation: Option<Conversation>,
    },
    Observed(Vec<Observation>),
    /// `heard_all` says that every signal before the exit has been observed.
    Exited {
        code: Option<i32>,
        signal: Option<i32>,
        ran_ms: u64,
        engaged: bool,
        heard_all: bool,
    },
    Failed {
        ending: Ending,
        problem: Problem,
    },
    /// Its limit's reset time has passed.
    LimitPassed,
    /// It should be told to carry on once its limit ends.
    RecoveryDue,
}
