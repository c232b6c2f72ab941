//! Work on tasks: the brief, who gets it, and what sets it going when nobody is looking.

mod apply;
mod brief;
mod link;
mod mention;
mod policies;
mod prose;
mod queue;
mod settings;
mod trial;

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{Problem, Seq, SessionId, TaskId, Text, Tier, Timestamp, WorkspaceId};
pub(crate) use apply::apply;
pub(crate) use brief::Brief;
pub use brief::BriefKind;
pub use link::{TaskLink, WorkView};
pub use mention::{Call, PendingMention};
pub(crate) use mention::{objection, stranger_of};
pub use policies::{FixAttempt, Policies, Policy, PolicyStanding, Switch, standings};
pub(crate) use policies::{Verdict, merges_due, verdict};
pub use prose::{prose, words};
pub(crate) use queue::cause_if_due;
pub use queue::{Due, next_deadline, next_due};
pub use settings::Automation;
pub use trial::{Trial, TrialStep, Trier};

/// Sets an agent to work on a task, or in a workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default)]
pub struct Assignment {
    /// By default the workspace's.
    pub task: Option<TaskId>,
    /// By default the task's, which is made if it has none.
    pub workspace: Option<WorkspaceId>,
    /// The nodes of the comments to address.
    pub posts: Vec<String>,
    /// Added to the brief.
    pub note: Option<Text>,
    /// Only an agent of this kind takes it.
    pub agent: Option<String>,
    /// Only an agent on this profile takes it.
    pub profile: Option<String>,
    /// For a new agent. It wins over what the task declares.
    pub tier: Option<String>,
    /// Which of several running agents takes it.
    pub session: Option<SessionId>,
    /// A folder that may be in a clone of the task's repository.
    pub folder: Option<PathBuf>,
}

/// What the daemon found for a command that may open a task or start an agent on it.
#[derive(Clone, Debug, Default)]
pub struct WorkLookups {
    /// Absent where a running agent will take the work.
    pub routing: Option<Routing>,
    /// What set it going. No client can give this.
    pub trigger: Option<Trigger>,
}

#[derive(Clone, Debug)]
pub enum WorkOutcome {
    Fetched {
        workspace: WorkspaceId,
        start: String,
        base: String,
    },
    /// Without a clone, the repository is unlisted again.
    Unfetched {
        workspace: WorkspaceId,
        problem: Problem,
        has_clone: bool,
    },
    Refused {
        due: Due,
        problem: Problem,
    },
    MergeDue {
        task: TaskId,
    },
}

/// The agent and model for a task, and why.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Routing {
    /// The agent's id.
    pub agent: String,
    /// Absent for an agent with no default tier, which then chooses for itself.
    pub tier: Option<Tier>,
    /// What decided it.
    pub reason: String,
    /// What was skipped, ignored or deprecated.
    pub warnings: Vec<String>,
}

/// What starts work unasked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    /// With the node of its post.
    Mention(String),
    Policy(Policy),
}

/// What muster itself has to remember about a task.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TaskWork {
    /// The pull request whose row this issue is part of.
    pub joined_to: Option<TaskId>,
    pub policies: Policies,
    /// The record that last changed them.
    pub policies_record: Seq,
    /// Oldest first.
    pub fixes: Vec<FixAttempt>,
    /// The record of the last merge that a policy asked for.
    pub merge_record: Seq,
    /// The checks that the commit before had, which this one is given time to report.
    pub earlier_checks: Vec<String>,
    /// The mentions that wait for an agent, oldest first.
    pub mentions: Vec<PendingMention>,
    /// Why unattended work last failed to start, until some work does.
    pub refusal: Option<Problem>,
    /// The nodes of posts whose mention has been judged, and when the last was.
    pub judged: Vec<String>,
    pub judged_at: Timestamp,
    /// When its agents last worked, from and to.
    pub turns: Vec<(Timestamp, Timestamp)>,
}
