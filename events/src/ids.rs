//! The names of things. Each has its own type, so that one cannot stand in for another.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use crate::Problem;

/// The number of a record. Records count from 1 with no gaps; 0 is the empty log.
pub type Seq = u64;

/// An id that people and JSON see as a letter and a number, and the log as the number alone.
macro_rules! numbered_id {
    ($(#[$doc:meta])* $name:ident, $letter:literal, $noun:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u64);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}{}", $letter, self.0)
            }
        }

        impl FromStr for $name {
            type Err = Problem;

            fn from_str(text: &str) -> Result<Self, Problem> {
                text.strip_prefix($letter)
                    .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_digit()))
                    .and_then(|digits| digits.parse().ok())
                    .map(Self)
                    .ok_or_else(|| {
                        Problem::usage(format!("{text:?} is not a {} id, such as {}3", $noun, $letter))
                    })
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                if serializer.is_human_readable() {
                    serializer.collect_str(self)
                } else {
                    serializer.serialize_u64(self.0)
                }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                if deserializer.is_human_readable() {
                    String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
                } else {
                    u64::deserialize(deserializer).map(Self)
                }
            }
        }
    };
}

numbered_id!(
    /// One process in one terminal: `s3`. It stays the same across restarts and is never reused.
    SessionId, "s", "session"
);
numbered_id!(
    /// A note on the blackboard, numbered as the record that posted it: `n41`.
    NoteId, "n", "note"
);
numbered_id!(
    /// A question between agents, numbered as the record that asked it: `q41`.
    QuestionId, "q", "question"
);
numbered_id!(
    /// One text for one session: `p7`.
    PromptId, "p", "prompt"
);

/// One piece of work: `repository/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkspaceId(String);

impl WorkspaceId {
    /// What stands in for the repository of a workspace that has none.
    pub const SCRATCH: &str = "scratch";

    pub fn new(repository: &str, name: &str) -> Self {
        Self(format!("{repository}/{name}"))
    }

    pub fn repository(&self) -> &str {
        self.0.split_once('/').map_or("", |(repository, _)| repository)
    }

    pub fn name(&self) -> &str {
        self.0.split_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// In full, or without its repository.
    pub fn is_called(&self, name: &str) -> bool {
        self.0 == name || self.name() == name
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for WorkspaceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Chosen by whoever sends a command. A repeated key gets the first answer and does nothing more.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CommandKey(pub String);
