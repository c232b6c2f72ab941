//! Logs what has been measured of a workspace's changes, where that is news.

use super::Batch;
use crate::{Changes, Conflict, Event, Seq, WorkspaceId};

pub fn measured(
    batch: &mut Batch,
    id: &WorkspaceId,
    changes: Changes,
    conflicts: &[Conflict],
    cause: Option<Seq>,
) {
    let Ok(workspace) = batch.workspace(id) else { return };
    batch.because_of(cause);
    if workspace.changes != changes {
        batch.in_workspace(id, Event::WorkspaceMeasured(changes));
    }
    if workspace.conflicts != conflicts {
        batch.in_workspace(id, Event::WorkspaceConflictsChanged { conflicts: conflicts.to_vec() });
    }
}
