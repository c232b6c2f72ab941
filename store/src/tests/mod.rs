//! Tests of the store as a whole, on real files.

mod damage;
mod encoding;
mod frozen;
mod records;
mod rewrites;
mod snapshots;

use muster_events::{
    CommandKey, Event, Origin, PromptId, PromptKind, Record, Seq, SessionId, Timestamp,
};
use tempfile::TempDir;

use crate::Store;

/// A batch of its own.
fn record(seq: Seq, event: Event) -> Record {
    Record {
        seq,
        at: Timestamp(seq as i64 * 10),
        origin: Origin::User,
        by: None,
        cause: None,
        key: Some(CommandKey(format!("key {seq}"))),
        ends_batch: true,
        workspace: None,
        session: None,
        event,
    }
}

fn prompt(seq: Seq, text: &str) -> Record {
    let (prompt, text) = (PromptId(seq), text.into());
    record(seq, Event::PromptQueued { prompt, text, kind: PromptKind::Own, snippet: None })
}

/// Batches of one to three records, with shared times, near and far causes, and some long texts.
fn history(seed: u64, count: Seq) -> Vec<Record> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut records = Vec::new();
    let mut first = 1;
    for seq in 1..=count {
        let mut record = match random.u8(..40) {
            0 => prompt(seq, &"long ".repeat(random.usize(..5000))),
            1..10 => prompt(seq, &format!("prompt {seq}")),
            _ => record(seq, Event::SessionBackgroundChanged { jobs: random.u32(..) }),
        };
        record.at = Timestamp(seq as i64 / 3 * 10);
        record.session = random.bool().then(|| SessionId(random.u64(1..5)));
        record.cause = (seq > 1 && random.bool()).then(|| random.u64(1..seq));
        record.key = (first % 7 != 0).then(|| CommandKey(format!("key {first}")));
        record.ends_batch = seq == count || seq - first == 2 || random.bool();
        if record.ends_batch {
            first = seq + 1;
        }
        records.push(record);
    }
    records
}

fn append_in_groups(store: &Store, records: &[Record]) {
    for group in records.split_inclusive(|record| record.ends_batch && record.seq % 23 == 0) {
        store.append(group).unwrap();
    }
}

fn store_with(records: &[Record]) -> (TempDir, Store) {
    let folder = TempDir::new().unwrap();
    let store = Store::open(folder.path()).unwrap();
    append_in_groups(&store, records);
    (folder, store)
}

fn read_all(store: &Store) -> Vec<Record> {
    let mut records = Vec::new();
    while (records.len() as Seq) < store.head() {
        let more = store.read(records.len() as Seq, usize::MAX).unwrap();
        assert!(!more.is_empty());
        records.extend(more);
    }
    records
}

fn verify(store: &Store) -> Result<Seq, crate::Error> {
    store.verify(|_| Ok(()))
}

/// For reaching behind the store's back.
fn tree(store: &Store) -> sled::Tree {
    (*store.database.read().unwrap().as_ref().unwrap().sled).clone()
}
