//! Looks over all workspaces: which may be reaped, which have lost their folder, what has expired.

use std::collections::BTreeMap;
use std::sync::Arc;

use muster_events::{
    DeedKind, Envelope, LifeOutcome, Listing, Origin, Outcome, SiteKind, State, Verdict, Workspace,
    WorkspaceId, WorkspaceState,
};

use super::{in_repository, parked, removal, tell, with_checkout};
use crate::shared::{Shared, git, now};

/// One for each worktree. Changes nothing.
pub async fn verdicts(shared: &Arc<Shared>) -> Vec<Verdict> {
    let state = shared.journal.state();
    let judged = shared.blocking(move |_| {
        let worktrees = state.workspaces.values().filter(|it| it.site.kind == SiteKind::Worktree);
        let verdict = |it: &Arc<Workspace>| Verdict {
            workspace: it.id.clone(),
            reason: reason_to_keep(&state, it),
        };
        worktrees.map(verdict).collect()
    });
    judged.await
}

fn reason_to_keep(state: &State, workspace: &Workspace) -> Option<String> {
    state.reason_to_keep(workspace).or_else(|| {
        let verdict = with_checkout(state, workspace, |it| removal::judge(state, workspace, it));
        verdict.map_or_else(|problem| Some(problem.to_string()), Result::err)
    })
}

/// Returns once the View shows what it has found.
pub async fn listing(shared: &Arc<Shared>, with_commits: bool) -> Listing {
    note_folders(shared).await;
    let swept = sweep(shared, |_| true).await;
    let state = shared.journal.state();
    let last_commits = shared.blocking(move |shared| {
        let (git, mut by_repository) = (git(), BTreeMap::new());
        let last_commit = |workspace: &Arc<Workspace>| {
            let (name, branch) = (workspace.id.repository(), workspace.site.branch.as_ref()?);
            let root = &state.repositories.get(name)?.path;
            let commits = by_repository.entry(root).or_insert_with(|| {
                shared.last_commits.get(&git, root, || git.last_commits(root)).unwrap_or_default()
            });
            Some((workspace.id.clone(), commits.get(branch)?.clone()))
        };
        state.workspaces.values().filter(|_| with_commits).filter_map(last_commit).collect()
    });
    Listing { last_commits: last_commits.await, swept }
}

/// Reaps the parked worktrees that have landed, among the `wanted`, and returns them.
pub(super) async fn sweep(
    shared: &Arc<Shared>,
    wanted: impl Fn(&Workspace) -> bool + Send + 'static,
) -> Vec<WorkspaceId> {
    let state = shared.journal.state();
    let due = shared.blocking(move |shared| {
        let landed =
            shared.standings.landed(&state, parked(&state).filter(|it| wanted(it))).into_iter();
        landed.filter(|it| reason_to_keep(&state, it).is_none()).map(|it| it.id.clone()).collect()
    });
    let mut due: Vec<_> = due.await;
    for id in &due {
        let outcome = Outcome::Life { workspace: id.clone(), outcome: LifeOutcome::SweepDue };
        // On a full disk a listing still works, and the next one sweeps.
        let _ = shared.journal.submit(Envelope::outcome(Origin::Policy, outcome)).await;
    }
    let state_of = |state: &State, id| state.workspaces.get(id).map(|it| it.state);
    let is_over = |state: &Arc<State>| {
        due.iter().all(|id| state_of(state, id) != Some(WorkspaceState::Closing))
    };
    let _ = shared.journal.subscribe().wait_for(is_over).await;
    due.retain(|id| !shared.journal.state().workspaces.contains_key(id));
    due
}

/// Starts no git.
pub(super) async fn note_folders(shared: &Arc<Shared>) {
    let state = shared.journal.state();
    let changed = shared.blocking(move |_| {
        let is_there = |it: &Workspace| match it.site.kind {
            SiteKind::Worktree => muster_git::is_linked(&it.site.path),
            SiteKind::Scratch | SiteKind::Here => it.site.path.is_dir(),
        };
        let live = state.workspaces.values().filter(|it| it.state == WorkspaceState::Live);
        live.filter(|it| is_there(it) == it.life.missing).cloned().collect::<Vec<_>>()
    });
    for seen in changed.await {
        // A close and a resume may have come between reading State and looking.
        if shared
            .journal
            .state()
            .workspaces
            .get(&seen.id)
            .is_some_and(|it| it.intent == seen.intent)
        {
            let outcome = LifeOutcome::Folder { missing: !seen.life.missing };
            let outcome = Outcome::Life { workspace: seen.id.clone(), outcome };
            let _ = shared.journal.submit(Envelope::outcome(Origin::System, outcome)).await;
        }
    }
}

/// Deletes what was saved of workspaces that were reaped too long ago to be brought back.
pub(super) async fn expire(shared: &Arc<Shared>) {
    let state = shared.journal.state();
    for deed in state.deeds.iter().filter(|it| it.expiry().is_some_and(|expiry| expiry <= now())) {
        let DeedKind::Reaped { workspace, root } = deed.kind.clone() else { continue };
        let discarded =
            shared.blocking(move |_| in_repository(&root, &workspace, |it| it.discard()));
        if let Err(error) = discarded.await {
            tracing::warn!("what was saved of {} stays: {error}", deed.workspace);
        }
        tell(shared, &deed.workspace, LifeOutcome::Expired(deed.seq)).await;
    }
}
