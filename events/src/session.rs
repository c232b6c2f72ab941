//! A session: one process in one terminal, and what is known about it.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{
    CommandKey, HoldReason, Problem, Progress, Prompt, PromptId, PromptKind, Seq, SessionId, Text,
    Timestamp, WorkspaceId,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Session {
    pub id: SessionId,
    pub workspace: WorkspaceId,
    pub program: Program,
    /// It was started with nobody looking: by a mention, a policy or another agent.
    pub unattended: bool,
    pub created_at: Timestamp,
    /// Counts from 1, and goes up with each restart.
    pub run: u32,
    /// It carries on from a session that has closed.
    pub resumed: bool,
    pub phase: Phase,
    /// What should become of the running process, until it has.
    pub wish: Option<Wish>,
    /// The latest record that asked for a spawn, restart or stop, which causes the outcome.
    pub intent: Seq,
    /// The key of the command that asked for the latest run, under which its environment waits.
    pub request: Option<CommandKey>,
    pub activity: Activity,
    /// When the state last changed.
    pub since: Timestamp,
    /// The record of that change.
    pub state_record: Seq,
    /// The folder where the agent keeps its conversations.
    pub agent_home: Option<PathBuf>,
    pub conversation: Option<Conversation>,
    /// What the agent last said that it runs on.
    pub model: Option<String>,
    pub effort: Option<String>,
    /// Jobs that the agent left running after its turn.
    pub background_jobs: u32,
    pub limit: Option<Limit>,
    /// The record of the present limit, until a recovery prompt has been queued for it.
    pub unattended_limit: Option<Seq>,
    pub last_error: Option<Text>,
    /// Unfinished prompts, oldest first.
    pub queue: Vec<Prompt>,
    /// The last few finished ones, oldest first.
    pub finished: Vec<Prompt>,
}

impl Session {
    pub fn state(&self) -> AgentState {
        match &self.phase {
            Phase::Spawning => AgentState::Starting,
            Phase::Running(_) if self.limit.is_some() => AgentState::Limited,
            Phase::Running(_) => self.activity.state,
            Phase::Ended(exit) if exit.ending.is_failure() => AgentState::Failed,
            Phase::Ended(_) => AgentState::Exited,
        }
    }

    /// The folder of this run's holder, below the home's terminals. The time keeps the folders of
    /// two logs apart.
    pub fn terminal(&self) -> String {
        format!("{}/{}", self.folder(), self.run)
    }

    /// The name of the folder that has all its runs.
    pub fn folder(&self) -> String {
        format!("{}-{:x}", self.id, self.created_at.0)
    }

    /// The id and creation time of the session whose runs are in the folder of this name.
    pub fn owner_of_folder(name: &str) -> Option<(SessionId, Timestamp)> {
        let (id, created_at) = name.split_once('-')?;
        Some((id.parse().ok()?, Timestamp(i64::from_str_radix(created_at, 16).ok()?)))
    }

    /// It has not ended, and is not about to, other than for a restart.
    pub(crate) fn takes_prompts(&self) -> bool {
        !self.state().has_ended() && !matches!(self.wish, Some(Wish::Stop | Wish::Close))
    }

    pub(crate) fn is_at_rest(&self) -> bool {
        matches!(self.state(), AgentState::Idle | AgentState::Unknown)
    }

    pub fn prompt(&self, id: PromptId) -> Option<&Prompt> {
        self.queue.iter().chain(&self.finished).find(|prompt| prompt.id == id)
    }

    /// The prompt that the terminal has and that is not finished. There is at most one.
    pub fn in_flight(&self) -> Option<&Prompt> {
        self.queue.iter().find(|prompt| !prompt.is_unsent())
    }

    /// The prompt to write next: a dispatched one, a recovery, a released one, or else the oldest.
    pub fn next_prompt(&self) -> Option<&Prompt> {
        self.queue.iter().filter(|prompt| prompt.is_unsent()).min_by_key(|prompt| {
            (!prompt.dispatched, prompt.kind != PromptKind::Recovery, !prompt.released)
        })
    }

    /// The record from which its present doings follow, unless it is at rest.
    pub(crate) fn impetus(&self) -> Option<Seq> {
        let prompted = self.in_flight().map(|prompt| prompt.latest);
        prompted.or((!self.is_at_rest()).then_some(self.state_record))
    }

    /// Why a prompt waits. Only the next one's hold is logged; those behind it share that.
    pub fn hold_of(&self, prompt: &Prompt) -> Option<HoldReason> {
        let next = self.next_prompt().filter(|_| prompt.is_unsent())?;
        if next.id == prompt.id { prompt.hold } else { next.hold.or(Some(HoldReason::Busy)) }
    }
}

/// What a session runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Program {
    Agent { agent: String, tier: Option<Tier>, profile: Option<String> },
    Shell,
    Command { argv: Vec<String> },
    Chore(crate::Chore),
}

impl Program {
    pub fn agent(&self) -> Option<&str> {
        match self {
            Self::Agent { agent, .. } => Some(agent),
            Self::Shell | Self::Command { .. } | Self::Chore(_) => None,
        }
    }

    pub fn chore(&self) -> Option<crate::Chore> {
        if let Self::Chore(chore) = self { Some(*chore) } else { None }
    }

    pub fn profile(&self) -> Option<&str> {
        match self {
            Self::Agent { profile, .. } => profile.as_deref(),
            Self::Shell | Self::Command { .. } | Self::Chore(_) => None,
        }
    }
}

/// An entry of an agent's menu of models.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tier {
    pub alias: String,
    pub label: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    Spawning,
    Running(Process),
    Ended(Exit),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: u32,
    pub holder_pid: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Wish {
    /// End it, and keep it for a restart.
    Stop,
    /// End it and forget it.
    Close,
    Restart,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    pub ending: Ending,
    pub code: Option<i32>,
    pub signal: Option<i32>,
    /// Set where muster knows more than the status tells.
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "Ending", rename_all = "snake_case")]
pub enum Ending {
    /// It exited with 0 by itself.
    Clean,
    /// Someone stopped or restarted it.
    Stopped,
    /// It could not be run, or an agent exited at once without engaging.
    FailedToStart,
    /// Its holder is gone: killed, or the machine restarted.
    Lost,
    /// A signal or a non-zero exit.
    Crashed,
}

crate::open_enum!(Ending, otherwise Crashed);

impl Ending {
    pub fn is_failure(self) -> bool {
        !matches!(self, Self::Clean | Self::Stopped)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "AgentState", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AgentState {
    Starting,
    Idle,
    Working,
    /// On a person: a permission, a question or a start-up dialog.
    Waiting,
    /// At a usage limit, or out of credit.
    Limited,
    Exited,
    Failed,
    Unknown,
}

crate::open_enum!(AgentState, otherwise Unknown);

impl AgentState {
    pub const ALL: [Self; 8] = [
        Self::Starting,
        Self::Idle,
        Self::Working,
        Self::Waiting,
        Self::Limited,
        Self::Exited,
        Self::Failed,
        Self::Unknown,
    ];

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn has_ended(self) -> bool {
        matches!(self, Self::Exited | Self::Failed)
    }
}

impl fmt::Display for AgentState {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A state with the reason to believe it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Activity {
    /// What the session is doing.
    pub state: AgentState,
    /// A guess from the screen's quietness, rather than a report or a rule.
    pub inferred: bool,
    /// Where the evidence came from.
    pub source: Source,
    /// What was seen: the question asked, the rule that matched.
    pub evidence: Text,
}

impl Activity {
    /// A state that follows from muster's own doing.
    pub fn own(state: AgentState, evidence: &str) -> Self {
        Self { state, inferred: false, source: Source::Muster, evidence: evidence.into() }
    }
}

/// Where evidence came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "Source", rename_all = "snake_case")]
pub enum Source {
    /// The program's in-band state report, OSC 7501.
    Terminal,
    /// `muster report`.
    Report,
    Hook,
    Transcript,
    Screen,
    /// `muster inject`. It stands until the session next shows something itself.
    Script,
    Muster,
}

crate::open_enum!(Source, otherwise Muster);

/// The agent's own chat.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Conversation {
    /// The agent's own id for it.
    pub id: String,
    /// Where the agent writes it, once that is known. The file may not exist before a prompt.
    pub transcript: Option<PathBuf>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Limit {
    /// What has run out.
    pub kind: LimitKind,
    /// The agent's words.
    pub message: Text,
    /// When the limit ends, if the agent said so.
    pub resets_at: Option<Timestamp>,
    /// The agent has said that it will continue by itself after the reset.
    pub resumes_itself: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "LimitKind", rename_all = "snake_case")]
pub enum LimitKind {
    Credit,
    #[default]
    Usage,
}

crate::open_enum!(LimitKind, otherwise Usage);

/// Something learnt about a running session. One that changes nothing is not logged, so the same
/// thing may safely be observed twice.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Observation {
    /// Never `limited`, `exited` or `failed`: those follow from a limit or an exit.
    Activity(Activity),
    Conversation(Conversation),
    Model {
        model: String,
        effort: Option<String>,
    },
    Background {
        jobs: u32,
    },
    /// It lasts until the agent works again, is restarted, or the reset time passes.
    Limit(Limit),
    /// An API error that is no limit.
    Error {
        message: Text,
    },
    Prompt {
        prompt: PromptId,
        progress: Progress,
    },
}
