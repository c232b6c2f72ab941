//! What a workspace has changed since its base, and whose changes that would conflict with.

mod diff;

use std::fmt;

use serde::{Deserialize, Serialize};

pub use self::diff::{Comparison, DiffLine, FileDiff, FileStatus, LineKind, LineNote};
use crate::WorkspaceId;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Changes {
    /// Its commits have reached the default branch.
    pub merged: bool,
    /// Its commits that have not.
    pub ahead: u32,
    /// Files with uncommitted changes, new ones included.
    pub files: u32,
    /// Lines that those changes add.
    pub added: u32,
    /// Lines that they remove.
    pub removed: u32,
}

impl Changes {
    /// The one thing to know. Work on top of a merged branch hides that it is merged, since it is
    /// then no longer safe to throw away.
    pub fn token(self) -> Option<String> {
        match self {
            Self { ahead: 1.., .. } => Some(format!("{}^", self.ahead)),
            Self { files: 1.., added, removed, .. } => Some(format!("+{added} -{removed}")),
            Self { merged, .. } => merged.then(|| "⏏".to_owned()),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Conflict {
    pub with: Rival,
    /// The first of the files that would conflict, in order.
    pub files: Vec<String>,
    /// How many others there are.
    pub more: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Rival {
    /// The branch that the work is meant for, by name.
    Base(String),
    Workspace(WorkspaceId),
}

impl Conflict {
    pub fn file_list(&self) -> String {
        let more = (self.more > 0).then(|| format!(" and {} more", self.more));
        self.files.join(", ") + &more.unwrap_or_default()
    }
}

impl fmt::Display for Rival {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Base(branch) => write!(f, "its base {branch}"),
            Self::Workspace(id) => f.write_str(id.name()),
        }
    }
}

impl fmt::Display for Conflict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "conflicts with {}: {}", self.with, self.file_list())
    }
}
