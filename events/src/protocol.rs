//! The daemon's socket: one JSON value a line, each way.
//!
//! A client sends a [`Call`] and reads [`Reply`] lines until one that is final. It may then call
//! again, except after a subscription, which lasts until either side closes.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::audit::{Archived, Forgotten, Unwanted};
use crate::history::{Finding, Query};
use crate::script::{Line, Rehearsed};
use crate::task::{Synced, Task, TaskId};
use crate::{
    Answer, Command, CommandKey, Origin, Problem, PromptId, PublicRecord, Receipt, Seq, SessionId,
    Tier, Timestamp, Update,
};

/// Goes up only for a change that an older peer could misread. Additions keep it.
pub const VERSION: u32 = 1;

/// A client's environment. It is never logged.
pub type Variables = BTreeMap<String, String>;

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Call {
    pub protocol: u32,
    pub request: Request,
}

#[derive(Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Request {
    /// Answered by [`Reply::Answer`] once its records are durable.
    Command {
        key: CommandKey,
        command: Command,
        /// The session that the client runs in.
        by: Option<SessionId>,
        /// For whatever the command starts. Without it, a new login shell's is used.
        env: Option<Variables>,
    },
    /// Answered by a [`Reply::Update`] with everything, and with `follow` by one for each change.
    View {
        #[serde(default)]
        follow: bool,
    },
    /// Answered by [`Reply::Records`] until one is `caught_up`, and with `follow` by more.
    Records {
        #[serde(default)]
        since: Since,
        #[serde(default)]
        filter: Filter,
        #[serde(default)]
        follow: bool,
    },
    /// Answered by [`Reply::Receipts`], with whole texts.
    Receipts { of: ReceiptsOf },
    /// Answered by [`Reply::Task`].
    Task { task: TaskId },
    /// Reads these tasks from GitHub now, or with none the whole inbox. `env` is looked in for a
    /// token if the daemon has none that works. Answered by [`Reply::Progress`] and at last
    /// [`Reply::Synced`].
    Sync {
        #[serde(default)]
        tasks: Vec<TaskId>,
        env: Option<Variables>,
    },
    /// Answered by [`Reply::History`].
    History { query: Query },
    /// Checks a script, with no effect. Answered by [`Reply::Rehearsal`].
    Rehearse { lines: Vec<Line>, env: Variables },
    /// Plays one event or command of a script. Answered by [`Reply::Answer`].
    Inject { key: CommandKey, step: serde_json::Map<String, serde_json::Value>, env: Variables },
    /// Looks at one workspace's files, or at all. Answered by [`Reply::Measured`] once the View
    /// has their tokens and conflicts.
    Measure { workspace: Option<crate::WorkspaceId> },
    /// Answered by [`Reply::Comparison`].
    Compare { workspace: crate::WorkspaceId, base: Option<String> },
    /// Answered by [`Reply::SetupPlan`].
    SetupPlan { workspace: crate::WorkspaceId, env: Variables },
    /// Answered by [`Reply::Agents`].
    Agents { env: Variables },
    /// Notices lost folders, and reaps parked worktrees that have landed. Answered by
    /// [`Reply::Listing`].
    Listing {
        /// Also asks git for each branch's last commit.
        #[serde(default)]
        commits: bool,
    },
    /// Says which worktrees may be reaped, with no effect. Answered by [`Reply::Verdicts`].
    Verdicts,
    /// Answered by [`Reply::Status`].
    Status,
    /// Answered by [`Reply::Progress`] and at last [`Reply::Verified`].
    Verify,
    /// Answered by [`Reply::Export`] until `done` equals `total`.
    Export {
        #[serde(default)]
        redact: bool,
    },
    /// Answered by [`Reply::Progress`] and at last [`Reply::Forgotten`].
    Forget {
        unwanted: Unwanted,
        #[serde(default)]
        dry_run: bool,
    },
    /// Answered by [`Reply::Progress`] and at last [`Reply::Archived`].
    Archive { before: Since },
    /// Answered by [`Reply::Status`], after which the daemon exits. Sessions run on.
    Shutdown,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Reply {
    Problem(Problem),
    Answer(Answer),
    Update(Update),
    /// `through` is the last record looked at, matching or not: the point to carry on from.
    Records {
        records: Vec<PublicRecord>,
        through: Seq,
        caught_up: bool,
    },
    Receipts {
        receipts: Vec<Receipt>,
    },
    Agents {
        agents: Vec<AgentInfo>,
    },
    History {
        finding: Finding,
    },
    Rehearsal {
        steps: Vec<Rehearsed>,
    },
    /// With what could not be measured.
    Measured {
        problems: Vec<Problem>,
    },
    Comparison(crate::Comparison),
    SetupPlan(Box<crate::SetupPlan>),
    Listing(crate::Listing),
    Verdicts {
        verdicts: Vec<crate::Verdict>,
    },
    Task {
        task: Arc<Task>,
    },
    Synced(Synced),
    Status(DaemonStatus),
    Progress {
        done: Seq,
        total: Seq,
    },
    Verified(Verified),
    /// `lines` are the next whole lines of the file.
    Export {
        lines: String,
        done: Seq,
        total: Seq,
    },
    Forgotten(Forgotten),
    Archived(Archived),
    /// From a newer daemon. Clients skip it.
    #[serde(other)]
    Unknown,
}

/// Records after this point are wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(untagged)]
pub enum Since {
    Seq(Seq),
    Time(Timestamp),
}

impl Default for Since {
    fn default() -> Self {
        Self::Seq(0)
    }
}

/// A record passes if it matches every part that is set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Filter {
    /// Patterns with `*` and `?`, of which one must match the record's type.
    pub types: Vec<String>,
    /// `repository/name`, or `name` in any repository.
    pub workspace: Option<String>,
    pub session: Option<SessionId>,
    pub origin: Option<Origin>,
}

impl Filter {
    pub fn passes(&self, record: &PublicRecord) -> bool {
        let in_workspace =
            |wanted: &String| record.workspace.as_ref().is_some_and(|id| id.is_called(wanted));
        self.session.is_none_or(|session| record.session == Some(session))
            && self.origin.is_none_or(|origin| record.origin == origin)
            && self.workspace.as_ref().is_none_or(in_workspace)
            && (self.types.is_empty()
                || self.types.iter().any(|pattern| WildMatch::new(pattern).matches(&record.kind)))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ReceiptsOf {
    Prompt(PromptId),
    /// Every prompt that the session has had.
    Session(SessionId),
    /// This many of the latest, and every unfinished one.
    Latest(u64),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AgentInfo {
    pub id: String,
    pub name: String,
    /// Where it is on the client's `PATH`, if it is installed.
    pub path: Option<String>,
    pub default: bool,
    /// It is offered in menus: `setup.agents` lists it, or is not set.
    pub enabled: bool,
    /// Its adapter has been tried against the real program.
    pub measured: bool,
    pub tiers: Vec<Tier>,
    /// The names of the profiles that run it.
    pub profiles: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DaemonStatus {
    pub pid: u32,
    pub version: String,
    pub protocol: u32,
    pub seq: Seq,
    /// Why the log cannot be written, while that is so.
    pub problem: Option<Problem>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Verified {
    pub records: Seq,
    pub snapshots: usize,
}

/// The one line that `muster daemon run --background` prints for the client that started it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Startup {
    Ready,
    /// Another daemon has this home.
    Taken,
    Failed(Problem),
}
