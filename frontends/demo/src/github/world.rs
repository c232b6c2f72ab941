//! What the fake GitHub holds.

use std::collections::BTreeMap;
use std::time::SystemTime;

use muster_client::{TaskId, Timestamp};
use serde::{Deserialize, Serialize};

use super::FakeGithub;
use super::control::Fault;

pub const QUOTA: u64 = 5000;

#[derive(Default)]
pub struct World {
    pub items: Vec<Item>,
    /// From a repository's old name to its present one, or to none if it was deleted.
    pub moved: BTreeMap<String, Option<String>>,
    /// Seconds that its clock is ahead.
    pub ahead: i64,
    /// Fewer than a search asks for.
    pub page_size: Option<usize>,
    /// Like an older Enterprise Server, it knows no sub-issues or blockers.
    pub old_server: bool,
    pub used: u64,
    pub reset_at: i64,
    pub faults: Vec<Fault>,
    pub requests: Vec<Served>,
    /// Gives nodes and commits their names.
    pub serial: u64,
}

/// One request, whatever became of it.
#[derive(Serialize)]
pub struct Served {
    /// The GraphQL operation, or `Merge`, `UpdateBranch`, `AddLabels`, `RemoveLabel` or `GetRepository`.
    pub name: String,
    pub write: bool,
    pub points: u64,
}

/// An issue or a pull request. `put` sets these fields, and `get` shows them.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Item {
    pub node: String,
    pub repository: String,
    pub number: u32,
    /// `issue` or `pr`.
    pub kind: String,
    pub title: String,
    pub body: String,
    pub author: Option<String>,
    /// `open`, `closed`, `not_planned` or `merged`.
    pub state: String,
    pub labels: Vec<String>,
    /// Who set each label, where that was not the viewer.
    pub labeled_by: BTreeMap<String, Option<String>>,
    pub assignees: Vec<String>,
    /// Logins, or `owner/team` for a team that the viewer is in.
    pub reviewers: Vec<String>,
    pub draft: bool,
    pub head: String,
    pub head_branch: String,
    pub base: String,
    /// `owner/name`, for a fork.
    pub fork: Option<String>,
    /// Where the head can be fetched and pushed.
    pub head_url: Option<String>,
    pub maintainer_can_modify: bool,
    /// From a name to a conclusion such as `SUCCESS` or `FAILURE`, or to `PENDING`.
    pub checks: BTreeMap<String, String>,
    /// The names of the checks that its base requires.
    pub required: Vec<String>,
    /// `MERGEABLE`, `CONFLICTING` or `UNKNOWN`.
    pub mergeable: String,
    pub behind: bool,
    pub blocked: bool,
    /// `APPROVED`, `CHANGES_REQUESTED` or `REVIEW_REQUIRED`.
    pub decision: Option<String>,
    pub auto_merge: bool,
    pub merged_by_method: Option<String>,
    pub closes: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub blocked_by: Vec<TaskId>,
    /// Searches do not find it, as when their index lags.
    pub unindexed: bool,
    /// The token cannot see it.
    pub hidden: bool,
    /// In seconds since the epoch.
    pub created_at: i64,
    pub updated_at: i64,
    pub edits: Vec<Edit>,
    pub comments: Vec<Comment>,
    /// The nodes, its own or its comments', that the viewer has put eyes on.
    pub eyes: Vec<String>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Comment {
    pub node: String,
    pub author: Option<String>,
    pub text: String,
    pub at: i64,
    pub edits: Vec<Edit>,
    /// Its state, for a review.
    pub review: Option<String>,
    /// For a comment on a line. Those on the same line form a thread.
    pub line: Option<(String, u32)>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Edit {
    pub editor: Option<String>,
    pub at: i64,
}

impl Item {
    pub fn is_pull(&self) -> bool {
        self.kind == "pr"
    }

    pub fn is(&self, id: &TaskId) -> bool {
        self.number == id.number && self.repository.eq_ignore_ascii_case(&id.repository)
    }

    pub fn thread_of(&self, (path, line): &(String, u32)) -> String {
        format!("{}:{path}:{line}", self.node)
    }
}

impl World {
    /// In whole seconds, as GitHub has it.
    pub fn now(&self) -> i64 {
        Timestamp::from(SystemTime::now()).0 / 1000 + self.ahead
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.serial += 1;
        format!("{prefix}_{:05}", self.serial)
    }

    pub fn commit(&mut self) -> String {
        self.serial += 1;
        format!(
            "{:040x}",
            u128::from(self.serial).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835)
        )
        .chars()
        .rev()
        .collect()
    }

    /// `None` if it was deleted. Any other name is a repository.
    pub fn present_name(&self, repository: &str) -> Option<String> {
        self.moved.get(repository).cloned().unwrap_or_else(|| Some(repository.to_owned()))
    }

    /// The place of a task in `items`, by any name that its repository has had.
    pub fn find(&self, id: &TaskId) -> Option<usize> {
        let id = TaskId { repository: self.present_name(&id.repository)?, ..id.clone() };
        self.items.iter().position(|item| item.is(&id))
    }

    /// An open issue of the viewer's.
    pub fn open(&mut self, repository: &str, number: u32) -> usize {
        let item = Item {
            node: self.name("I"),
            repository: repository.to_owned(),
            number,
            kind: "issue".to_owned(),
            title: format!("Task {number}"),
            author: Some(FakeGithub::LOGIN.to_owned()),
            state: "open".to_owned(),
            head: self.commit(),
            head_branch: format!("branch-{number}"),
            base: "main".to_owned(),
            mergeable: "MERGEABLE".to_owned(),
            created_at: self.now(),
            updated_at: self.now(),
            ..Item::default()
        };
        self.items.push(item);
        self.items.len() - 1
    }

    pub fn touch(&mut self, item: usize) -> &mut Item {
        self.items[item].updated_at = self.now();
        &mut self.items[item]
    }

    /// Returns its node.
    pub fn comment(&mut self, item: usize, comment: Comment) -> String {
        let (node, at) = (self.name("C"), self.now());
        self.touch(item).comments.push(Comment { node: node.clone(), at, ..comment });
        node
    }
}
