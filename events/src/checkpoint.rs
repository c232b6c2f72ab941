//! A checkpoint: a workspace's files at the end of an agent's turn, kept under a private ref.

use serde::{Deserialize, Serialize};

use crate::{PromptId, Seq, SessionId, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Checkpoint {
    /// Counts from 1 in each workspace.
    pub number: u32,
    /// Holds the files. Its parent is what HEAD was.
    pub commit: String,
    /// That commit's tree.
    pub tree: String,
    /// The commit to compare it with: the checkpoint before, or where the workspace began.
    pub previous: Option<String>,
}

/// The latest turn to end in a workspace, until a checkpoint has been made of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Turn {
    /// The record that ended it.
    pub seq: Seq,
    pub session: SessionId,
    /// `None` if someone typed it in the session.
    pub prompt: Option<PromptId>,
}

/// Recorded files that a workspace can be given back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Revision {
    /// The checkpoint of this number.
    Checkpoint(u32),
    /// What the restore that this record asked for replaced.
    BeforeRestore(Seq),
}

/// A checkpoint as its record tells of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ListedCheckpoint {
    #[serde(flatten)]
    pub checkpoint: Checkpoint,
    pub at: Timestamp,
    pub session: Option<SessionId>,
    pub prompt_text: String,
}

impl ListedCheckpoint {
    /// What led to it, in a line.
    pub fn about(&self) -> &str {
        match self.session {
            None => "(at a restore)",
            Some(_) if self.prompt_text.is_empty() => "(no prompt is known)",
            Some(_) => &self.prompt_text,
        }
    }
}
