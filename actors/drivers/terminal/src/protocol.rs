//! What the daemon, hooks and the command line say to a holder, as one JSON value a line.
//!
//! Holders outlive upgrades, so this is only ever extended: a new field has a default, and either
//! side skips a message that it does not know.

use std::path::PathBuf;

use muster_events::{AgentState, PromptId, Source};
use serde::{Deserialize, Serialize};

use crate::history::Block;
use crate::input::Input;
use crate::pilot::{Rules, Script};
use crate::screen::{HostColors, Screen, Size, Update};

/// Goes up when a message is added.
pub const VERSION: u32 = 1;

/// Everything a holder needs to start. It arrives on standard input, so it never reaches a disk.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Spec {
    /// The first word is the program's full path, or a name to find on the `PATH` of `env`.
    pub argv: Vec<String>,
    pub cwd: PathBuf,
    /// The child's whole environment, apart from what describes the terminal.
    pub env: Vec<(String, String)>,
    pub rules: Rules,
    /// A prompt that `argv` carries, which therefore counts as entered from the start.
    pub prompt_in_argv: Option<PromptId>,
    pub record: bool,
    /// How to put the metering proxy before the child. Only the proxy understands it.
    #[serde(default)]
    pub metering: Option<serde_json::Value>,
    /// What the child is told of the terminal's colours until a viewer comes.
    #[serde(default)]
    pub colors: HostColors,
    /// Through it, holders tell each other that someone is typing.
    #[serde(default)]
    pub typing_file: Option<PathBuf>,
}

/// A holder's first line to a watcher.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hello {
    pub version: u32,
    pub pid: u32,
    pub holder_pid: u32,
    /// The number of the latest signal, which tells a watcher when it has caught up.
    pub latest: u64,
    /// The number of the last acknowledged signal. It equals `latest` when there is no backlog.
    pub acknowledged: u64,
    /// The status and title as of the last acknowledged signal.
    pub status: Status,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    /// Asks for a [`Hello`] and then every [`Numbered`] signal not yet acknowledged, as they come.
    Watch,
    /// Signals up to this number are in the log, and can be forgotten.
    Acknowledge(u64),
    /// Answered by a [`Signal::Delivery`]. Safe to repeat: a prompt is entered at most once.
    Deliver(Deliver),
    /// Picks "wait" in a limit chooser, if one shows.
    ChooseWait,
    /// Ends the child's process tree. Answered by [`Signal::Exited`].
    Stop,
    /// The holder may exit, if its child has.
    Release,
    /// From `muster report`.
    Report(Report),
    /// An agent's hook payload, from `muster hook`.
    Hook(serde_json::Value),
    /// From `muster keys`.
    Press(Vec<Input>),
    /// Answered by [`Reply::Capture`].
    Capture { scrollback: bool },
    /// Writes the draft to its file now.
    SaveTyping,
    /// Writes the latest output to the recording now.
    SaveRecording,
    /// Asks for the screen and then its changes, as [`Shown`]. Sent again, it gives a new size.
    View(Size),
    /// As [`Self::View`], for a viewer whose size never counts.
    Look,
    /// A viewer's typing. It also makes that viewer the one whose size counts.
    Input(Input),
    /// Makes a viewer the one whose size counts, without typing.
    Claim,
    /// The colours of a viewer's terminal.
    Colors(HostColors),
    /// As [`Self::View`], and a terminal's descriptor comes with the line. The holder reads and
    /// draws there until the connection closes, or it says [`Shown::Left`] or [`Shown::Exited`].
    Lend(Size),
}

/// The answer to each request on a connection that neither watches nor views.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Done,
    Refused(String),
    Capture(Capture),
}

/// All that can be read of a terminal. A holder also leaves one on disk when its child exits.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Capture {
    /// Oldest first.
    pub scrollback: Vec<Block>,
    pub screen: Screen,
}

/// What a holder sends to a viewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Shown {
    Update(Update),
    Bell,
    Clipboard(String),
    /// Comes after the last screen.
    Exited(Exited),
    /// A lent terminal is given back: its user has left.
    Left,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deliver {
    pub prompt: PromptId,
    pub script: Script,
    /// The last signal that the sender has seen. After a later status, report or hook its decision
    /// is stale, and the answer is [`Delivery::NotReady`].
    pub after: u64,
    /// A person released it: write over a draft, an unknown screen or an inferred state.
    pub force: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Numbered {
    /// Rises, with gaps where a signal was superseded.
    pub number: u64,
    pub signal: Signal,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signal {
    /// Comes before the change of status that it leads to.
    Report(Report),
    Hook(serde_json::Value),
    Status(Status),
    Title(String),
    Bell,
    Delivery {
        prompt: PromptId,
        outcome: Delivery,
    },
    /// Always the last.
    Exited(Exited),
}

/// A program's word on its own state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub state: Reported,
    /// [`Source::Terminal`] or [`Source::Report`].
    pub source: Source,
    /// Such as `permission` or `question`.
    pub kind: Option<String>,
    pub message: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reported {
    Idle,
    Working,
    Blocked,
    Done,
    Error,
    /// Withdraws the last report.
    Clear,
}

/// What reports and the screen together say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Status {
    /// `starting`, `idle`, `working`, `waiting` or `unknown`.
    pub state: AgentState,
    pub inferred: bool,
    pub source: Source,
    pub evidence: String,
    pub gate: Gate,
    /// The line of the screen that tells of a limit.
    pub limit: Option<String>,
    /// A limit chooser shows, with an option to wait.
    pub chooser: bool,
    /// Background jobs that the screen shows.
    pub background_jobs: u32,
}

/// Whether a prompt may be written now, and if not, why.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Gate {
    Ready,
    /// Looks ready, but not yet for long enough.
    Settling,
    Starting,
    Busy,
    Dialog,
    Draft,
    #[serde(other)]
    Unknown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Delivery {
    /// Enter was not pressed. Ask again once the gate is ready; what was pasted is not pasted twice.
    NotReady,
    Entered,
    /// It cannot be written whole to this program, and nothing was written.
    Impossible(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exited {
    pub code: Option<i32>,
    pub signal: Option<i32>,
    pub ran_ms: u64,
    /// It was given a prompt, someone pressed a key in it, or it reported working.
    pub engaged: bool,
}
