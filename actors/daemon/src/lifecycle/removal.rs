//! Removes a worktree's checkout, reaps it if it may be, and builds it again.

use muster_events::{Closing, Done, Problem, SiteKind, State, Workspace, WorkspaceState};
use muster_git::{Checkout, Landed, MergedPull};
use muster_home::occupants;

use super::with_checkout;
use crate::faults;

/// Before any session is ended for a close that could not go through.
pub fn check_removable(state: &State, workspace: &Workspace) -> Result<(), Problem> {
    if workspace.site.kind != SiteKind::Worktree {
        return Ok(());
    }
    with_checkout(state, workspace, |checkout| Ok(checkout.check_removable()?))
        .map_err(|problem| problem.context(format!("Cannot close {}", workspace.id)))
}

pub fn check_reapable(state: &State, workspace: &Workspace) -> Result<(), Problem> {
    let verdict = with_checkout(state, workspace, |checkout| judge(state, workspace, checkout))?;
    verdict.map(drop).map_err(|reason| Problem::new(reason).hint("It is kept as it was."))
}

/// Whether a live workspace's folder is gone, or is no longer a worktree that git knows.
pub fn is_lost(state: &State, workspace: &Workspace) -> bool {
    match workspace.site.kind {
        SiteKind::Worktree => with_checkout(state, workspace, |it| Ok(it.is_whole()?)) != Ok(true),
        SiteKind::Scratch | SiteKind::Here => !workspace.site.path.is_dir(),
    }
}

pub fn rebuild(state: &State, workspace: &Workspace) -> Result<(), Problem> {
    with_checkout(state, workspace, |checkout| rebuild_checkout(workspace, checkout))
}

fn rebuild_checkout(workspace: &Workspace, checkout: &Checkout) -> Result<(), Problem> {
    let checkpoint = workspace.checkpoint.as_ref().map(|it| it.commit.as_str());
    Ok(checkout.rebuild(checkpoint, |step| faults::reach(&format!("rebuild.{step}")))?)
}

pub(super) fn close(
    state: &State,
    workspace: &Workspace,
    checkout: &Checkout,
    closing: Closing,
    was: WorkspaceState,
) -> Result<Done, Problem> {
    let is_shelved = checkout.saved_folder()?.exists();
    if is_shelved && checkout.is_reaped()? && closing != Closing::Archive {
        return Ok(Done::Removed { saved: None, reaped: true });
    }
    // A live checkout that is already on its shelf was judged before a crash.
    if closing == Closing::Reap && !(is_shelved && was == WorkspaceState::Live) {
        check_reapable(state, workspace)?;
    }
    let mut saved = None;
    if was == WorkspaceState::Live {
        // What is left of a lost folder, in git and in its last checkpoint, is saved like any work.
        if !is_shelved && !checkout.path.exists() {
            rebuild_checkout(workspace, checkout)?;
        }
        saved = Some(checkout.remove(|step| faults::reach(&format!("remove.{step}")))?);
    }
    // Judged again now that nothing can change in it. In any doubt it stays parked.
    let verdict = (closing != Closing::Archive).then(|| judge(state, workspace, checkout));
    let reaped = match verdict {
        Some(Ok(Ok(landed))) => checkout.delete_branch(landed).is_ok(),
        _ => false,
    };
    Ok(Done::Removed { saved, reaped })
}

/// That it has landed, or why it must be kept.
pub(super) fn judge(
    state: &State,
    workspace: &Workspace,
    checkout: &Checkout,
) -> Result<Result<Landed, String>, Problem> {
    let verdict =
        checkout.judge(workspace.site.base.as_deref(), &merged_pulls(state, workspace))?;
    if verdict.is_err() {
        return Ok(verdict);
    }
    Ok(match occupants(&[checkout.path, &checkout.saved_folder()?]).as_deref() {
        Ok([]) => verdict,
        Ok([pid, ..]) => Err(format!("process {pid} is standing in it")),
        Err(error) => Err(format!("muster cannot tell who is standing in it ({error})")),
    })
}

/// The merged pull requests of its branch. Only what GitHub itself has said belongs here: a fact
/// that a script made up must never remove work.
pub fn merged_pulls(state: &State, workspace: &Workspace) -> Vec<MergedPull> {
    let merged = state.merged_pulls(workspace);
    merged.map(|it| MergedPull { head: it.head.clone(), base: it.base_branch.clone() }).collect()
}
