//! A record: an event with its number, time, origin and cause.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{CommandKey, Event, Seq, SessionId, Timestamp, WorkspaceId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub seq: Seq,
    /// Never earlier than the record before.
    pub at: Timestamp,
    pub origin: Origin,
    /// The session from which the command came.
    pub by: Option<SessionId>,
    /// An earlier record that led to this one.
    pub cause: Option<Seq>,
    /// The key of the command, on each of the records that it made.
    pub key: Option<CommandKey>,
    /// The last of the records that one command made.
    pub ends_batch: bool,
    pub workspace: Option<WorkspaceId>,
    pub session: Option<SessionId>,
    pub event: Event,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "Origin", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Origin {
    User,
    Agent,
    Github,
    Policy,
    Script,
    System,
}

crate::open_enum!(Origin, otherwise System);

impl Origin {
    pub const ALL: [Self; 6] =
        [Self::User, Self::Agent, Self::Github, Self::Policy, Self::Script, Self::System];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A record as frontends and scripts see it. It can carry a type that its reader does not know.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PublicRecord {
    /// Counts from 1, with no gaps.
    pub seq: Seq,
    /// Never earlier than the record before.
    pub at: Timestamp,
    /// Who or what it came from.
    pub origin: Origin,
    /// The session from which the command came.
    pub by: Option<SessionId>,
    /// An earlier record that led to this one.
    pub cause: Option<Seq>,
    /// The event's type.
    #[serde(rename = "type")]
    pub kind: String,
    /// The workspace that it concerns.
    pub workspace: Option<WorkspaceId>,
    /// The session that it concerns.
    pub session: Option<SessionId>,
    /// The event's fields.
    pub data: Value,
}

impl PublicRecord {
    /// `None` for a type that this build does not know.
    pub fn event(&self) -> Option<Event> {
        let tagged = [(self.kind.clone(), self.data.clone())].into_iter().collect();
        serde_json::from_value(Value::Object(tagged)).ok()
    }
}

impl From<&Record> for PublicRecord {
    fn from(record: &Record) -> Self {
        // Only a path that is not UTF-8 has no JSON form, and the log cannot hold one of those.
        let (kind, data) = match serde_json::to_value(&record.event) {
            Ok(Value::Object(tagged)) => tagged.into_iter().next().unwrap_or_default(),
            _ => Default::default(),
        };
        Self {
            seq: record.seq,
            at: record.at,
            origin: record.origin,
            by: record.by,
            cause: record.cause,
            kind,
            workspace: record.workspace.clone(),
            session: record.session,
            data,
        }
    }
}
