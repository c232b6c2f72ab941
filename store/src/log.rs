//! The log as it stood at one moment: reads that never go past the last durable record.

use std::ops::RangeInclusive;

use muster_events::{Record, Seq, Timestamp};
use serde::{Deserialize, Serialize};

use crate::encoding::{CHAIN_START, Entry, Hash, Stored, record_key};
use crate::error::Fault;
use crate::link::{Link, Seal};
use crate::{index, newest};

/// A read stops after the record that takes it past this size.
const READ_BYTES_MAX: usize = 1 << 20;

#[derive(Clone, Copy)]
pub struct Log<'a> {
    pub tree: &'a sled::Tree,
    /// The last record that has been archived.
    pub base: Head,
    pub head: Head,
}

/// The last record of a log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Head {
    pub seq: Seq,
    pub at: Timestamp,
    pub hash: Hash,
}

impl Head {
    pub const EMPTY: Self = Self { seq: 0, at: Timestamp(i64::MIN), hash: CHAIN_START };
}

impl<'a> Log<'a> {
    /// Everything that sled holds.
    pub fn recovered(tree: &'a sled::Tree, base: Head) -> Result<Self, Fault> {
        let mut log = Self { tree, base, head: base };
        let last = tree.range(record_key(0)..=record_key(Seq::MAX)).next_back().transpose()?;
        if let Some((key, _)) = last {
            let seq = index::trailing_number(&key)?;
            let (stored, record) = log.bare(seq)?;
            if !record.ends_batch {
                return Err(Fault::in_record(seq, "is the last, but does not end its batch"));
            }
            log.head = Head { seq, at: record.at, hash: stored.hash };
        }
        newest::check(&log)?;
        Ok(log)
    }

    pub fn hash_at(&self, seq: Seq) -> Result<Hash, Fault> {
        match seq {
            0 => Ok(CHAIN_START),
            _ if seq == self.base.seq => Ok(self.base.hash),
            _ => Ok(self.stored(seq)?.hash),
        }
    }

    pub fn records(&self, numbers: impl IntoIterator<Item = Seq>) -> Result<Vec<Record>, Fault> {
        Ok(self.links(numbers)?.into_iter().map(|link| link.record).collect())
    }

    /// These records, or as many of the first as one read may hold.
    fn links(&self, numbers: impl IntoIterator<Item = Seq>) -> Result<Vec<Link>, Fault> {
        let mut links = Vec::new();
        let mut size = 0;
        for checked in self.checked(numbers) {
            let (stored, mut record) = checked?;
            stored.restore_text(self.tree, &mut record)?;
            links.push(stored.link(record));
            size += stored.size();
            if size >= READ_BYTES_MAX {
                break;
            }
        }
        Ok(links)
    }

    pub fn after(&self, after: Seq, max: usize) -> Result<Vec<Link>, Fault> {
        self.links((self.start(after)?..self.head.seq).map(|before| before + 1).take(max))
    }

    /// 0 asks for all that there is. Any other reader would miss records without knowing it.
    pub fn start(&self, after: Seq) -> Result<Seq, Fault> {
        match after {
            0 => Ok(self.base.seq),
            _ if after < self.base.seq => Err(Fault::Archived(after + 1)),
            _ => Ok(after),
        }
    }

    /// Without their free text, which can be large and which no index needs, and without any
    /// that have been archived.
    pub fn bare_records(&self, numbers: RangeInclusive<Seq>) -> Result<Vec<Record>, Fault> {
        let numbers = numbers.filter(|&seq| seq > self.base.seq);
        self.checked(numbers).map(|checked| Ok(checked?.1)).collect()
    }

    /// The whole batch that starts at `first`, whatever its size.
    pub fn batch_from(&self, first: Seq) -> Result<Vec<Record>, Fault> {
        let mut batch: Vec<Record> = Vec::new();
        for checked in self.checked(first..=self.head.seq) {
            let (stored, mut record) = checked?;
            stored.restore_text(self.tree, &mut record)?;
            let is_last = record.ends_batch;
            batch.push(record);
            if is_last {
                break;
            }
        }
        Ok(batch)
    }

    pub fn last_before(&self, time: Timestamp) -> Result<Seq, Fault> {
        if time < self.base.at {
            return Ok(0);
        }
        let (mut low, mut high) = (self.base.seq, self.head.seq);
        while low < high {
            let middle = high - (high - low) / 2;
            if self.bare(middle)?.1.at <= time {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        Ok(low)
    }

    /// What must be written to append `group`, and the head once it has been.
    pub fn prepare(&self, group: &[(&Record, Option<Seal>)]) -> Result<(Vec<Entry>, Head), Fault> {
        let mut entries = Vec::new();
        let mut head = self.head;
        for &(record, seal) in group {
            let refuse = |reason: String| Fault::Refused { seq: record.seq, reason };
            if record.seq != head.seq + 1 {
                return Err(refuse(format!("the next number is {}", head.seq + 1)));
            }
            if record.at < head.at {
                return Err(refuse(format!("its time is before {}", head.at)));
            }
            let Stored { hash, .. } = Stored::write(record, seal, &head.hash, &mut entries)
                .map_err(|error| refuse(error.to_string()))?;
            head = Head { seq: record.seq, at: record.at, hash };
        }
        if group.last().is_some_and(|(last, _)| !last.ends_batch) {
            let reason = "it ends the group, but not its batch".to_owned();
            return Err(Fault::Refused { seq: head.seq, reason });
        }
        let records: Vec<_> = group.iter().map(|(record, _)| *record).collect();
        entries.extend(index::entries_for_append(self, &records)?);
        entries.extend(newest::entry_for_append(self, &records)?);
        Ok((entries, head))
    }

    fn stored(&self, seq: Seq) -> Result<Stored, Fault> {
        if seq <= self.base.seq { Err(Fault::Archived(seq)) } else { Stored::load(self.tree, seq) }
    }

    fn bare(&self, seq: Seq) -> Result<(Stored, Record), Fault> {
        self.bare_after(seq, &self.hash_at(seq.saturating_sub(1))?)
    }

    fn bare_after(&self, seq: Seq, before: &Hash) -> Result<(Stored, Record), Fault> {
        let stored = self.stored(seq)?;
        let record = stored.bare_record(self.tree, seq, Some(before))?;
        Ok((stored, record))
    }

    fn checked(
        &self,
        numbers: impl IntoIterator<Item = Seq>,
    ) -> impl Iterator<Item = Result<(Stored, Record), Fault>> {
        let mut last = (0, CHAIN_START);
        numbers.into_iter().map(move |seq| {
            let (stored, record) =
                if seq == last.0 + 1 { self.bare_after(seq, &last.1) } else { self.bare(seq) }?;
            last = (seq, stored.hash);
            Ok((stored, record))
        })
    }
}
