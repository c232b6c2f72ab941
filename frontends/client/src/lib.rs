//! A typed connection to the muster daemon and its terminals: all that a frontend needs.
//!
//! Calls block. A [`Client`] starts the daemon when it is needed, and rides out a crash of it: a
//! command is sent again under the same key, and a subscription carries on where it stopped.

mod audit;
mod client;
mod connection;
mod follow;
mod history;
mod lifecycle;
mod review;
mod scripts;
mod skew;
mod start;
mod tasks;
pub mod terminals;
pub mod transcripts;

pub use client::Client;
pub use follow::{Records, Seen, Watch};
pub use history::ReplayStart;
pub use lifecycle::{Aftermath, Logged};
pub use muster_events::audit::{Archived, Forgotten, Remains, Unwanted};
pub use muster_events::bus::{
    Blocked, Blocker, BlockerKind, Epic, EpicIssue, IssueStatus, Note, NoteFilter, NoteScope,
    Question, QuestionStatus, Role,
};
pub use muster_events::history::{Finding, History, Past, Query, Why};
pub use muster_events::protocol::{AgentInfo, DaemonStatus, Filter, ReceiptsOf, Since, Verified};
pub use muster_events::script::{Line, Rehearsed};
pub use muster_events::timeline::{Lane, Span, Timeline};
pub use muster_events::{
    AgentState, Answer, Axis, Change, Changes, Chore, Command, CommandKey, Comparison, Conflict,
    Digest, Ending, Handoff, Highlight, HighlightKind, HoldReason, LastCommit, Layout, Limit,
    LimitKind, ListedCheckpoint, Listing, NewLayout, NewWorkspace, NoteId, OnClose, Origin,
    Outside, Overview, Pane, Place, Placement, Ports, Problem, ProblemKind, PromptId, PromptKind,
    PromptStatus, PublicRecord, Purpose, QuestionId, Readiness, Receipt, Repository,
    RepositoryFile, Rival, Run, Seq, SessionId, SessionView, SetupPlan, SiteKind, Source, Start,
    TaskId, Text, Tier, Timestamp, Tokens, Update, Verdict, View, WorkspaceDigest, WorkspaceId,
    WorkspaceState, WorkspaceView, limits, with_pictures,
};
pub use muster_home::Home;
pub use skew::version_advice;

/// Issues and pull requests, and what can be written to them.
pub mod task {
    pub use muster_events::task::{
        Branches, Check, CheckState, Checks, Host, Identity, Known, Label, Link, Links,
        MergeMethod, Mergeability, Post, PostKind, Review, ReviewDecision, Seen, Synced, Task,
        TaskId, TaskKind, TaskState, TaskView, Thread, Write, WriteAction, WriteStatus,
    };
}

/// Setting agents to work on tasks, by hand or by policy.
pub mod work {
    pub use muster_events::work::{
        Assignment, Automation, BriefKind, FixAttempt, PendingMention, Policies, Policy,
        PolicyStanding, Routing, Switch, TaskWork, Trial, TrialStep, Trigger, WorkView,
    };
}
