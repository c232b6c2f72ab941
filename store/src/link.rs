//! A record with all that its place in the chain depends on, so that it can be copied exactly.

use std::io;

use muster_events::Record;

use crate::encoding::{self, Hash, Salt, Stored};
use crate::log::Head;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    pub record: Record,
    /// `None` for a record that never had free text.
    pub seal: Option<Seal>,
    pub hash: Hash,
}

/// How a record's free text enters the chain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seal {
    Kept(Salt),
    /// The digest stays. With its salt gone, it cannot confirm a guess at the words.
    Erased(Hash),
}

impl Link {
    /// Chains `record` to the hash before it. Text that has no seal gets a fresh salt.
    pub fn new(record: Record, seal: Option<Seal>, before: &Hash) -> io::Result<Self> {
        let stored = Stored::write(&record, seal, before, &mut Vec::new())?;
        Ok(stored.link(record))
    }

    /// Empties the free text, and keeps the hash.
    pub fn erase_text(&mut self) {
        if let (Some(Seal::Kept(salt)), Some(text)) = (self.seal, self.record.event.text_mut()) {
            let words = std::mem::take(text);
            self.seal = Some(Seal::Erased(encoding::digest(&salt, words.as_bytes())));
        }
    }

    pub fn head(&self) -> Head {
        Head { seq: self.record.seq, at: self.record.at, hash: self.hash }
    }
}
