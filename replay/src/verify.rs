//! Checks the log and its snapshots against each other, in one pass and in constant memory.

use muster_events::protocol::Verified;
use muster_events::{Seq, apply};
use muster_store::{Snapshots, Store};

use crate::{Error, base};

/// Checks the whole log, and that each usable snapshot equals a replay from where the log begins.
/// Snapshots that a replay would skip are not counted.
pub fn verify(
    store: &Store,
    snapshots: &Snapshots,
    mut progress: impl FnMut(Seq),
) -> Result<Verified, Error> {
    let saved = snapshots.numbers();
    let mut state = base::state_of(store)?;
    let mut compared = 0;
    let archived = state.seq;
    let head = store.verify(|records| {
        for record in records {
            apply(&mut state, record);
            if saved.binary_search(&record.seq).is_ok()
                && let Some(snapshot) = snapshots.at(store, record.seq)
            {
                if snapshot != state {
                    let folder = snapshots.folder().to_owned();
                    return Err(Error::SnapshotDiffers { seq: record.seq, folder });
                }
                compared += 1;
            }
        }
        progress(state.seq);
        Ok(())
    })?;
    Ok(Verified { records: head - archived, snapshots: compared })
}
