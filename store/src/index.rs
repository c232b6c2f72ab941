//! Finds records by command key, session, cause and prompt. All of it follows from the records.
//!
//! A sled key costs time and memory, so only command keys get one each. The rest is packed by
//! blocks of records, and written with the record that fills a block. A look-up reads the records
//! of the unfilled block themselves.

use std::collections::BTreeMap;

use muster_events::{CommandKey, Event, PromptId, Record, Seq, SessionId};

use crate::encoding::Entry;
use crate::error::Fault;
use crate::log::Log;

pub const BLOCK_RECORDS: u64 = 128;
/// Starts the key of every index entry.
pub const PREFIX: &[u8] = b"i";
const BATCH_KIND: u8 = b'k';
pub const VERSION_KEY: &[u8] = b"version of indexes";
/// Indexes of any other version are rebuilt when the log opens.
const VERSION: &[u8] = &[1];

/// What a record can be found by.
#[derive(Clone, Copy, PartialEq)]
pub enum Term {
    Session(SessionId),
    Cause(Seq),
    Queued(PromptId),
}

impl Term {
    fn all_of(record: &Record) -> impl Iterator<Item = Self> {
        let queued = match record.event {
            Event::PromptQueued { prompt, .. } => Some(Self::Queued(prompt)),
            _ => None,
        };
        [record.session.map(Self::Session), record.cause.map(Self::Cause), queued]
            .into_iter()
            .flatten()
    }

    /// Its key in one block, and its tag there. Neighbouring causes and prompts share a key, whose
    /// value is pairs of a tag and a place in the block.
    fn slot(self, block: u64) -> (Vec<u8>, u8) {
        let (kind, group, tag) = match self {
            Self::Session(SessionId(id)) => (b's', id, 0),
            Self::Cause(seq) => (b'c', seq >> 8, seq as u8),
            Self::Queued(PromptId(id)) => (b'q', id >> 8, id as u8),
        };
        ([PREFIX, &[kind], &group.to_be_bytes(), &block.to_be_bytes()].concat(), tag)
    }
}

/// The first `max` records after `after` that have this term, oldest first.
pub fn find(log: &Log, term: Term, after: Seq, max: usize) -> Result<Vec<Seq>, Fault> {
    let mut found = Vec::new();
    if after >= log.head.seq {
        return Ok(found);
    }
    let filled = log.head.seq / BLOCK_RECORDS;
    let (start, tag) = term.slot(after / BLOCK_RECORDS);
    for entry in log.tree.range(start..term.slot(filled).0) {
        let (key, pairs) = entry?;
        let first = trailing_number(&key)? * BLOCK_RECORDS + 1;
        let places = pairs.chunks_exact(2).filter(|pair| pair[0] == tag).map(|pair| pair[1]);
        found.extend(places.map(|place| first + Seq::from(place)).filter(|&seq| seq > after));
        if found.len() >= max {
            break;
        }
    }
    if found.len() < max {
        let unfilled = log.bare_records(after.max(filled * BLOCK_RECORDS) + 1..=log.head.seq)?;
        let matching = unfilled.iter().filter(|record| Term::all_of(record).any(|it| it == term));
        found.extend(matching.map(|record| record.seq));
    }
    found.truncate(max);
    Ok(found)
}

/// Where the first batch with this key starts.
pub fn first_of_key(log: &Log, key: &CommandKey) -> Result<Option<Seq>, Fault> {
    let mut batches = log.tree.range(batch_key(key, 0)..=batch_key(key, log.head.seq));
    batches.next().transpose()?.map(|(key, _)| trailing_number(&key)).transpose()
}

pub fn entries_for_append(log: &Log, group: &[&Record]) -> Result<Vec<Entry>, Fault> {
    let mut entries = batch_entries(group, true);
    let unfilled = log.head.seq % BLOCK_RECORDS;
    if unfilled + group.len() as u64 >= BLOCK_RECORDS {
        let earlier = log.bare_records(log.head.seq - unfilled + 1..=log.head.seq)?;
        entries.extend(block_entries(
            &earlier.iter().chain(group.iter().copied()).collect::<Vec<_>>(),
        ));
    }
    Ok(entries)
}

/// The entries of one block's records, which may not fill it.
pub fn entries_of_block(records: &[Record], starts_batch: bool) -> Vec<Entry> {
    let records: Vec<_> = records.iter().collect();
    let mut entries = batch_entries(&records, starts_batch);
    entries.extend(block_entries(&records));
    entries
}

/// The version goes first and comes back last, so a rebuild that is cut short starts again.
pub fn rebuild_if_outdated(log: &Log) -> Result<(), Fault> {
    if log.tree.get(VERSION_KEY)?.is_some_and(|version| version == VERSION) {
        return Ok(());
    }
    log.tree.remove(VERSION_KEY)?;
    for key in log.tree.scan_prefix(PREFIX).keys() {
        log.tree.remove(key?)?;
    }
    let mut starts_batch = true;
    let first_block = log.base.seq - log.base.seq % BLOCK_RECORDS;
    for after in (first_block..log.head.seq).step_by(BLOCK_RECORDS as usize) {
        let records = log.bare_records(after + 1..=log.head.seq.min(after + BLOCK_RECORDS))?;
        for (key, value) in entries_of_block(&records, starts_batch) {
            log.tree.insert(key, value)?;
        }
        starts_batch = records.last().is_none_or(|last| last.ends_batch);
    }
    log.tree.insert(VERSION_KEY, VERSION)?;
    Ok(())
}

/// The record with which the entry under this key was written.
pub fn written_with(key: &[u8]) -> Result<Seq, Fault> {
    let number = trailing_number(key)?;
    let is_batch = key.get(PREFIX.len()) == Some(&BATCH_KIND);
    Ok(if is_batch { number } else { number.saturating_add(1).saturating_mul(BLOCK_RECORDS) })
}

pub fn trailing_number(key: &[u8]) -> Result<u64, Fault> {
    let bytes = key.last_chunk().ok_or_else(|| Fault::Damaged("a key is garbled".to_owned()))?;
    Ok(u64::from_be_bytes(*bytes))
}

fn batch_entries(records: &[&Record], starts_batch: bool) -> Vec<Entry> {
    let starts = std::iter::once(starts_batch).chain(records.iter().map(|it| it.ends_batch));
    let firsts = records.iter().zip(starts).filter(|(_, starts)| *starts);
    firsts
        .filter_map(|(first, _)| Some((batch_key(first.key.as_ref()?, first.seq), Vec::new())))
        .collect()
}

fn batch_key(key: &CommandKey, first: Seq) -> Vec<u8> {
    let hash = blake3::hash(key.0.as_bytes());
    [PREFIX, &[BATCH_KIND], &hash.as_bytes()[..16], &first.to_be_bytes()].concat()
}

/// `records` start a block or the log. Those after the last block that they fill get no entries yet.
fn block_entries(records: &[&Record]) -> BTreeMap<Vec<u8>, Vec<u8>> {
    let mut entries = BTreeMap::<_, Vec<u8>>::new();
    let filled = records.last().map_or(0, |last| last.seq - last.seq % BLOCK_RECORDS);
    for record in records.iter().take_while(|record| record.seq <= filled) {
        let (block, place) = ((record.seq - 1) / BLOCK_RECORDS, (record.seq - 1) % BLOCK_RECORDS);
        for term in Term::all_of(record) {
            let (key, tag) = term.slot(block);
            entries.entry(key).or_default().extend([tag, place as u8]);
        }
    }
    entries
}
