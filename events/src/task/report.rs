//! What the poller has to tell. `decide` logs only where it differs from State.

use serde::{Deserialize, Serialize};

use super::{
    Branches, CheckState, Checks, Identity, Label, Links, Mergeability, Post, Review,
    ReviewDecision, TaskId, TaskState,
};
use crate::{Problem, Seq, Text, Timestamp};

#[derive(Clone, Debug)]
pub enum GithubOutcome {
    /// The host answers. `lists` is given once every search has been read to its end.
    Reached {
        host: String,
        login: String,
        lists: Option<Vec<String>>,
    },
    Stalled {
        host: String,
        problem: Problem,
        paused_until: Option<Timestamp>,
    },
    /// `backlog` says that what a task new to muster holds is no news.
    Read {
        report: Box<TaskReport>,
        backlog: bool,
        watch: bool,
    },
    Stale {
        task: TaskId,
        stale: bool,
    },
    /// No search finds it any more. It stays if something holds it.
    Unlisted {
        task: TaskId,
    },
    /// GitHub says that there is no such task, or hides it from this token.
    Gone {
        task: TaskId,
    },
    /// The write is about to leave, and from then on is never sent again.
    Sending {
        task: TaskId,
        write: Seq,
    },
    /// `Ok` names the issue that it created, if it did.
    Written {
        task: TaskId,
        write: Seq,
        result: Result<Option<TaskId>, Problem>,
    },
}

/// GitHub has been read, and the log has what was new.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Synced {
    /// The present ids of the tasks that were asked for, in their order.
    pub tasks: Vec<TaskId>,
    /// What could not be read.
    pub warnings: Vec<String>,
}

/// One task as GitHub shows it now.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskReport {
    pub id: TaskId,
    pub identity: Identity,
    pub updated_at: Timestamp,
    pub title: Text,
    pub state: TaskState,
    pub labels: Vec<Label>,
    pub assignees: Vec<String>,
    /// The body first.
    pub posts: Vec<Post>,
    pub links: Links,
    pub pull: Option<PullReport>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct PullReport {
    pub branches: Branches,
    pub checks: Checks,
    /// `None` while GitHub is still working it out.
    pub mergeability: Option<Mergeability>,
    pub review: Review,
}

impl PullReport {
    /// Why it should not be merged with nobody looking.
    pub fn objection(&self) -> Option<&'static str> {
        Some(match (self.checks.state(), &self.mergeability) {
            _ if self.review.draft => "it is a draft",
            _ if self.review.auto_merge => "GitHub is set to merge it by itself",
            _ if self.checks.head != self.branches.head => "its checks are of another commit",
            (None, _) => "no check has reported",
            (Some(CheckState::Missing), _) => "a required check is missing",
            (Some(CheckState::Pending), _) => "a check is still running",
            (Some(CheckState::Failing), _) => "a check is failing",
            (_, None) => "GitHub has not yet worked out whether it conflicts",
            (_, Some(it)) if it.conflict => "it conflicts with its base",
            _ if self.review.decision == Some(ReviewDecision::ChangesRequested) => {
                "a reviewer asks for changes"
            }
            (_, Some(it)) if it.blocked => "a rule of its base branch forbids it",
            _ => return None,
        })
    }
}
