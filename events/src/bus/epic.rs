//! An epic: an issue with sub-issues, and how each of those stands. None of it is stored.
//!
//! A claim is an agent running in an issue's workspace, so no claim can outlive its work.

use std::cmp::Reverse;

use serde::Serialize;

use super::Blocker;
use super::graph::Graph;
use crate::task::{TaskState, TaskView};
use crate::{Problem, SessionId, TaskId, View, WorkspaceId};

/// Most urgent first.
const PRIORITIES: [&str; 3] = ["critical", "now", "high"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Epic {
    pub epic: TaskId,
    pub title: String,
    pub state: TaskState,
    /// GitHub may know better by now.
    pub stale: bool,
    /// In GitHub's order, each before its own sub-issues.
    pub issues: Vec<EpicIssue>,
    /// Best first.
    pub ready: Vec<TaskId>,
    /// Each issue waits for the next, and the last for the first.
    pub cycles: Vec<Vec<TaskId>>,
    /// Those that are on an open issue.
    pub workers: Vec<SessionId>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct EpicIssue {
    pub task: TaskId,
    /// Empty for an issue that is not in the inbox.
    pub title: String,
    /// 0 for the epic's own sub-issues.
    pub depth: usize,
    pub status: IssueStatus,
    pub priority: Option<&'static str>,
    /// Open issues only, those that block its parents included.
    pub blocked_by: Vec<TaskId>,
    /// Its own, or a parent's.
    pub blocker: Option<Blocker>,
    /// How many open issues wait for it, directly or not.
    pub unblocks: usize,
    pub workspace: Option<WorkspaceId>,
    pub claimed_by: Vec<SessionId>,
    /// The open pull requests that close it.
    pub pulls: Vec<TaskId>,
}

/// The first of these that is true of an issue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IssueStatus {
    Done,
    Abandoned,
    /// It is not in the inbox, so what blocks it is not known.
    Unknown,
    /// Its sub-issues are the work.
    Parent,
    Blocked,
    Claimed,
    #[strum(serialize = "in review")]
    InReview,
    Ready,
}

impl IssueStatus {
    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn is_over(self) -> bool {
        matches!(self, Self::Done | Self::Abandoned)
    }
}

impl View {
    /// Those that are open, and part of no other in the inbox.
    pub fn epics(&self) -> Vec<Epic> {
        let graph = Graph::of(self);
        let is_root = |row: &&TaskView| self.root_of(&graph, &row.task) == &row.task;
        let open = self.tasks.values().filter(|row| row.state == TaskState::Open);
        let roots = open.filter(|row| !graph.children(&row.task).is_empty()).filter(is_root);
        roots.map(|row| self.epic_in(&graph, row)).collect()
    }

    /// Any issue as an epic, which has no issues until it is given sub-issues.
    pub fn epic(&self, row: &TaskView) -> Epic {
        self.epic_in(&Graph::of(self), row)
    }

    /// The outermost epic in the inbox that a task is part of, or is.
    pub fn epic_around(&self, row: &TaskView) -> Epic {
        let graph = Graph::of(self);
        self.epic_in(&graph, self.tasks.get(self.root_of(&graph, &row.task)).unwrap_or(row))
    }

    fn root_of<'a>(&self, graph: &Graph<'a>, id: &'a TaskId) -> &'a TaskId {
        graph.lineage(id).filter(|id| self.tasks.contains_key(id)).last().unwrap_or(id)
    }

    fn epic_in<'a>(&self, graph: &Graph<'a>, row: &'a TaskView) -> Epic {
        let issues = graph.descendants(&row.task).into_iter();
        let issues: Vec<_> = issues.map(|(id, depth)| self.issue_in(graph, id, depth)).collect();
        let mut ready: Vec<_> =
            issues.iter().filter(|it| it.status == IssueStatus::Ready).collect();
        ready.sort_by_key(|issue| {
            let rank = PRIORITIES.iter().position(|label| issue.priority == Some(label));
            (rank.unwrap_or(PRIORITIES.len()), Reverse(issue.unblocks))
        });
        let is_worker = |id: &SessionId| {
            self.sessions.get(id).is_some_and(|it| self.role_of(it) == Some(super::Role::Worker))
        };
        let claims = issues.iter().flat_map(|issue| issue.claimed_by.iter().copied());
        let mut workers: Vec<_> = claims.filter(is_worker).collect();
        workers.sort();
        workers.dedup();
        Epic {
            epic: row.task.clone(),
            title: row.title.clone(),
            state: row.state,
            stale: row.stale,
            ready: ready.iter().map(|issue| issue.task.clone()).collect(),
            cycles: graph.cycles(&row.task).iter().map(|cycle| owned(cycle)).collect(),
            workers,
            issues,
        }
    }

    fn issue_in<'a>(&self, graph: &Graph<'a>, id: &'a TaskId, depth: usize) -> EpicIssue {
        let (row, state) = (self.tasks.get(id), graph.state(id));
        let is_open = state == Some(TaskState::Open);
        let has_label = |name: &&str| {
            row.is_some_and(|row| row.labels.iter().any(|label| label.eq_ignore_ascii_case(name)))
        };
        let blocked_by = owned(graph.blocked_by(id));
        let blocker = graph.lineage(id).find_map(|id| self.blocker_of(id)).filter(|_| is_open);
        let claimed_by: Vec<_> =
            self.agents_on(id).iter().filter(|_| is_open).map(|it| it.id).collect();
        let pulls = self.pulls_closing(id).filter(|it| it.state == TaskState::Open);
        let pulls: Vec<_> = pulls.map(|pull| pull.task.clone()).collect();
        let status = match state {
            Some(TaskState::Closed | TaskState::Merged) => IssueStatus::Done,
            Some(TaskState::Abandoned) => IssueStatus::Abandoned,
            _ if row.is_none() => IssueStatus::Unknown,
            _ if !graph.children(id).is_empty() => IssueStatus::Parent,
            _ if blocker.is_some() || !blocked_by.is_empty() => IssueStatus::Blocked,
            _ if !claimed_by.is_empty() => IssueStatus::Claimed,
            _ if !pulls.is_empty() => IssueStatus::InReview,
            _ => IssueStatus::Ready,
        };
        EpicIssue {
            task: id.clone(),
            title: row.map(|row| row.title.clone()).unwrap_or_default(),
            depth,
            status,
            priority: PRIORITIES.into_iter().find(has_label),
            blocked_by,
            blocker: blocker.cloned(),
            unblocks: graph.unblocks(id),
            workspace: self.workspaces_of(id).first().map(|it| it.workspace.clone()),
            claimed_by,
            pulls,
        }
    }

    pub fn pulls_closing(&self, issue: &TaskId) -> impl Iterator<Item = &TaskView> {
        self.tasks.values().filter(|row| row.closes.contains(issue))
    }

    /// Whether this session may start one more worker in this epic.
    pub fn check_worker(&self, by: Option<SessionId>, epic: &Epic) -> Result<(), Problem> {
        let role = by.and_then(|id| self.role_of(self.sessions.get(&id)?));
        if role != Some(super::Role::Coordinator) {
            let role = role.map_or("none", super::Role::name);
            return Err(Problem::new(format!(
                "Only a coordinator starts workers, and your role is {role}"
            ))
            .hint("Ask a coordinator, or the user, who gives that role with `muster role`."));
        }
        if epic.state != TaskState::Open {
            return Err(Problem::new(format!("{} is {}", epic.epic, epic.state.name()))
                .hint("Ask the user to reopen it, or choose another epic."));
        }
        let max = self.overview.max_epic_workers;
        if epic.workers.len() as u64 >= max {
            return Err(Problem::new(format!("{} has as many workers as it may: {max}", epic.epic))
                .hint("Wait until an issue is closed or a worker is stopped. The user can raise agent.max_epic_workers."));
        }
        Ok(())
    }
}

fn owned(ids: &[&TaskId]) -> Vec<TaskId> {
    ids.iter().copied().cloned().collect()
}
