//! Tasks: the issues and pull requests that muster follows on GitHub.
//!
//! Every fact remembers the record that brought it, so a rule can name its cause, and can tell
//! what GitHub said from what a script made up.

mod apply;
mod id;
pub(crate) mod injection;
pub(crate) mod news;
mod post;
mod pull;
mod report;
mod view;
mod words;
mod write;

use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::{Problem, Seq, Text, Timestamp};
pub(crate) use apply::apply;
pub use id::TaskId;
pub use post::{Post, PostKind, Thread};
pub use pull::{Branches, Check, CheckState, Checks, Mergeability, Review, ReviewDecision};
pub use report::{GithubOutcome, PullReport, Synced, TaskReport};
pub use view::{TaskView, no_task};
pub use write::{MergeMethod, Write, WriteAction, WriteStatus};

/// What muster knows of GitHub.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Inbox {
    /// A host is absent until there has been a token for it.
    pub hosts: BTreeMap<String, Host>,
    pub tasks: BTreeMap<TaskId, Arc<Task>>,
}

impl Inbox {
    /// Every free text, so that one can be forgotten.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut Text> {
        self.tasks.values_mut().map(Arc::make_mut).flat_map(|task| {
            let posts = task.posts.iter_mut().map(|post| &mut post.value.text);
            let writes = task.writes.iter_mut().filter_map(|write| write.action.text_mut());
            posts.chain(writes).chain([&mut task.title])
        })
    }

    /// In any case, and by any name that the task has had.
    pub fn task(&self, id: &TaskId) -> Option<&Arc<Task>> {
        let is_it =
            |task: &&Arc<Task>| task.former_ids.iter().chain([&task.id]).any(|it| it.is(id));
        self.tasks.get(id).or_else(|| self.tasks.values().find(is_it))
    }

    pub fn unfinished_writes(&self) -> impl Iterator<Item = (&Task, &Write)> {
        let tasks = self.tasks.values();
        let writes = tasks.flat_map(|task| task.writes.iter().map(move |write| (&**task, write)));
        writes.filter(|(_, write)| !write.is_finished())
    }

    /// Whose token muster uses on the host.
    pub fn login(&self, host: &str) -> Option<&str> {
        self.hosts.get(host)?.login.as_deref()
    }

    /// `login` is the user's own on the task's host.
    pub fn is_you(&self, task: &TaskId, login: Option<&str>) -> bool {
        self.login(&task.host).zip(login).is_some_and(|(you, it)| you.eq_ignore_ascii_case(it))
    }

    /// The user opened it.
    pub(crate) fn is_yours(&self, task: &Task) -> bool {
        self.is_you(&task.id, task.identity.author.as_deref())
    }

    pub(crate) fn is_assigned_to_you(&self, task: &Task) -> bool {
        task.assignees.iter().any(|login| self.is_you(&task.id, Some(login)))
    }

    /// GitHub may know better by now.
    pub fn is_stale(&self, task: &Task) -> bool {
        task.stale || self.hosts.get(&task.id.host).is_some_and(|host| host.problem.is_some())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Host {
    /// Whose token it is.
    pub login: Option<String>,
    /// When muster first tried it.
    pub since: Timestamp,
    /// The searches that have been read to their end at least once.
    pub lists: Vec<String>,
    /// Why it cannot be read now. All of its tasks are stale meanwhile.
    pub problem: Option<Problem>,
    /// A rate limit lets nothing be asked before this.
    pub paused_until: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Task {
    pub id: TaskId,
    /// What it was called before its repository was renamed, or it was transferred.
    pub former_ids: Vec<TaskId>,
    pub identity: Identity,
    pub found: Seen,
    /// When something last happened to it.
    pub active_at: Timestamp,
    pub title: Text,
    pub state: Known<TaskState>,
    /// In the order of their names.
    pub labels: Vec<Known<Label>>,
    pub assignees: Known<Vec<String>>,
    /// The body, then comments and reviews in the order of their writing.
    pub posts: Vec<Known<Post>>,
    /// The nodes of other people's posts that have not been read.
    pub unread: Vec<String>,
    pub links: Known<Links>,
    /// `None` for an issue, like the next three.
    pub branches: Option<Known<Branches>>,
    pub checks: Option<Known<Checks>>,
    /// Also `None` until GitHub has first worked it out.
    pub mergeability: Option<Known<Mergeability>>,
    pub review: Option<Known<Review>>,
    /// It is followed even when no search finds it, and so are its sub-issues.
    pub watched: bool,
    pub snoozed_until: Option<Timestamp>,
    /// GitHub's last answer about it was an error, or had parts missing.
    pub stale: bool,
    /// The unfinished writes and the last few finished, oldest first.
    pub writes: Vec<Write>,
    pub work: crate::work::TaskWork,
}

impl Task {
    pub fn is_pull(&self) -> bool {
        self.identity.kind == TaskKind::Pr
    }

    pub fn is_open(&self) -> bool {
        *self.state == TaskState::Open
    }

    pub fn body(&self) -> Option<&Known<Post>> {
        self.posts.first().filter(|post| post.kind == PostKind::Body)
    }

    pub fn post(&self, node: &str) -> Option<&Known<Post>> {
        self.posts.iter().find(|post| post.node == node)
    }

    pub fn unread_posts(&self) -> impl Iterator<Item = &Known<Post>> {
        self.posts.iter().filter(|post| self.unread.contains(&post.node))
    }

    pub fn has_label(&self, name: &str) -> bool {
        self.labels.iter().any(|label| label.name.eq_ignore_ascii_case(name))
    }

    /// The commit at the tip of a pull request.
    pub fn head(&self) -> Option<&str> {
        self.branches.as_ref().map(|branches| branches.head.as_str())
    }

    /// Only if they are those of the present head.
    pub fn current_checks(&self) -> Option<&Known<Checks>> {
        self.checks.as_ref().filter(|checks| self.head() == Some(&checks.head))
    }

    /// Only if GitHub has worked it out for the present head.
    pub fn current_mergeability(&self) -> Option<&Known<Mergeability>> {
        self.mergeability.as_ref().filter(|it| self.head() == Some(&it.head))
    }

    /// `None` where no check has reported, which is not success.
    pub fn ci(&self) -> Option<CheckState> {
        self.current_checks()?.state()
    }

    pub fn conflicts(&self) -> bool {
        self.current_mergeability().is_some_and(|it| it.conflict)
    }

    pub(crate) fn awaits_your_review(&self) -> bool {
        self.review.as_ref().is_some_and(|it| it.requested_of_you)
    }

    /// A script made up one of its facts, and GitHub has not spoken on that since.
    pub fn has_injected_fact(&self) -> bool {
        [self.state.seen, self.assignees.seen, self.links.seen]
            .into_iter()
            .chain(self.labels.iter().map(|it| it.seen))
            .chain(self.posts.iter().map(|it| it.seen))
            .chain(self.branches.as_ref().map(|it| it.seen))
            .chain(self.checks.as_ref().map(|it| it.seen))
            .chain(self.mergeability.as_ref().map(|it| it.seen))
            .chain(self.review.as_ref().map(|it| it.seen))
            .any(|seen| seen.injected)
    }
}

/// What stays the same for a task's whole life.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Identity {
    /// GitHub's own id for it.
    pub node: String,
    /// Which of the two it is.
    pub kind: TaskKind,
    /// Absent for a deleted account.
    pub author: Option<String>,
    /// When it was opened.
    pub created_at: Timestamp,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskKind {
    #[default]
    Issue,
    Pr,
}

impl TaskKind {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskState {
    #[default]
    Open,
    Closed,
    /// An issue that was closed without being done: as not planned, or as a duplicate.
    Abandoned,
    Merged,
}

impl TaskState {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Label {
    pub name: String,
    /// Who set it, where GitHub tells.
    pub added_by: Option<String>,
}

/// Other tasks that this one is tied to, in any repository of its host.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Links {
    /// The issues that merging this pull request closes.
    pub closes: Vec<Link>,
    pub parent: Option<Link>,
    pub sub_issues: Vec<Link>,
    /// Closed ones included.
    pub blocked_by: Vec<Link>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Link {
    pub task: TaskId,
    pub state: TaskState,
}

/// A fact, and how muster came to know it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Known{T}"))]
pub struct Known<T> {
    pub value: T,
    pub seen: Seen,
}

impl<T> Deref for Known<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Seen {
    /// The record that brought the fact, and its time.
    pub record: Seq,
    pub at: Timestamp,
    /// It was already so when muster first looked, so it is no news.
    pub backlog: bool,
    /// A script made it up.
    pub injected: bool,
}
