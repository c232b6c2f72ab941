//! Checks a whole log a step at a time: the chain, texts, numbers, times, batches and indexes.

use muster_events::{Record, Seq, Timestamp};

use crate::error::Fault;
use crate::index::{self, BLOCK_RECORDS};
use crate::log::{Head, Log};

pub struct Verifier {
    /// Where the log ended when the check began.
    end: Head,
    seq: Seq,
    at: Timestamp,
    starts_batch: bool,
    index_entries: usize,
}

impl Verifier {
    pub fn between(base: Head, end: Head) -> Self {
        Self { end, seq: base.seq, at: base.at, starts_batch: true, index_entries: 0 }
    }

    /// Checks the next few records and returns them. Returns none once all is checked.
    pub fn step(&mut self, log: &Log) -> Result<Vec<Record>, Fault> {
        if self.seq == self.end.seq {
            return self.check_end(log).map(|()| Vec::new());
        }
        let block_start = self.seq - self.seq % BLOCK_RECORDS;
        let block_end = self.end.seq.min(block_start + BLOCK_RECORDS);
        let records = log.records(self.seq + 1..=block_end)?;
        for record in &records {
            if record.at < self.at {
                return Err(Fault::in_record(record.seq, "is earlier than the one before"));
            }
            (self.seq, self.at) = (record.seq, record.at);
        }
        if self.seq == block_end {
            if records.len() as u64 == block_end - block_start {
                self.check_block(log, &records)?;
            } else {
                self.check_block(log, &log.bare_records(block_start + 1..=block_end)?)?;
            }
        }
        Ok(records)
    }

    fn check_block(&mut self, log: &Log, records: &[Record]) -> Result<(), Fault> {
        for (key, value) in index::entries_of_block(records, self.starts_batch) {
            if log.tree.get(key)?.is_none_or(|stored| stored != value) {
                let damage = format!("an index is wrong at or before record {}", self.seq);
                return Err(Fault::Damaged(damage));
            }
            self.index_entries += 1;
        }
        self.starts_batch = records.last().is_some_and(|last| last.ends_batch);
        Ok(())
    }

    fn check_end(&self, log: &Log) -> Result<(), Fault> {
        if !self.starts_batch || log.hash_at(self.seq)? != self.end.hash {
            return Err(Fault::in_record(self.seq, "is not the end that was acknowledged"));
        }
        let mut entries = 0;
        for key in log.tree.scan_prefix(index::PREFIX).keys() {
            entries += usize::from(index::written_with(&key?)? <= self.seq);
        }
        if entries != self.index_entries {
            return Err(Fault::Damaged("an index has entries that no record explains".to_owned()));
        }
        Ok(())
    }
}
