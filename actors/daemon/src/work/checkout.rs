//! Gets the commits for a task's worktree, and points its branch at the pull request's.
//!
//! Addresses can hold credentials, so they are read from git when needed and never logged.

use std::path::Path;

use muster_events::task::Task;
use muster_events::work::WorkOutcome;
use muster_events::{Problem, Workspace};
use muster_git::{Git, Remote};

use crate::shared::Shared;
use crate::workspace::make_folder;

/// Safe to repeat.
pub fn fetch(shared: &Shared, workspace: &Workspace) -> WorkOutcome {
    let (state, id) = (shared.journal.state(), workspace.id.clone());
    let root = state.repositories.get(id.repository()).map(|repository| repository.path.as_path());
    let fetched = match (root, workspace.task().and_then(|task| state.inbox.task(task))) {
        (Some(root), Some(task)) => commits(shared, workspace, root, task),
        _ => Err(Problem::new("the log does not say what to make it from")),
    };
    match fetched {
        Ok((start, base)) => WorkOutcome::Fetched { workspace: id, start, base },
        Err(problem) => WorkOutcome::Unfetched {
            problem: problem.context(format!("Cannot make workspace {id}")),
            workspace: id,
            has_clone: root.is_some_and(Path::exists),
        },
    }
}

fn commits(
    shared: &Shared,
    workspace: &Workspace,
    root: &Path,
    task: &Task,
) -> Result<(String, String), Problem> {
    let git = Git::new(shared.environments.load(workspace.request.as_ref()));
    if !root.exists() {
        make_folder(&shared.home.clones_dir())?;
        git.clone_once(&task.clone_url(), root)?;
    }
    let remote = remote_for(&git, root, task).ok_or_else(|| {
        Problem::new(format!("{} has no remote for {}", root.display(), task.id.repository))
            .hint("Add one with `git remote add`.")
    })?;
    let Some(branches) = &task.branches else {
        let start = git.fetch(root, &remote.name, "HEAD")?;
        return Ok((start.clone(), start));
    };
    // This is there for forks too, and after the branch is deleted.
    let start = git.fetch(root, &remote.name, &format!("refs/pull/{}/head", task.id.number))?;
    let target = git.fetch(root, &remote.name, &format!("refs/heads/{}", branches.base_branch));
    let base = target.ok().and_then(|target| git.merge_base(root, &start, &target));
    let push_url = match &branches.head_repository {
        _ if !branches.fork => Some(remote.url),
        Some(fork) => remote.neighbour(&task.id.repository, fork).or(branches.head_url.clone()),
        None => None,
    };
    if let (Some(url), Some(branch)) = (push_url, &workspace.site.branch) {
        git.track(root, branch, &url, &branches.head_branch)?;
    }
    Ok((start.clone(), base.unwrap_or(start)))
}

/// A remote may still have a name that the repository has since lost.
pub fn remote_for(git: &Git, root: &Path, task: &Task) -> Option<Remote> {
    let names = || [&task.id].into_iter().chain(&task.former_ids);
    let is_it = |remote: &Remote| {
        remote.url == task.clone_url() || names().any(|id| remote.is(&id.host, &id.repository))
    };
    git.remotes(root).ok()?.into_iter().find(is_it)
}
