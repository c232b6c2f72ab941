//! Damaged files and failed writes: the log is whole, or says that it is not and keeps its bytes.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::{self, File};
use std::path::Path;

use muster_events::Hinted;

use super::*;
use crate::Error;
use crate::acknowledged::Acknowledged;
use crate::encoding::record_key;
use crate::segments::{self, Verdict};

type Files = BTreeMap<OsString, Vec<u8>>;

fn files_in(folder: &Path) -> Files {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    let files = entries.filter(|entry| entry.path().is_file() && entry.file_name() != "ballast");
    files.map(|entry| (entry.file_name(), fs::read(entry.path()).unwrap())).collect()
}

fn file<'a>(files: &'a mut Files, name: &str) -> &'a mut Vec<u8> {
    let mut named = files.iter_mut().filter(|(its, _)| its.to_string_lossy().starts_with(name));
    named.next().unwrap().1
}

fn folder_with(files: &Files) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (name, bytes) in files {
        fs::write(folder.path().join(name), bytes).unwrap();
    }
    folder
}

/// A log of several segments, of which sled's own snapshot covers the earlier ones.
fn closed_log() -> (Vec<Record>, Files) {
    let records = history(4, 1500);
    let (folder, store) = store_with(&[]);
    let middle = records[700..].iter().position(|record| record.ends_batch).unwrap() + 701;
    append_in_groups(&store, &records[..middle]);
    store.reopen().unwrap();
    append_in_groups(&store, &records[middle..]);
    drop(store);
    let mut files = files_in(folder.path());
    assert!(file(&mut files, "db").len() > 1 << 20);
    (records, files)
}

/// The error, or `None` if the whole log is still there.
fn open_damaged(files: &Files, records: &[Record], case: &str) -> Option<String> {
    let folder = folder_with(files);
    let error = match Store::open(folder.path()) {
        Ok(store) => {
            assert!(read_all(&store) == records, "{case}: records are lost");
            assert_eq!(verify(&store).unwrap(), store.head(), "{case}");
            return None;
        }
        Err(error) => error,
    };
    assert!(matches!(error, Error::Damaged { .. }), "{case}: {error:?}");
    assert!(error.to_string().contains(folder.path().to_str().unwrap()), "{case}: {error}");
    assert!(error.hint().unwrap().contains("muster log recover"));
    let again = Store::open(folder.path()).err().map(|again| again.to_string());
    assert_eq!(again, Some(error.to_string()), "{case}");
    assert!(files_in(folder.path()) == *files, "{case}: the files changed ({error})");
    again
}

fn count_errors(damage: impl Fn(&mut Vec<u8>, &mut fastrand::Rng)) -> usize {
    let (records, files) = closed_log();
    let errors = (0..30).filter_map(|seed| {
        let mut files = files.clone();
        damage(file(&mut files, "db"), &mut fastrand::Rng::with_seed(seed));
        open_damaged(&files, &records, &format!("seed {seed}"))
    });
    errors.count()
}

#[test]
fn a_truncated_database_is_reported_and_kept() {
    assert!(count_errors(|db, random| db.truncate(random.usize(..db.len()))) > 15);
}

#[test]
fn a_flipped_bit_is_harmless_or_reported_and_kept() {
    let errors = count_errors(|db, random| {
        let at = random.usize(..db.len());
        db[at] ^= 1 << random.u8(..8);
    });
    assert!(errors > 5, "{errors}");
}

#[test]
fn a_segment_without_its_first_block_is_not_erased() {
    let (records, mut files) = closed_log();
    let errors = (0..file(&mut files, "db").len()).step_by(512 << 10).filter_map(|start| {
        let mut files = files.clone();
        file(&mut files, "db").iter_mut().skip(start).take(4096).for_each(|byte| *byte = 0);
        open_damaged(&files, &records, &format!("byte {start}"))
    });
    assert!(errors.count() > 1);
}

#[test]
fn a_log_never_starts_over() {
    let (records, files) = closed_log();
    let check = |case: &str, damage: &dyn Fn(&mut Files)| {
        let mut files = files.clone();
        damage(&mut files);
        assert!(open_damaged(&files, &records, case).is_some(), "{case}");
    };
    let remove = |files: &mut Files, name: &str| drop(files.remove(&OsString::from(name)));
    check("missing", &|files| remove(files, "db"));
    check("emptied", &|files| file(files, "db").clear());
    check("zeroed", &|files| file(files, "db").fill(0));
    check("overwritten", &|files| file(files, "db").fill(b'x'));
    check("cut between segments", &|files| file(files, "db").truncate(512 << 10));
    check("missing with its note", &|files| {
        ["db", "acknowledged"].iter().for_each(|it| remove(files, it))
    });
    check("sled's snapshot garbled", &|files| file(files, "snap.")[9] ^= 1);
    check("format garbled", &|files| file(files, "format").clear());
}

#[test]
fn an_older_copy_of_the_database_is_a_lost_tail() {
    let records = [prompt(1, "kept"), prompt(2, "lost")];
    let (folder, store) = store_with(&records[..1]);
    let mut older = files_in(folder.path());
    store.append(&records[1..]).unwrap();
    *file(&mut older, "acknowledged") = fs::read(folder.path().join("acknowledged")).unwrap();
    assert!(open_damaged(&older, &records, "older copy").is_some());
}

#[test]
fn a_record_lost_inside_sled_stops_the_next_open() {
    let (_folder, store) = store_with(&[prompt(1, "kept"), prompt(2, "lost")]);
    tree(&store).remove(record_key(2)).unwrap().unwrap();
    for _ in 0..2 {
        let error = store.reopen().unwrap_err().to_string();
        assert!(error.ends_with("it ends at record 1, but 2 were acknowledged"), "{error}");
        assert!(matches!(store.read(0, 1), Err(Error::Closed { .. })));
    }
}

#[test]
fn what_a_crash_leaves_is_not_damage() {
    let records = [prompt(1, "first"), prompt(2, "second"), prompt(3, &"torn ".repeat(9000))];
    let (folder, store) = store_with(&records[..1]);
    let note_behind = fs::read(folder.path().join("acknowledged")).unwrap();
    store.append(&records[1..2]).unwrap();
    let files = files_in(folder.path());
    store.append(&records[2..]).unwrap();
    let longer = fs::read(folder.path().join("db")).unwrap();

    let check = |case: &str, crash: &dyn Fn(&mut Files)| {
        let mut files = files.clone();
        crash(&mut files);
        assert_eq!(open_damaged(&files, &records[..2], case), None, "{case}");
    };
    check("note behind", &|files| file(files, "acknowledged").clone_from(&note_behind));
    check("note empty", &|files| file(files, "acknowledged").clear());
    check("note torn", &|files| file(files, "acknowledged")[5] ^= 1);
    check("append torn", &|files| *file(files, "db") = longer[..longer.len() - 9000].to_vec());
    check("open cut short", &|files| {
        files.insert("snap.00000000000FFFFF.generating".into(), b"half".to_vec());
    });
}

#[test]
fn a_record_written_without_a_batch_is_there_whole_or_not_at_all() {
    let records = [1, 2, 3].map(|seq| Record { key: None, ..prompt(seq, "alone") });
    let (folder, store) = store_with(&records[..1]);
    store.append(&records[1..2]).unwrap();
    let mut files = files_in(folder.path());
    store.append(&records[2..]).unwrap();
    let longer = fs::read(folder.path().join("db")).unwrap();

    let shorter = file(&mut files, "db").len();
    assert!(shorter < longer.len());
    for length in (shorter..longer.len()).step_by(7).chain([longer.len()]) {
        *file(&mut files, "db") = longer[..length].to_vec();
        let whole = if length == longer.len() { &records[..] } else { &records[..2] };
        assert_eq!(open_damaged(&files, whole, &format!("{length} bytes")), None);
    }
}

#[test]
fn a_sound_log_opens_without_being_copied() {
    let folder = folder_with(&closed_log().1);
    let folder = folder.path();
    let snapshot = segments::snapshot_position(folder).unwrap();
    let note = Acknowledged::read(folder).unwrap().unwrap();
    assert!(0 < snapshot && snapshot < note.position);
    // sled may have shortened the file since the note.
    let note = Acknowledged { database_bytes: 0, ..note };
    let verdict = segments::inspect(&File::open(folder.join("db")).unwrap(), snapshot, Some(note));
    assert_eq!(verdict.unwrap(), Verdict::Sound);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let (folder, store) = store_with(&[prompt(1, "first")]);
    drop(store);
    fs::write(folder.path().join("format"), "muster log 2\n").unwrap();
    let files = files_in(folder.path());
    let error = Store::open(folder.path()).err().unwrap();
    assert!(matches!(error, Error::Newer { .. }), "{error}");
    assert!(files_in(folder.path()) == files);
}

#[test]
fn a_group_that_fails_to_sync_stays_hidden_until_a_reopen_settles_it() {
    let (_folder, store) = store_with(&[prompt(1, "first")]);
    let (_, cannot_sync) = std::io::pipe().unwrap();
    let cannot_sync = std::os::fd::OwnedFd::from(cannot_sync).into();
    store.database.write().unwrap().as_mut().unwrap().file = cannot_sync;

    let group: Vec<_> =
        (2..=200).map(|seq| Record { cause: Some(1), ..prompt(seq, "x") }).collect();
    let error = store.append(&group).unwrap_err();
    assert!(matches!(error, Error::Io { .. }) && !error.is_disk_full(), "{error}");
    assert_eq!(read_all(&store), [prompt(1, "first")]);
    assert_eq!(store.get(2).unwrap(), None);
    assert!(store.effects_of(1).unwrap().is_empty());
    assert_eq!(store.batch_of_key(group[0].key.as_ref().unwrap()).unwrap(), []);
    assert_eq!(verify(&store).unwrap(), 1);
    assert!(matches!(store.append(&group), Err(Error::Closed { .. })));

    store.reopen().unwrap();
    assert_eq!(store.head(), 200);
    store.append(&[prompt(201, "after")]).unwrap();
    assert_eq!(verify(&store).unwrap(), 201);
}

#[test]
fn a_full_disk_is_recognised_through_sled() {
    let full = sled::Error::Io(rustix::io::Errno::NOSPC.into());
    let error = crate::error::Fault::from(full.clone()).during("write the log", Path::new("/log"));
    assert!(error.is_disk_full());
    assert!(error.hint().unwrap().starts_with("Free some space"));
}

#[test]
fn a_panic_in_sled_is_damage() {
    let fault = crate::panics::catching::<()>(|| panic!("no such page")).unwrap_err();
    assert!(matches!(fault.during("read the log", Path::new("/log")), Error::Damaged { .. }));
}
