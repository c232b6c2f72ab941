//! State at any record: the nearest snapshot, then the records after it.

use muster_events::{Seq, State, apply};
use muster_store::{Snapshots, Store};

use crate::Error;

const RECORDS_PER_READ: Seq = 1024;

/// The State once record `seq` has been applied. 0 gives the State of an empty log.
pub fn state_at(store: &Store, snapshots: &Snapshots, seq: Seq) -> Result<State, Error> {
    let mut state = snapshots.newest_at_or_before(store, seq).unwrap_or_default();
    while state.seq < seq {
        let records = store.read(state.seq, (seq - state.seq).min(RECORDS_PER_READ) as usize)?;
        if records.is_empty() {
            return Err(muster_store::Error::NoRecord { seq, head: state.seq }.into());
        }
        for record in &records {
            apply(&mut state, record);
        }
    }
    Ok(state)
}
