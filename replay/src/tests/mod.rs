//! A replay gives the State that was live, with or without snapshots.

mod audit;
mod limits;

use std::fs;

use muster_events::protocol::Verified;
use muster_events::{Event, Origin, Record, State, Timestamp, apply};
use muster_store::{Snapshots, Store};
use tempfile::TempDir;

use crate::{Error, state_at, verify};

struct Fleet {
    store: Store,
    snapshots: Snapshots,
    /// The State after each record, starting with the empty one.
    live: Vec<State>,
    _home: TempDir,
}

/// 300 records, with a snapshot at every 70th.
fn fleet() -> Fleet {
    let home = TempDir::new().unwrap();
    let store = Store::open(&home.path().join("log")).unwrap();
    let snapshots = Snapshots::new(home.path().join("snapshots"));
    let records = (1..=300).map(|seq| Record {
        seq,
        at: Timestamp(seq as i64),
        origin: Origin::User,
        by: None,
        cause: None,
        key: None,
        ends_batch: true,
        workspace: None,
        session: None,
        event: Event::RepositoryAdded { repository: format!("r{seq}"), path: "/code".into() },
    });
    let records: Vec<_> = records.collect();
    store.append(&records).unwrap();
    let mut state = State::default();
    let mut live = vec![state.clone()];
    for record in &records {
        apply(&mut state, record);
        live.push(state.clone());
        if record.seq % 70 == 0 {
            snapshots.save(&store, &state).unwrap();
        }
    }
    Fleet { store, snapshots, live, _home: home }
}

#[test]
fn every_past_state_comes_back() {
    let Fleet { store, snapshots, live, .. } = &fleet();
    assert_eq!(live[300].repositories.len(), 300);
    for state in live {
        assert_eq!(state_at(store, snapshots, state.seq).unwrap(), *state);
    }
    let error = state_at(store, snapshots, 301).unwrap_err();
    assert_eq!(error.to_string(), "There is no record 301: the log ends at 300");
}

#[test]
fn a_damaged_snapshot_is_passed_over() {
    let Fleet { store, snapshots, live, .. } = &fleet();
    let mut seen = Vec::new();
    let verified = verify(store, snapshots, |seq| seen.push(seq)).unwrap();
    assert_eq!(verified, Verified { records: 300, snapshots: 4 });
    assert!(seen.len() > 1 && seen.is_sorted() && seen.last() == Some(&300), "{seen:?}");

    let files = fs::read_dir(snapshots.folder()).unwrap();
    fs::write(files.map(|file| file.unwrap().path()).max().unwrap(), "torn").unwrap();
    assert_eq!(state_at(store, snapshots, 300).unwrap(), live[300]);
    assert_eq!(verify(store, snapshots, |_| {}).unwrap().snapshots, 3);
}

#[test]
fn a_snapshot_that_no_replay_gives_is_found() {
    let Fleet { store, snapshots, live, .. } = &fleet();
    snapshots.save(store, &State { prompt_count: 9, ..live[100].clone() }).unwrap();
    assert_eq!(state_at(store, snapshots, 101).unwrap().prompt_count, 9);
    let error = verify(store, snapshots, |_| {}).unwrap_err();
    assert!(matches!(error, Error::SnapshotDiffers { seq: 100, .. }), "{error}");
}

#[test]
fn the_frozen_base_and_notes_of_runs_are_still_read() {
    muster_frozen::json::<muster_events::State>("base-state");
    muster_frozen::json::<crate::RunNote>("terminal-run");
}
