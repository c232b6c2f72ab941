//! Reverses the last close, archive, reap or restore. It adds records, and edits none.

use super::{Batch, lifecycle};
use crate::{
    Deed, DeedKind, ErrandKind, Event, Lookups, Problem, Revision, Workspace, WorkspaceId,
    WorkspaceState,
};

/// With `only`, the last deed on a workspace of that name.
pub fn undo(batch: &mut Batch, only: Option<&str>) -> Result<(), Problem> {
    // What is under way is the last thing done, so the one before it must not be taken for that.
    let is_underway = |it: &&std::sync::Arc<Workspace>| {
        let work = it.life.errand.as_ref().map(|errand| &errand.work);
        matches!(work, Some(ErrandKind::Close(_) | ErrandKind::Restore(_)))
            && only.is_none_or(|name| it.id.is_called(name))
    };
    if let Some(busy) = batch.state().workspaces.values().find(is_underway).cloned() {
        lifecycle::at_rest(batch, &busy.id)?;
    }
    let now = batch.now();
    let deeds = batch.state().deeds.iter().filter(|deed| {
        deed.expiry().is_none_or(|expiry| now < expiry)
            && only.is_none_or(|name| deed.workspace.is_called(name))
    });
    let mut deeds: Vec<_> = deeds.cloned().collect();
    let Some(last) = deeds.last().cloned() else {
        let place = only.map(|name| format!(" in {name}")).unwrap_or_default();
        return Err(Problem::new(format!("There is nothing to undo{place}"))
            .hint("`muster undo` reverses a close, an archive, a reap or a restore."));
    };
    deeds.retain(|it| it.seq == last.seq || (it.request.is_some() && it.request == last.request));
    deeds.iter().try_for_each(|deed| reverse(batch, deed))
}

fn reverse(batch: &mut Batch, deed: &Deed) -> Result<(), Problem> {
    let id = &deed.workspace;
    match &deed.kind {
        DeedKind::Reaped { root, .. } => make_room(batch, id, root)?,
        _ => drop(lifecycle::at_rest(batch, id)?),
    }
    batch.because_of(Some(deed.seq)).in_workspace(id, Event::WorkspaceUndone { record: deed.seq });
    match deed.kind {
        DeedKind::Restored { intent } => {
            lifecycle::restore(batch, id, Revision::BeforeRestore(intent))
        }
        DeedKind::Archived { was: WorkspaceState::Parked } => {
            batch.in_workspace(id, Event::WorkspaceParked {});
            Ok(())
        }
        // A reaped one comes back live even if it was parked, or the next listing would sweep it.
        _ => lifecycle::resume(batch, id, deed.had_agents, &Lookups::default()),
    }
}

fn make_room(batch: &mut Batch, id: &WorkspaceId, root: &std::path::Path) -> Result<(), Problem> {
    let repository = id.repository().to_owned();
    let listed = batch.state().repositories.get(&repository).map(|it| it.path == root);
    if batch.workspace(id).is_ok() || listed == Some(false) {
        return Err(Problem::new(format!("Cannot bring back {id}"))
            .because("its name has been used again")
            .hint(format!("Its commits are under refs/muster in {}. To undo something else, name its workspace.", root.display())));
    }
    if listed.is_none() {
        batch.in_fleet(Event::RepositoryAdded { repository, path: root.to_owned() });
    }
    Ok(())
}
