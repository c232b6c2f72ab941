//! All that a collector is told of one record or turn.
//!
//! A span holds numbers, ids and muster's own words. Text, paths and names have no place in it.

use muster_events::{Event, PromptId, PublicRecord, Record, Seq, SessionId, State, Timestamp};
use serde::{Deserialize, Serialize};

use super::traces::Trace;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub trace: Trace,
    /// It is the turn that the record began, rather than the record itself.
    pub is_turn: bool,
    /// The type of the record.
    pub kind: String,
    pub seq: Seq,
    pub cause: Option<Seq>,
    pub start: Timestamp,
    pub end: Timestamp,
    /// The type of the later record that ended it.
    pub outcome: Option<String>,
    pub failed: bool,
    pub origin: String,
    pub by: Option<SessionId>,
    /// The record that asked for the workspace. Its name may be the first words of a prompt.
    pub workspace: Option<Seq>,
    pub session: Option<SessionId>,
    pub agent: Option<String>,
    pub prompt: Option<PromptId>,
    /// The state, hold, limit or ending that the record tells of.
    pub detail: Option<String>,
    pub exit_code: Option<i32>,
}

impl Span {
    /// Ends as it begins. `state` has the record applied.
    pub fn of(record: &Record, trace: Trace, state: &State) -> Self {
        let workspace = record.workspace.as_ref().and_then(|id| state.workspaces.get(id));
        let session = record.session.and_then(|id| state.sessions.get(&id));
        let (detail, exit_code) = match &record.event {
            Event::SessionStateChanged(activity) => (word(activity.state), None),
            Event::SessionLimitHit(limit) => (word(limit.kind), None),
            Event::SessionExited { ending, exit_code: code, .. } => (word(ending), *code),
            Event::SessionFailed { ending, .. } => (word(ending), None),
            Event::PromptHeld { reason, .. } => (word(reason), None),
            _ => (None, None),
        };
        Self {
            trace,
            is_turn: false,
            kind: PublicRecord::from(record).kind,
            seq: record.seq,
            cause: record.cause,
            start: record.at,
            end: record.at,
            outcome: None,
            failed: is_failure(&record.event),
            origin: record.origin.name().to_owned(),
            by: record.by,
            workspace: workspace.map(|workspace| workspace.intent),
            session: record.session,
            agent: session.and_then(|session| session.program.agent()).map(str::to_owned),
            prompt: record.event.prompt(),
            detail,
            exit_code,
        }
    }
}

/// The public name of a variant without fields.
fn word(variant: impl Serialize) -> Option<String> {
    Some(serde_json::to_value(variant).ok()?.as_str()?.to_owned())
}

fn is_failure(event: &Event) -> bool {
    match event {
        Event::SessionExited { ending, .. } | Event::SessionFailed { ending, .. } => {
            ending.is_failure()
        }
        Event::ActorRestarted { .. }
        | Event::WorkspaceFailed { .. }
        | Event::SessionErrorReported { .. }
        | Event::PromptUnconfirmed { .. }
        | Event::PromptFailed { .. } => true,
        _ => false,
    }
}
