//! The stored form: every event fits it, texts can leave it, and tampering shows.

use muster_events::{Hinted, HoldReason, TaskId};

use super::*;
use crate::encoding::{self, Bytes, Part, Stored, Words, piece_key, record_key};
use crate::{Error, index};

#[test]
fn every_kind_of_event_comes_back() {
    let samples = muster_frozen::samples::<Event>().unwrap();
    let records: Vec<_> = (1..).zip(samples).map(|(seq, event)| record(seq, event)).collect();
    let (_folder, store) = store_with(&records);
    store.reopen().unwrap();
    assert_eq!(read_all(&store), records);
}

fn three_prompts() -> (TempDir, Store) {
    store_with(&[prompt(1, "secret"), prompt(2, "secret"), prompt(3, &"long ".repeat(3000))])
}

fn edit(store: &Store, seq: Seq, change: impl FnOnce(&mut Stored)) {
    let mut stored = Stored::load(&tree(store), seq).unwrap();
    change(&mut stored);
    tree(store).insert(record_key(seq), encoding::encode(&stored).unwrap()).unwrap();
}

fn inline(bytes: &mut Bytes) -> &mut Vec<u8> {
    let Bytes::Inline(bytes) = bytes else { panic!("it is in pieces") };
    bytes
}

#[test]
fn an_erased_text_leaves_the_chain_whole() {
    let (_folder, store) = three_prompts();
    let digest = |seq| Stored::load(&tree(&store), seq).unwrap().text.unwrap().digest;
    assert_ne!(digest(1), digest(2), "equal texts have different salts");
    edit(&store, 2, |stored| stored.text.as_mut().unwrap().words = Words::Erased);
    let value = tree(&store).get(record_key(2)).unwrap().unwrap();
    assert!(!String::from_utf8_lossy(&value).contains("secret"));
    assert_eq!(store.get(2).unwrap(), Some(prompt(2, "")));
    assert_eq!(verify(&store).unwrap(), 3);
}

#[test]
fn tampering_that_sled_accepts_is_found() {
    fn check(expected: &str, tamper: impl FnOnce(&Store, sled::Tree)) {
        let (_folder, store) = three_prompts();
        tamper(&store, tree(&store));
        let error = verify(&store).unwrap_err();
        assert!(matches!(error, Error::Damaged { .. }), "{error}");
        assert!(error.to_string().contains(expected), "{error}");
    }
    check("record 2 breaks the hash chain", |store, _| {
        edit(store, 2, |stored| inline(&mut stored.body)[1] ^= 1);
    });
    check("record 2 breaks the hash chain", |store, _| edit(store, 2, |it| it.text = None));
    check("record 2 has a text that fails its digest", |store, _| {
        edit(store, 2, |stored| {
            if let Words::Kept { bytes, .. } = &mut stored.text.as_mut().unwrap().words {
                inline(bytes)[0] ^= 1;
            }
        });
    });
    check("record 2 is missing", |_, tree| drop(tree.remove(record_key(2)).unwrap()));
    check("record 3 lacks one of its pieces", |_, tree| {
        tree.remove(piece_key(3, Part::Text, 1)).unwrap();
    });
    check("record 2 is garbled", |_, tree| {
        let enormous_length = [[0; 33].as_slice(), &[253], &[0x7f; 8]].concat();
        tree.insert(record_key(2), enormous_length).unwrap();
    });
    check("an index is wrong", |_, tree| {
        tree.remove(tree.scan_prefix(index::PREFIX).keys().next().unwrap().unwrap()).unwrap();
    });
    check("no record explains", |_, tree| {
        tree.insert([index::PREFIX, b"k", &2u64.to_be_bytes()].concat(), "").unwrap();
    });
}

#[test]
fn what_a_newer_build_wrote_is_refused_with_a_hint_to_update() {
    let held = Event::PromptHeld { prompt: PromptId(1), reason: HoldReason::Busy };
    // The body ends with the event's variant, the prompt and the reason's variant.
    for from_end in [3, 1] {
        let (_folder, store) = store_with(&[record(1, held.clone())]);
        edit(&store, 1, |stored| {
            let body = inline(&mut stored.body);
            *body.iter_mut().nth_back(from_end - 1).unwrap() = 250;
            stored.hash = encoding::chain(&encoding::CHAIN_START, body, None);
        });
        for error in [store.get(1).unwrap_err(), store.reopen().unwrap_err()] {
            assert!(matches!(error, Error::Newer { .. }), "{error}");
            assert!(error.hint().unwrap().contains("Update muster"));
        }
    }
}

#[test]
fn a_time_beyond_the_calendar_has_the_same_hash_after_an_export() {
    let task = TaskId::new("github.com", "a/b", 1);
    let hash = |event| crate::Link::new(record(1, event), None, &[0; 32]).unwrap().hash;
    for time in [i64::MIN, i64::MAX] {
        let event = Event::TaskSnoozed { task: task.clone(), until: Some(Timestamp(time)) };
        let exported = muster_events::PublicRecord::from(&record(1, event.clone()));
        assert_eq!(hash(exported.event().unwrap()), hash(event));
    }
}

#[test]
fn a_newer_kind_of_event_is_refused_at_once_wherever_it_lies_in_the_log() {
    let (_folder, store) = store_with(&[prompt(1, "first"), record(2, Event::LogImported {})]);
    store.append(&[prompt(3, "third"), prompt(4, "last")]).unwrap();
    let before = store.hash_at(1).unwrap();
    edit(&store, 2, |stored| {
        let body = inline(&mut stored.body);
        *body.last_mut().unwrap() = 250;
        stored.hash = encoding::chain(&before, body, None);
    });
    let error = store.reopen().unwrap_err();
    assert!(matches!(error, Error::Newer { .. }), "{error}");
}
