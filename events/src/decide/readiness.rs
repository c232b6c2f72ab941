//! Rules for ports, for set-up, and for who may approve a repository's own config.

use super::{Batch, repositories, sessions};
use crate::{
    Chore, Event, Origin, Placement, Prepared, Problem, Program, Readiness, State, Workspace,
    WorkspaceId, WorkspaceState,
};

pub fn prepared(batch: &mut Batch, id: &WorkspaceId, found: &Prepared) {
    let Ok(workspace) = batch.workspace(id) else { return };
    let free = found.free_ports.iter().find(|it| !batch.state().ports_are_taken(**it));
    let readiness = Readiness {
        ports: workspace.readiness.ports.or(free.copied()),
        unapproved: found.unapproved.clone(),
        warnings: found.warnings.clone(),
    };
    let setup = batch.state().chore_in(id, Chore::Setup);
    batch.because_of(Some(setup.map_or(workspace.intent, |setup| setup.intent)));
    if readiness != workspace.readiness {
        batch.in_workspace(id, Event::WorkspacePrepared(readiness));
    }
    if found.wants_setup && is_trusted(batch.state(), &workspace) {
        // Only a session that is closing refuses.
        let _ = begin(batch, id, Chore::Setup);
    }
}

/// Chores run what is in the checkout, such as a package's install scripts. So on a stranger's fork
/// none runs until set-up is asked for, nor for a task that the inbox can no longer vouch for.
fn is_trusted(state: &State, workspace: &Workspace) -> bool {
    let is_known = |task| crate::work::stranger_of(state, task).is_none();
    workspace.life.is_set_up
        || workspace.task().is_none_or(|id| state.inbox.task(id).is_some_and(|it| is_known(it)))
}

pub fn set_up(batch: &mut Batch, id: &WorkspaceId) -> Result<(), Problem> {
    if batch.workspace(id)?.state != WorkspaceState::Live {
        return Err(Problem::new(format!("Workspace {id} is not live"))
            .hint(format!("`muster resume {id}` brings it back.")));
    }
    batch.about(id);
    begin(batch, id, Chore::Setup)
}

pub fn tear_down(batch: &mut Batch, id: &WorkspaceId) {
    let workspace = batch.workspace(id).ok().filter(|it| is_trusted(batch.state(), it));
    let errand = workspace.and_then(|it| it.life.errand.clone());
    if let Some(errand) = errand.filter(|errand| !errand.is_torn_down) {
        let _ = begin(batch.because_of(Some(errand.intent)), id, Chore::Teardown);
    }
}

/// A chore that is under way is left to finish. One that failed runs again in its own pane.
fn begin(batch: &mut Batch, id: &WorkspaceId, chore: Chore) -> Result<(), Problem> {
    match batch.state().chore_in(id, chore).map(|it| (it.id, it.state().has_ended())) {
        Some((_, false)) => Ok(()),
        Some((session, true)) => sessions::restart(batch, session, false, None),
        None => {
            let shown = batch.workspace(id)?.layout.visible().last().copied();
            let placement = shown.map_or(Placement::Tab, Placement::Below);
            let session = batch.next_session_id();
            let requested = Event::SessionRequested { program: Program::Chore(chore), placement };
            batch.push(Some(id.clone()), Some(session), requested);
            Ok(())
        }
    }
}

/// Workspaces that were made without that content are set up now.
pub fn approve(batch: &mut Batch, repository: &str, digest: &str) -> Result<(), Problem> {
    repositories::find(batch.state(), repository)?;
    if batch.origin() != Origin::User {
        return Err(Problem::new("Only a person can approve a repository's config")
            .hint("Ask them to run `muster setup --approve` in a terminal of their own."));
    }
    if digest.len() != 64 || !digest.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Problem::usage("That is not the digest of a file")
            .hint("`muster setup --dry-run --json` gives it."));
    }
    if !batch.state().is_approved(repository, digest) {
        let (repository, digest) = (repository.to_owned(), digest.to_owned());
        batch.in_fleet(Event::RepositoryApproved { repository, digest });
    }
    let waiting = batch.state().workspaces.values().filter(|it| {
        it.id.repository() == repository
            && it.state == WorkspaceState::Live
            && it.readiness.unapproved.as_deref() == Some(digest)
            && is_trusted(batch.state(), it)
    });
    let waiting: Vec<_> = waiting.map(|it| it.id.clone()).collect();
    waiting.iter().try_for_each(|id| begin(batch, id, Chore::Setup))
}

pub fn revoke(batch: &mut Batch, repository: &str) -> Result<(), Problem> {
    repositories::find(batch.state(), repository)?;
    if batch.state().approvals.contains_key(repository) {
        batch.in_fleet(Event::RepositoryRevoked { repository: repository.to_owned() });
    }
    Ok(())
}
