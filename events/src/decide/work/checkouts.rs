//! Rules for a task's workspace: which one it is, and what a new one and its branch are called.

use super::super::{Batch, lifecycle, repositories, tasks, workspaces};
use crate::task::Task;
use crate::{
    Event, Lookups, NewWorkspace, Place, Problem, Purpose, SiteKind, State, Survey, TaskId,
    WorkspaceId, WorkspaceState, names,
};

/// The task's workspace: its own, one that is already on its branch, or else a new worktree.
pub fn open(batch: &mut Batch, id: &TaskId, lookups: &Lookups) -> Result<WorkspaceId, Problem> {
    let task = tasks::find_lead(batch, id)?;
    let known = batch.state().workspaces_of(id).first().map(|workspace| workspace.id.clone());
    let workspace = match known {
        Some(workspace) => workspace,
        None => {
            let workspace = adopt_or_request(batch, &task, lookups)?;
            batch.in_workspace(&workspace, Event::WorkspaceLinked { task: task.id.clone() });
            workspace
        }
    };
    lifecycle::reopen(batch, &workspace)?;
    batch.about(&workspace);
    Ok(workspace)
}

fn adopt_or_request(
    batch: &mut Batch,
    task: &Task,
    lookups: &Lookups,
) -> Result<WorkspaceId, Problem> {
    let survey = &lookups.survey;
    if survey.root.as_os_str().is_empty() {
        return Err(super::overtaken());
    }
    let repository = repositories::add(batch, survey);
    let state = batch.state();
    let siblings: Vec<_> =
        state.workspaces.values().filter(|it| it.id.repository() == repository).collect();
    let own_branch = own_branch(state, task);
    let mut on_branch = siblings.iter().filter(|it| own_branch.is_some() && task.is_from(it));
    if let Some(workspace) =
        on_branch.find(|it| it.link.is_none() && it.state == WorkspaceState::Live)
    {
        return Ok(workspace.id.clone());
    }

    let stem = format!("{}-{}", if task.is_pull() { "pr" } else { "issue" }, task.id.number);
    let name = names::first_free(&stem, |name| {
        siblings.iter().any(|it| it.id.name().eq_ignore_ascii_case(name))
    });
    let is_taken = |branch: &str| {
        let mut all =
            survey.branches.iter().chain(siblings.iter().filter_map(|it| it.site.branch.as_ref()));
        all.any(|other| workspaces::takes_branch(other, branch))
    };
    // A branch `a` leaves no room for a branch `a/b`, whatever number follows it.
    let is_blocked =
        |branch: &str| survey.branches.iter().any(|it| branch.starts_with(&format!("{it}/")));
    let prefixed = Some(format!("{}{stem}", survey.branch_prefix.as_deref().unwrap_or_default()))
        .filter(|it| !is_blocked(it));
    let branch = match own_branch.filter(|it| !is_taken(it) && !is_blocked(it)) {
        Some(branch) => branch.to_owned(),
        None => names::first_free(&prefixed.unwrap_or(stem), is_taken),
    };
    let place = Place::Worktree { folder: survey.root.clone(), base: None };
    let new = NewWorkspace { name: Some(name), place, purpose: Purpose::Work, start: None };
    workspaces::request(batch, &new, &Survey { new_branch: Some(branch), ..survey.clone() })
}

/// A worktree that was made for no task gets the pull request that the user opens from it.
pub fn link_own_pulls(batch: &mut Batch) {
    let state = batch.state();
    let unlinked = state
        .workspaces
        .values()
        .filter(|it| it.link.is_none() && it.site.kind == SiteKind::Worktree);
    let links = unlinked.filter(|it| it.state == WorkspaceState::Live).filter_map(|workspace| {
        let task = state.inbox.tasks.values().find(|task| {
            task.is_from(workspace)
                && task.is_open()
                && task.id.repository_name().eq_ignore_ascii_case(workspace.id.repository())
                && state.inbox.is_yours(task)
        })?;
        Some((workspace.id.clone(), task.id.clone(), task.branches.as_ref()?.seen.record))
    });
    for (workspace, task, cause) in links.collect::<Vec<_>>() {
        batch.because_of(Some(cause)).in_workspace(&workspace, Event::WorkspaceLinked { task });
    }
}

/// A pull request's own name for its branch, where that is safe to use here too. In another
/// person's fork it could be any branch of the user's, such as `main`.
fn own_branch<'a>(state: &State, task: &'a Task) -> Option<&'a str> {
    let branches = task.branches.as_ref()?;
    let name = branches.head_branch.as_str();
    let is_plain = name != "HEAD" && name.split('/').all(|part| names::check(part).is_ok());
    let is_yours = state.inbox.is_yours(task);
    (is_plain && name != branches.base_branch && (!branches.fork || is_yours)).then_some(name)
}

pub fn fetched(batch: &mut Batch, id: &WorkspaceId, start: &str, base: &str) {
    if let Some(workspace) = batch.workspace(id).ok().filter(|it| it.awaits_fetch()) {
        let fetched = Event::WorkspaceFetched { start: start.to_owned(), base: base.to_owned() };
        batch.because_of(Some(workspace.intent)).in_workspace(id, fetched);
    }
}

pub fn unfetched(batch: &mut Batch, id: &WorkspaceId, problem: &Problem, has_clone: bool) {
    workspaces::made(batch, id, &Err(problem.clone()));
    if !has_clone {
        // It stays while another workspace still tries to clone it.
        let _ = repositories::remove(batch, id.repository());
    }
}
