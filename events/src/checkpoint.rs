//! A checkpoint: a workspace's files at the end of an agent's turn, kept under a private ref.

use serde::{Deserialize, Serialize};

use crate::{PromptId, Seq, SessionId};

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
