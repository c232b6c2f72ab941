//! What the daemon does with a workspace after making it: its errands, checkpoints and sweeps.
//!
//! Each effect is safe to repeat, and whatever removes work asks git again first.

mod checkpoints;
mod lookout;
mod removal;
mod standings;
mod sweep;

use std::path::Path;
use std::sync::Arc;

use muster_events::{
    Done, Errand, ErrandKind, LifeOutcome, Outcome, Problem, Revision, SiteKind, State, Workspace,
    WorkspaceId, WorkspaceState,
};
use muster_git::Checkout;

pub use self::checkpoints::checkpoint;
pub use self::lookout::Lookout;
pub use self::removal::{check_reapable, check_removable, is_lost, merged_pulls, rebuild};
pub use self::standings::Standings;
pub use self::sweep::{listing, verdicts};
use crate::faults;
use crate::shared::{Shared, git};

/// Does the errand and logs how it went. A rebuild is left to whatever makes workspaces.
pub async fn do_errand(shared: &Arc<Shared>, workspace: Arc<Workspace>, errand: Errand) {
    let (id, intent) = (workspace.id.clone(), errand.intent);
    let is_restore = matches!(errand.work, ErrandKind::Restore(_));
    let verb = match errand.work {
        ErrandKind::Close(_) | ErrandKind::Rebuild => "close",
        ErrandKind::Park { .. } => "park the changes of",
        ErrandKind::Unpark => "unpark the changes of",
        ErrandKind::Restore(_) => "restore the files of",
    };
    // So that the edits before a restore can be listed, and the next turn is not charged with it.
    if is_restore {
        checkpoint(shared, &id, None).await;
    }
    let torn_down = crate::ready::tear_down(shared, &workspace, &errand).await;
    faults::reach("workspace.before_errand");
    let done = shared
        .blocking(move |shared| torn_down.and_then(|()| perform(shared, &workspace, &errand)))
        .await;
    faults::reach("workspace.after_errand");
    if is_restore {
        checkpoint(shared, &id, None).await;
    }
    let done = done.map_err(|problem| problem.context(format!("Cannot {verb} {id}")));
    tell(shared, &id, LifeOutcome::Done(intent, done)).await;
}

fn perform(shared: &Shared, workspace: &Workspace, errand: &Errand) -> Result<Done, Problem> {
    if !matches!(errand.work, ErrandKind::Close(_)) {
        crate::lookups::check_folder(&workspace.site.path)?;
    }
    let state = shared.journal.state();
    with_checkout(&state, workspace, |checkout| match &errand.work {
        ErrandKind::Close(closing) => {
            removal::close(&state, workspace, checkout, *closing, errand.was)
        }
        ErrandKind::Rebuild => Err(Problem::new("it is being rebuilt")),
        ErrandKind::Park { label } => Ok(Done::Parked(checkout.park(label)?)),
        ErrandKind::Unpark => {
            checkout.unpark(&format!("{} {}", checkout.key, errand.intent))?;
            Ok(Done::Unparked)
        }
        ErrandKind::Restore(revision) => {
            checkout.restore(*revision, Revision::BeforeRestore(errand.intent))?;
            Ok(Done::Restored)
        }
    })
}

/// Refuses a workspace that is a plain folder.
fn with_checkout<T>(
    state: &State,
    workspace: &Workspace,
    work: impl FnOnce(&Checkout) -> Result<T, Problem>,
) -> Result<T, Problem> {
    let repository = state.repositories.get(workspace.id.repository());
    let is_in_git =
        workspace.site.kind == SiteKind::Worktree || workspace.site.path.join(".git").exists();
    match repository.filter(|_| is_in_git) {
        Some(repository) => in_repository(&repository.path, workspace, work),
        None => Err(Problem::new("it is not the checkout of a listed repository")
            .hint("This needs a workspace that `muster new` made in a git repository.")),
    }
}

fn in_repository<T>(root: &Path, workspace: &Workspace, work: impl FnOnce(&Checkout) -> T) -> T {
    let (path, branch) = (&workspace.site.path, workspace.site.branch.as_deref());
    work(&Checkout { git: &git(), root, path, branch, key: &workspace.key() })
}

fn parked(state: &State) -> impl Iterator<Item = &Arc<Workspace>> {
    let all = state.workspaces.values();
    all.filter(|it| it.state == WorkspaceState::Parked && it.site.kind == SiteKind::Worktree)
}

async fn tell(shared: &Shared, id: &WorkspaceId, outcome: LifeOutcome) {
    shared.journal.record(Outcome::Life { workspace: id.clone(), outcome }).await;
}
