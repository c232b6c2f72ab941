//! What goes in comes back, by number and through every index.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use muster_events::limits::{BALLAST_BYTES, FRAME_BYTES_MAX, PROMPT_BYTES_MAX};

use super::*;
use crate::{Error, index};

fn assert_indexes_match(store: &Store, records: &[Record]) {
    let those = |wanted: &dyn Fn(&Record) -> bool| -> Vec<Record> {
        records.iter().filter(|record| wanted(record)).cloned().collect()
    };
    let head = store.head();
    for session in (0..6).map(SessionId) {
        for after in [0, 1, 127, 128, 129, head - 5, head, Seq::MAX] {
            let expected = those(&|it| it.session == Some(session) && it.seq > after);
            assert_eq!(store.of_session(session, after, usize::MAX).unwrap(), expected);
            assert_eq!(
                store.of_session(session, after, 3).unwrap(),
                expected[..expected.len().min(3)]
            );
        }
    }
    for seq in (0..=head + 1).step_by(3) {
        let effects: Vec<_> = those(&|it| it.cause == Some(seq)).iter().map(|it| it.seq).collect();
        assert_eq!(store.effects_of(seq).unwrap(), effects);
        let queued = those(&|it| it.event.prompt() == Some(PromptId(seq)));
        assert_eq!(store.queued_at(PromptId(seq)).unwrap(), queued.first().map(|it| it.seq));
        let key = CommandKey(format!("key {seq}"));
        assert_eq!(store.batch_of_key(&key).unwrap(), those(&|it| it.key.as_ref() == Some(&key)));
        let time = Timestamp(seq as i64 * 5 - 1);
        let earlier = records.iter().filter(|it| it.at <= time).count();
        assert_eq!(store.last_before(time).unwrap(), earlier as Seq);
    }
    assert_eq!(verify(store).unwrap(), head);
}

#[test]
fn an_empty_log_answers_every_question() {
    let (folder, store) = store_with(&[]);
    drop(store);
    let store = Store::open(folder.path()).unwrap();
    assert_eq!(store.head(), 0);
    assert_eq!(store.read(0, 10).unwrap(), []);
    assert_eq!(store.get(0).unwrap(), None);
    assert_eq!(store.get(1).unwrap(), None);
    assert_eq!(store.last_before(Timestamp(5)).unwrap(), 0);
    assert_eq!(store.queued_at(PromptId(1)).unwrap(), None);
    assert_eq!(verify(&store).unwrap(), 0);
}

#[test]
fn records_and_indexes_survive_closing() {
    let records = history(1, 600);
    let (folder, store) = store_with(&records);
    drop(store);
    let store = Store::open(folder.path()).unwrap();
    assert_eq!(read_all(&store), records);
    assert_eq!(store.read(10, 2).unwrap(), records[10..12]);
    assert_eq!(store.read(Seq::MAX, 2).unwrap(), []);
    assert_eq!(store.get(600).unwrap().as_ref(), records.last());
    assert_indexes_match(&store, &records);
}

#[test]
fn indexes_of_another_version_are_rebuilt() {
    let records = history(2, 256);
    let (_folder, store) = store_with(&records);
    for key in tree(&store).scan_prefix(index::PREFIX).keys() {
        tree(&store).insert(key.unwrap(), "of another shape").unwrap();
    }
    tree(&store).insert([index::PREFIX, b"obsolete"].concat(), "").unwrap();
    tree(&store).insert(index::VERSION_KEY, "older").unwrap();
    store.reopen().unwrap();
    assert_indexes_match(&store, &records);
}

#[test]
fn large_texts_and_bodies_are_kept_in_small_values() {
    let mut records: Vec<_> =
        (1..=6).map(|seq| prompt(seq, &"я".repeat(PROMPT_BYTES_MAX / 2))).collect();
    for size in [2047, 2048, 2049, 5120, 5121, 300_000] {
        let seq = records.len() as Seq + 1;
        records.push(prompt(seq, &"t".repeat(size)));
        let (actor, reason) = (String::new(), "b".repeat(size));
        records.push(record(seq + 1, Event::ActorRestarted { actor, reason }));
    }
    let (folder, store) = store_with(&records);
    store.reopen().unwrap();
    assert!(read_all(&store) == records);
    assert_eq!(store.read(0, 100).unwrap().len(), 4, "a read is bounded in bytes");
    assert_eq!(verify(&store).unwrap(), 18);
    assert!(tree(&store).iter().values().all(|value| value.unwrap().len() < 6000));
    assert_eq!(fs::read_dir(folder.path().join("blobs")).unwrap().count(), 0);
}

#[test]
fn a_group_that_breaks_a_rule_is_refused_whole() {
    let (_folder, store) = store_with(&[prompt(1, "first")]);
    let bad_thirds = [
        prompt(4, "a gap"),
        prompt(2, "a repeat"),
        Record { at: Timestamp(19), ..prompt(3, "back in time") },
        Record { ends_batch: false, ..prompt(3, "unfinished") },
        prompt(3, &"x".repeat(FRAME_BYTES_MAX + 1)),
    ];
    for third in bad_thirds {
        let error = store.append(&[prompt(2, "good"), third]).unwrap_err();
        assert!(matches!(error, Error::Refused { .. }), "{error}");
        assert_eq!(store.head(), 1);
    }
    store.append(&[prompt(2, "second")]).unwrap();
    assert_eq!(verify(&store).unwrap(), 2);
}

#[test]
fn readers_see_only_whole_groups_while_another_thread_appends() {
    let records = history(3, 500);
    let (_folder, store) = store_with(&[]);
    std::thread::scope(|scope| {
        let writer = scope.spawn(|| append_in_groups(&store, &records));
        while !writer.is_finished() {
            let head = verify(&store).unwrap();
            assert!(head == 0 || store.get(head).unwrap().unwrap().ends_batch);
            std::thread::yield_now();
        }
    });
    assert_eq!(read_all(&store), records);
}

#[test]
fn a_second_opener_is_refused() {
    let (folder, _store) = store_with(&[]);
    assert!(matches!(Store::open(folder.path()), Err(Error::InUse { .. })));
}

#[test]
fn the_files_are_private_and_the_ballast_is_real() {
    let home = TempDir::new().unwrap();
    let folder = home.path().join("state/log");
    let store = Store::open(&folder).unwrap();
    fs::remove_file(folder.join("ballast")).unwrap();
    drop(store);
    let _store = Store::open(&folder).unwrap();
    assert!(fs::metadata(folder.join("ballast")).unwrap().blocks() * 512 >= BALLAST_BYTES);
    let files = fs::read_dir(&folder).unwrap().map(|entry| entry.unwrap().path());
    for path in files.chain([folder.clone()]) {
        let mode = fs::metadata(&path).unwrap().permissions().mode() & 0o777;
        assert_eq!(mode, if path.is_dir() { 0o700 } else { 0o600 }, "{path:?}");
    }
}
