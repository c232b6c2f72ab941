//! State at any record: the nearest snapshot or the base, then the records after it.

use muster_events::{Record, Seq, State, apply};
use muster_store::{Snapshots, Store};

use crate::Error;
use crate::base;

const RECORDS_PER_READ: Seq = 1024;

/// The State of a log that no daemon has open.
pub fn last_state(log_dir: &std::path::Path, snapshots: &Snapshots) -> Result<State, Error> {
    let store = Store::open(log_dir)?;
    state_at(&store, snapshots, store.head())
}

/// Shows `visit` each record, oldest first, of a log that no daemon has open.
pub fn each_record(log_dir: &std::path::Path, mut visit: impl FnMut(Record)) -> Result<(), Error> {
    let (store, mut seq) = (Store::open(log_dir)?, 0);
    loop {
        let records = store.read(seq, RECORDS_PER_READ as usize)?;
        let Some(last) = records.last() else { return Ok(()) };
        seq = last.seq;
        records.into_iter().for_each(&mut visit);
    }
}

/// The State once record `seq` has been applied. 0 gives the State of an empty log.
pub fn state_at(store: &Store, snapshots: &Snapshots, seq: Seq) -> Result<State, Error> {
    if seq == 0 {
        return Ok(State::default());
    }
    if seq < store.archived().seq {
        let file = store.archives().holding(seq);
        return Err(muster_store::Error::Archived { seq, file }.into());
    }
    let mut state = match snapshots.newest_at_or_before(store, seq) {
        Some(state) => state,
        None => base::state_of(store)?,
    };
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
