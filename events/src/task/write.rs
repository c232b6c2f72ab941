//! Changes that muster makes on GitHub. Each is logged before it is sent, and is sent once.

use serde::{Deserialize, Serialize};

use super::{Post, TaskId};
use crate::{Problem, Seq, Text, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Write {
    /// The record that asked for it.
    pub id: Seq,
    pub at: Timestamp,
    pub action: WriteAction,
    /// An agent asked for it, so its text is marked as an agent's.
    pub from_agent: bool,
    pub status: WriteStatus,
}

impl Write {
    pub fn is_finished(&self) -> bool {
        !matches!(self.status, WriteStatus::Queued | WriteStatus::Sent)
    }

    /// The hidden line that ends its text, by which it is known again on GitHub.
    pub fn mark(&self) -> String {
        let author = if self.from_agent { "agent" } else { "user" };
        format!("{}{author} {}-{} -->", Post::MARK, self.at.0, self.id)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WriteAction {
    /// With `thread`, a reply in that thread of a review.
    Comment {
        text: Text,
        thread: Option<String>,
    },
    Label {
        add: Vec<String>,
        remove: Vec<String>,
    },
    /// Only if `head` is still its tip. With `only_green`, GitHub is first asked whether its checks
    /// pass and nothing stands in the way. The method is by default one that the repository allows.
    Merge {
        head: String,
        method: Option<MergeMethod>,
        only_green: bool,
    },
    /// Merges the base into it, if `head` is still its tip.
    UpdateBranch {
        head: String,
    },
    /// Puts eyes on the post with this node.
    React {
        post: String,
    },
    /// Opens a sub-issue, by default in the task's own repository. The first line is its title.
    SubIssue {
        text: Text,
        repository: Option<String>,
    },
}

impl WriteAction {
    pub fn text_mut(&mut self) -> Option<&mut Text> {
        match self {
            Self::Comment { text, .. } | Self::SubIssue { text, .. } => Some(text),
            _ => None,
        }
    }

    /// Says what was being attempted.
    pub fn failure(&self, task: &TaskId, problem: Problem) -> Problem {
        problem.context(format!("Cannot {} {task}", self.verb()))
    }

    fn verb(&self) -> &'static str {
        match self {
            Self::Comment { .. } => "comment on",
            Self::Label { .. } => "change the labels of",
            Self::Merge { .. } => "merge",
            Self::UpdateBranch { .. } => "update the branch of",
            Self::React { .. } => "react on",
            Self::SubIssue { .. } => "open a sub-issue of",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum MergeMethod {
    Merge,
    Squash,
    Rebase,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum WriteStatus {
    Queued,
    /// It may have reached GitHub.
    Sent,
    Done {
        created: Option<TaskId>,
    },
    Failed {
        problem: Problem,
    },
}
