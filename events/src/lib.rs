//! Commands, events and the pure rules between them. Internal to muster.
//!
//! Nothing here reads a clock, a file or a socket, so a log always replays to the same [`State`].

mod event;
mod ids;
mod layout;
pub mod limits;
mod problem;
mod prompt;
mod record;
mod session;
mod settings;
mod state;
mod text;
mod time;
mod workspace;

pub use event::Event;
pub use ids::{CommandKey, PromptId, Seq, SessionId, WorkspaceId};
pub use layout::{Axis, Layout, Pane, Placement};
pub use problem::{Hinted, Problem, ProblemKind};
pub use prompt::{HoldReason, Progress, Prompt, PromptKind, PromptStatus};
pub use record::{Origin, PublicRecord, Record};
pub use session::{
    Activity, AgentState, Conversation, Ending, Exit, Limit, LimitKind, Observation, Phase,
    Process, Program, Session, Source, Tier, Wish,
};
pub use settings::{NewLayout, Settings};
pub use state::{Handoff, Repository, State};
pub use text::{Text, one_line, printable};
pub use time::Timestamp;
pub use workspace::{Purpose, Site, SiteKind, Workspace, WorkspaceState};
