//! How workspaces, issues and pull requests belong together.
//!
//! A workspace keeps the task that it was opened for. When that issue joins a pull request, it is
//! the pull request that *leads*: nothing moves, so parting again loses nothing either.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Assignment, Policies, Switch, TaskWork};
use crate::limits::MENTION_AGE_MAX;
use crate::task::{Branches, Task, TaskState, TaskView};
use crate::{
    Problem, Session, SessionView, State, TaskId, View, Workspace, WorkspaceId, WorkspaceState,
    WorkspaceView,
};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskLink {
    pub task: TaskId,
    /// The commit that its worktree starts at, once that has been fetched.
    pub start: Option<String>,
}

/// The part of an inbox row that is muster's own doing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkView {
    /// The pull request whose row this issue is part of.
    pub joined_to: Option<TaskId>,
    pub policies: Policies,
    /// Mentions that wait for room.
    pub queued: usize,
    /// Why unattended work last failed to start, until some work does.
    pub refusal: Option<Problem>,
}

impl WorkView {
    /// What is worth saying about it on a row.
    pub fn remarks(&self) -> impl Iterator<Item = &'static str> + use<> {
        let Policies { fix_conflicts, fix_ci, merge_on_green } = self.policies;
        let remarks = [
            (self.refusal.is_some(), "not started"),
            (self.queued > 0, "queued"),
            (fix_conflicts == Switch::On || fix_ci == Switch::On, "auto-fix"),
            (merge_on_green == Switch::On, "merge on green"),
        ];
        remarks.into_iter().filter_map(|(holds, word)| holds.then_some(word))
    }

    pub(crate) fn of(work: &TaskWork) -> Self {
        Self {
            joined_to: work.joined_to.clone(),
            policies: work.policies,
            queued: work.mentions.len(),
            refusal: work.refusal.clone(),
        }
    }
}

impl Workspace {
    /// The task that it was opened for.
    pub fn task(&self) -> Option<&TaskId> {
        self.link.as_ref().map(|link| &link.task)
    }

    /// Its worktree is to be made from commits that are still on GitHub.
    pub fn awaits_fetch(&self) -> bool {
        self.state == WorkspaceState::Creating
            && self.life.errand.is_none()
            && self.link.is_some()
            && self.site.base.is_none()
    }
}

impl State {
    /// The pull request that this issue has joined, or else the task itself.
    pub fn lead(&self, id: &TaskId) -> Option<&Arc<Task>> {
        let task = self.inbox.task(id)?;
        task.work.joined_to.as_ref().and_then(|pull| self.inbox.task(pull)).or(Some(task))
    }

    /// The workspaces of a task and of those that it is joined with, the best to work in first.
    pub fn workspaces_of(&self, id: &TaskId) -> Vec<&Workspace> {
        let Some(lead) = self.lead(id).map(|task| &task.id) else { return Vec::new() };
        let is_its = |workspace: &&Workspace| {
            let task = workspace.task().and_then(|task| self.inbox.tasks.get(task));
            task.is_some_and(|task| task.id == *lead || task.work.joined_to.as_ref() == Some(lead))
        };
        let mut found: Vec<_> = self.workspaces.values().map(Arc::as_ref).filter(is_its).collect();
        found.sort_by_key(|it| (!it.state.is_open(), it.task() != Some(lead)));
        found
    }

    /// The agents in these workspaces that can take a prompt, oldest first.
    pub fn agents_in(&self, workspaces: &[&Workspace]) -> Vec<&Session> {
        let can_take = |session: &&Session| {
            session.program.agent().is_some()
                && session.takes_prompts()
                && workspaces.iter().any(|workspace| workspace.id == session.workspace)
        };
        self.sessions.values().map(Arc::as_ref).filter(can_take).collect()
    }

    /// The merged pull requests that may hold a workspace's commits. Only git can tell if they do.
    pub fn merged_pulls<'a>(
        &'a self,
        workspace: &'a Workspace,
    ) -> impl Iterator<Item = &'a Branches> {
        let merged = self.inbox.tasks.values().filter(|task| *task.state == TaskState::Merged);
        let its = merged.filter(|task| self.concerns(task, workspace) && !task.has_injected_fact());
        its.filter_map(|task| task.branches.as_deref())
    }

    /// The task must stay in the inbox, though no search finds it.
    pub(crate) fn work_holds(&self, task: &Task) -> bool {
        let mut in_use = self.workspaces.values().filter(|it| it.state != WorkspaceState::Archived);
        in_use.any(|workspace| self.concerns(task, workspace))
            || !task.work.mentions.is_empty()
            // Found anew, it would have its mentions judged again.
            || (!task.work.judged.is_empty() && self.at.since(task.work.judged_at) < MENTION_AGE_MAX)
    }

    fn concerns(&self, task: &Task, workspace: &Workspace) -> bool {
        let is_its =
            |id: &TaskId| *id == task.id || self.lead(id).is_some_and(|it| it.id == task.id);
        match workspace.task() {
            Some(id) => is_its(id),
            None => self.inbox.is_yours(task) && task.is_from(workspace),
        }
    }
}

impl Assignment {
    /// The running agents of the right kind in the workspaces that this work concerns.
    pub fn candidates<'a>(&self, state: &'a State, task: Option<&TaskId>) -> Vec<&'a Session> {
        let own = self.workspace.as_ref().and_then(|id| state.workspaces.get(id));
        let workspaces =
            task.map_or_else(|| Vec::from_iter(own.map(Arc::as_ref)), |it| state.workspaces_of(it));
        let mut agents = state.agents_in(&workspaces);
        agents.retain(|it| self.agent.is_none() || it.program.agent() == self.agent.as_deref());
        agents
            .retain(|it| self.profile.is_none() || it.program.profile() == self.profile.as_deref());
        agents
    }
}

impl Task {
    /// Where its repository is cloned from.
    pub fn clone_url(&self) -> String {
        let own = self.branches.as_ref().filter(|it| !it.fork).and_then(|it| it.head_url.clone());
        own.unwrap_or_else(|| format!("https://{}/{}.git", self.id.host, self.id.repository))
    }

    /// It is a pull request from a branch with the name of this workspace's.
    pub(crate) fn is_from(&self, workspace: &Workspace) -> bool {
        let branch = self.branches.as_ref().map(|branches| &branches.head_branch);
        branch.is_some() && branch == workspace.site.branch.as_ref()
    }
}

impl View {
    /// The row that shows this task: that of the pull request which it has joined, or its own.
    pub fn lead(&self, id: &TaskId) -> Option<&TaskView> {
        let task = self.tasks.get(id)?;
        task.work.joined_to.as_ref().and_then(|pull| self.tasks.get(pull)).or(Some(task))
    }

    /// The row of a workspace's task.
    pub fn task_of(&self, workspace: &WorkspaceId) -> Option<&TaskView> {
        self.lead(self.workspaces.get(workspace)?.task.as_ref()?)
    }

    /// As [`State::workspaces_of`].
    pub fn workspaces_of(&self, id: &TaskId) -> Vec<&WorkspaceView> {
        let Some(lead) = self.lead(id).map(|row| &row.task) else { return Vec::new() };
        let is_its =
            |it: &&WorkspaceView| self.task_of(&it.workspace).is_some_and(|row| row.task == *lead);
        let mut found: Vec<_> = self.workspaces.values().filter(is_its).collect();
        found.sort_by_key(|it| (!it.state.is_open(), it.task.as_ref() != Some(lead)));
        found
    }

    /// The running agents that could take a task's brief.
    pub fn agents_on(&self, id: &TaskId) -> Vec<&SessionView> {
        let sessions =
            self.workspaces_of(id).into_iter().flat_map(|it| self.sessions_of(&it.workspace));
        sessions.filter(|it| it.agent.is_some() && it.is_live() && !it.stopping).collect()
    }
}
