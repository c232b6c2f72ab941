//! A log that begins at a base, one that replaces another, and what can be read of a damaged one.

use std::fs;
use std::path::Path;

use super::*;
use crate::{Base, Draft, Error, Link, Salvage};

fn links(store: &Store, mut after: Seq) -> Vec<Link> {
    let mut links = Vec::new();
    while after < store.head() {
        links.extend(store.read_links(after, usize::MAX).unwrap());
        after = links.last().map(|link: &Link| link.record.seq).unwrap();
    }
    links
}

/// A log in a folder of its own, and a draft of all that follows the first batch end from `about`.
fn with_draft(records: &[Record], about: usize) -> (TempDir, Store, Draft, Seq) {
    let home = TempDir::new().unwrap();
    let store = Store::open(&home.path().join("log")).unwrap();
    append_in_groups(&store, records);
    let through = records[about..].iter().find(|record| record.ends_batch).unwrap().seq;
    let end = store.read_links(through - 1, 1).unwrap()[0].head();
    let draft = Draft::start(store.folder(), Some(&Base { end, state: vec![7] })).unwrap();
    draft.store().append_links(&links(&store, through)).unwrap();
    draft.create_archive(crate::Archives::name(1, end).as_ref()).unwrap();
    (home, store, draft, through)
}

#[test]
fn a_log_with_a_base_keeps_its_numbers_hashes_and_indexes() {
    let records = history(11, 700);
    let (_home, store, draft, through) = with_draft(&records, 200);
    let look = |store: &Store| {
        let effects: Vec<_> = (through..=700).map(|seq| store.effects_of(seq).unwrap()).collect();
        (links(store, through), effects, store.of_session(SessionId(2), through, 999).unwrap())
    };
    let before = look(&store);
    store.replace_with(draft).unwrap();
    assert!(look(&store) == before);
    assert_eq!(verify(&store).unwrap(), 700);
    assert_eq!(store.read(0, 1).unwrap()[0].seq, through + 1);
    assert_eq!(store.base().unwrap().unwrap().state, [7]);
    for error in [store.get(1).unwrap_err(), store.read(through - 1, 1).unwrap_err()] {
        assert!(matches!(error, Error::Archived { file: Some(_), .. }), "{error:?}");
    }

    tree(&store).remove(crate::index::VERSION_KEY).unwrap();
    store.reopen().unwrap();
    assert!(look(&store) == before);
    assert_eq!(verify(&store).unwrap(), 700);

    fs::remove_file(store.folder().join("base")).unwrap();
    assert!(matches!(store.reopen(), Err(Error::Damaged { .. })));
}

#[test]
fn a_swap_that_is_cut_short_at_any_step_is_finished_by_the_next_open() {
    let records = history(12, 60);
    let remove = |log: &Path, name: &str| fs::remove_file(log.join(name)).unwrap();
    let bring =
        |log: &Path, name: &str| fs::rename(log.join("ready").join(name), log.join(name)).unwrap();
    let steps: [&dyn Fn(&Path); 5] = [
        &|log| remove(log, "acknowledged"),
        &|log| remove(log, "db"),
        &|log| {
            let old = fs::read_dir(log).unwrap().map(|entry| entry.unwrap().path());
            old.filter(|path| path.is_file()).for_each(|path| fs::remove_file(path).unwrap());
            bring(log, "db");
        },
        &|log| bring(log, "format"),
        &|log| bring(log, "base"),
    ];
    for done in 0..=steps.len() {
        let (home, store, draft, through) = with_draft(&records, 20);
        let (log, expected) = (home.path().join("log"), links(&store, through));
        draft.commit().unwrap();
        drop(store);
        steps[..done].iter().for_each(|step| step(&log));
        let store = Store::open(&log).unwrap();
        assert_eq!((store.archived().seq, links(&store, through)), (through, expected), "{done}");
        assert_eq!(store.archives().files().len(), 1);
        assert!(!log.join("ready").exists());
    }
}

#[test]
fn a_draft_that_is_not_used_changes_nothing() {
    let records = history(13, 60);
    let (home, store, draft, _) = with_draft(&records, 20);
    assert!(matches!(Draft::start(store.folder(), None), Err(Error::InUse { .. })));
    store.reopen().unwrap();
    assert!(home.path().join("log/draft/db").exists(), "it is still being made");
    drop(draft);
    assert!(!home.path().join("log/draft").exists() && store.archives().files().is_empty());
    assert_eq!(read_all(&store), records);
}

#[test]
fn salvage_reads_past_damage_and_never_returns_a_wrong_record() {
    let (folder, store) = store_with(&history(14, 1500));
    let whole = links(&store, 0);
    drop(store);
    let salvaged = || {
        let salvage = Salvage::scan(folder.path()).unwrap();
        let found = whole.iter().filter_map(|link| {
            let found = salvage.record(link.record.seq, None).unwrap()?;
            let mut expected = link.clone();
            if found.has_lost_text {
                expected.erase_text();
            }
            assert_eq!(found.link, expected);
            Some(found.has_lost_text)
        });
        let found: Vec<_> = found.collect();
        (found.len(), found.iter().filter(|has_lost_text| **has_lost_text).count())
    };
    assert_eq!(salvaged(), (1500, 0));

    let file = folder.path().join("db");
    let mut bytes = fs::read(&file).unwrap();
    // Every copy of one record, and the start of the file.
    let ruined = whole[700].hash;
    for at in 0..bytes.len() - 64 {
        if bytes[at..].starts_with(&ruined) {
            bytes[at] ^= 1;
        }
    }
    bytes[..4096].fill(0);
    fs::write(&file, bytes).unwrap();
    assert!(matches!(Store::open(folder.path()), Err(Error::Damaged { .. })));
    let (records, _) = salvaged();
    assert!((1400..1500).contains(&records), "{records}");
}
