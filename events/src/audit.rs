//! Changes to the log itself: what is asked for, and what came of it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::{PromptId, Seq, SessionId, Text, WorkspaceId};

/// The text to erase.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Unwanted {
    Record(Seq),
    Prompt(PromptId),
    Text(Text),
}

/// What was erased, and where the text may still be.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Forgotten {
    /// How many texts were erased.
    pub texts: u64,
    /// The first of the records that held them.
    pub records: Vec<Seq>,
    /// Prompts that were still waiting.
    pub cancelled: Vec<PromptId>,
    /// Archive files that were written anew.
    pub archives: Vec<PathBuf>,
    /// Sessions whose recordings and saved screens were deleted.
    pub terminals: BTreeSet<SessionId>,
    pub remains: Remains,
}

/// What muster cannot erase.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Remains {
    /// The first records that have it outside their free text, as in a name or a command line.
    pub records: Vec<Seq>,
    /// Named after an erased prompt.
    pub workspaces: BTreeSet<WorkspaceId>,
    /// Still running, so that their terminals may show it and save it again.
    pub sessions: BTreeSet<SessionId>,
    /// The agents' own, of the sessions that had it.
    pub transcripts: BTreeSet<PathBuf>,
    /// Files in muster's state folder in which a search still finds it.
    pub files: Vec<PathBuf>,
}

/// Records that have moved to a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Archived {
    pub records: u64,
    /// The last record that is no longer in the log.
    pub through: Seq,
    /// `None` if there was nothing to move.
    pub file: Option<PathBuf>,
}
