//! Rules for blockers: what one may be reported on, and what clears it.

use super::{Batch, as_sender, checked};
use crate::bus::{Blocked, BlockerKind};
use crate::decide::tasks;
use crate::limits::{BLOCKER_BYTES_MAX, BLOCKERS_MAX};
use crate::{Event, Problem, Text};

pub fn report(
    batch: &mut Batch,
    on: &Blocked,
    kind: BlockerKind,
    reason: &Text,
) -> Result<(), Problem> {
    let reason = checked(reason, "reason", BLOCKER_BYTES_MAX)?;
    let on = known(batch, on)?;
    if let Blocked::Task(id) = &on
        && !tasks::find(batch, id)?.is_open()
    {
        return Err(Problem::new(format!("{id} is no longer open"))
            .hint("Name the open task that is blocked."));
    }
    let blockers = &batch.state().bus.blockers;
    match blockers.iter().find(|blocker| blocker.on == on) {
        Some(same) if same.kind == kind && same.reason == reason => return Ok(()),
        None if blockers.len() >= BLOCKERS_MAX => {
            return Err(Problem::new(format!("There are {BLOCKERS_MAX} blockers already"))
                .hint("Clear those that no longer hold; `muster epic` lists them."));
        }
        _ => {}
    }
    as_sender(batch, Event::BlockerReported { on, kind, reason });
    Ok(())
}

/// An issue and the pull request that it has joined share a blocker, so either clears it.
pub fn clear(batch: &mut Batch, on: &Blocked) -> Result<(), Problem> {
    let (on, state) = (known(batch, on)?, batch.state());
    let lead = |it: &Blocked| match it {
        Blocked::Task(id) => {
            state.lead(id).map_or(it.clone(), |task| Blocked::Task(task.id.clone()))
        }
        Blocked::Workspace(_) => it.clone(),
    };
    let meant = state.bus.blockers.iter().filter(|blocker| lead(&blocker.on) == lead(&on));
    for blocker in meant.cloned().collect::<Vec<_>>() {
        as_sender(batch.because_of(Some(blocker.record)), Event::BlockerCleared { on: blocker.on });
    }
    Ok(())
}

fn known(batch: &Batch, on: &Blocked) -> Result<Blocked, Problem> {
    match on {
        Blocked::Task(id) => Ok(Blocked::Task(tasks::find(batch, id)?.id.clone())),
        Blocked::Workspace(id) => batch.workspace(id).map(|_| on.clone()),
    }
}
