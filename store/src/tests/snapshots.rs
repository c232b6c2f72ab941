//! Snapshots are used only when they are sound and of this log, and their folder stays bounded.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use muster_events::State;
use muster_events::limits::SNAPSHOTS_MAX;

use super::*;
use crate::{Error, Snapshots};

fn state(seq: Seq) -> State {
    State { seq, prompt_count: seq, ..State::default() }
}

#[test]
fn the_newest_sound_snapshot_of_this_log_is_used() {
    let (_log, store) = store_with(&history(5, 40));
    let home = TempDir::new().unwrap();
    let snapshots = Snapshots::new(home.path().join("snapshots"));
    assert_eq!(snapshots.newest_at_or_before(&store, 40), None);
    for seq in [10, 20, 30] {
        snapshots.save(&store, &state(seq)).unwrap();
    }
    assert!(matches!(snapshots.save(&store, &state(41)), Err(Error::NoRecord { .. })));
    let found = [9, 10, 29, Seq::MAX].map(|seq| snapshots.newest_at_or_before(&store, seq));
    assert_eq!(found, [None, Some(state(10)), Some(state(20)), Some(state(30))]);

    let (_log, another) = store_with(&history(6, 40));
    assert_eq!(snapshots.newest_at_or_before(&another, 40), None);

    let files = fs::read_dir(snapshots.folder()).unwrap();
    let newest = files.map(|file| file.unwrap().path()).max().unwrap();
    let mode = |path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(snapshots.folder()), mode(&newest)), (0o700, 0o600));
    let sound = fs::read(&newest).unwrap();
    for at in 0..sound.len() {
        let mut flipped = sound.clone();
        flipped[at] ^= 4;
        for damaged in [&flipped, &sound[..at]] {
            fs::write(&newest, damaged).unwrap();
            assert_eq!(snapshots.newest_at_or_before(&store, 40), Some(state(20)));
        }
    }
}

#[test]
fn thinning_keeps_every_record_near_a_snapshot() {
    let count = SNAPSHOTS_MAX as Seq + 200;
    let (_log, store) = store_with(&history(7, count));
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("000000000005.v0.snapshot"), "of another version").unwrap();
    let snapshots = Snapshots::new(folder.path());
    for seq in 1..=count {
        snapshots.save(&store, &state(seq)).unwrap();
    }
    let numbers = snapshots.numbers();
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), SNAPSHOTS_MAX);
    assert_eq!((numbers.len(), numbers.last()), (SNAPSHOTS_MAX, Some(&count)));
    assert!(numbers[0] <= 2 && numbers.windows(2).all(|two| two[1] - two[0] <= 2), "{numbers:?}");
}
