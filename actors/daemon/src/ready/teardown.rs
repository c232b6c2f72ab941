//! Runs a worktree's tear-down commands once its sessions have ended, before it is saved and removed.

use std::sync::Arc;

use muster_events::limits::TEARDOWN_WAIT;
use muster_events::{
    Chore, Closing, Errand, ErrandKind, Outcome, Problem, State, Workspace, WorkspaceState,
};
use muster_home::Config;

use super::Recipe;
use crate::shared::{Shared, git};

/// A failure stops the removal, since what the commands could not clean up would lose its folder.
pub async fn tear_down(
    shared: &Arc<Shared>,
    workspace: &Arc<Workspace>,
    errand: &Errand,
) -> Result<(), Problem> {
    if !matches!(errand.work, ErrandKind::Close(_)) || errand.was != WorkspaceState::Live {
        return Ok(());
    }
    let id = &workspace.id;
    // One may be running since before a crash.
    await_end(shared, workspace).await?;
    let checked = workspace.clone();
    if !errand.is_torn_down && shared.blocking(move |shared| has_commands(shared, &checked)).await {
        // A worktree that is going to be kept must keep what its set-up made.
        if errand.work == ErrandKind::Close(Closing::Reap) {
            let (state, workspace) = (shared.journal.state(), workspace.clone());
            shared.blocking(move |_| crate::lifecycle::check_reapable(&state, &workspace)).await?;
        }
        shared.journal.record(Outcome::TeardownDue { workspace: id.clone() }).await;
        await_end(shared, workspace).await?;
    }
    Ok(())
}

fn has_commands(shared: &Shared, workspace: &Workspace) -> bool {
    let has_some = |config: &Config| {
        let recipe = Recipe::of(&shared.journal.state(), config, &git(), workspace);
        !recipe.provisions.teardown.0.is_empty()
    };
    // With a broken config the session fails to start, and says why.
    workspace.site.path.is_dir()
        && Config::load(&shared.home).map_or(true, |it| has_some(&it.config))
}

/// A tear-down that succeeds closes its session.
async fn await_end(shared: &Shared, workspace: &Workspace) -> Result<(), Problem> {
    let (id, mut states) = (&workspace.id, shared.journal.subscribe());
    let has_ended = |state: &Arc<State>| {
        state.chore_in(id, Chore::Teardown).is_none_or(|it| it.state().has_ended())
    };
    drop(tokio::time::timeout(TEARDOWN_WAIT, states.wait_for(has_ended)).await);
    let state = shared.journal.state();
    let Some(session) = state.chore_in(id, Chore::Teardown) else { return Ok(()) };
    let how = if session.state().has_ended() { "has failed" } else { "is still running" };
    Err(Problem::new(format!("its tear-down {how}")).hint(format!(
        "See why with `muster read {}`. Close it again to go on without tear-down.",
        session.id
    )))
}
