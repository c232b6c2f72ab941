//! Commands, events and the pure rules between them. Internal to muster.
//!
//! Nothing here reads a clock, a file or a socket, so a log always replays to the same [`State`].

mod apply;
pub mod audit;
pub mod bus;
mod checkpoint;
mod command;
mod decide;
mod digest;
mod event;
mod find;
pub mod history;
mod ids;
mod input;
mod layout;
mod lifecycle;
pub mod limits;
#[cfg(test)]
mod limits_page;
pub mod names;
mod open_enum;
mod outside;
pub mod policy;
mod problem;
mod prompt;
pub mod protocol;
mod readiness;
mod record;
mod rehearsal;
mod review;
#[cfg(test)]
mod schema;
pub mod script;
mod session;
mod settings;
mod state;
pub mod task;
mod text;
mod time;
pub mod timeline;
mod usage;
mod view;
mod words;
pub mod work;
mod workspace;

pub use apply::apply;
pub use checkpoint::{Checkpoint, ListedCheckpoint, Revision, Turn};
pub use command::{Answer, Command, NewWorkspace, Place, Run, Start};
pub use decide::{Decision, decide};
pub use digest::{Digest, Digester, Highlight, HighlightKind, TaskDigest, WorkspaceDigest};
pub use event::Event;
pub use find::no_checkpoint;
pub use ids::{CommandKey, NoteId, PromptId, QuestionId, Seq, SessionId, WorkspaceId};
pub use input::{Envelope, Input, Lookups, Outcome, SessionOutcome, Survey};
pub use layout::{Axis, Layout, Pane, Placement};
pub use lifecycle::{
    Closing, Deed, DeedKind, Done, Errand, ErrandKind, LastCommit, Life, LifeOutcome, Listing,
    OnClose, PastAgent, Saved, Verdict,
};
use open_enum::open_enum;
pub use outside::{Observed, Outside, Sighting, TurnUsage};
pub use problem::{Hinted, Problem, ProblemKind};
pub use prompt::{HoldReason, Progress, Prompt, PromptKind, PromptStatus, with_pictures};
pub use readiness::{Chore, Ports, Prepared, Readiness, RepositoryFile, SetupPlan};
pub use record::{Origin, PublicRecord, Record};
pub use rehearsal::rehearse;
pub use review::{
    Changes, Comparison, Conflict, DiffLine, FileDiff, FileStatus, LineKind, LineNote, Rival,
};
pub use session::{
    Activity, AgentState, Conversation, Ending, Exit, Limit, LimitKind, Observation, Phase,
    Process, Program, Session, Source, Tier, Wish,
};
pub use settings::{NewLayout, Settings};
pub use state::{Handoff, Repository, State};
pub use task::TaskId;
pub use text::{Text, count, one_line, printable, shell_quoted};
pub use time::{Timestamp, age};
pub use usage::Tokens;
pub use view::{Change, Overview, Receipt, SessionView, Update, View, WorkspaceView, differences};
pub use workspace::{Purpose, Site, SiteKind, Workspace, WorkspaceState};
