//! The same TUI over history, with a timeline.
//!
//! A replay has no effects. It is given a [`History`](muster_client::History), which only answers
//! queries, and reads terminals from their recordings. It has no way to a holder or to send a
//! command.

pub mod bar;
pub mod keys;
pub mod player;
mod run;
pub mod tapes;

use std::collections::BTreeMap;

use muster_events::{PublicRecord, Seq, SessionId, Timestamp, WorkspaceId};

pub use keys::Control;
pub use run::replay;

/// Where a replay is, and how it moves.
#[derive(Debug, Default)]
pub struct Timeline {
    /// The moment that shows. It can lie between two records.
    pub at: Timestamp,
    /// The last one up to that moment, of those that the filter lets through.
    pub record: Option<PublicRecord>,
    pub head: Seq,
    /// The times of the first record and the last.
    pub span: (Timestamp, Timestamp),
    pub is_playing: bool,
    /// In percent of real time.
    pub speed: u32,
    /// The only one that shows, and whose records count.
    pub workspace: Option<WorkspaceId>,
    /// The pattern for a record's type that was last looked for.
    pub wanted: String,
    pub typing: Option<(Field, String)>,
    /// Why these sessions have no screen.
    pub blanks: BTreeMap<SessionId, &'static str>,
}

/// What a line being typed is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    Point,
    Type,
}
