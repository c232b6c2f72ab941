//! Tells which trace a record belongs to: that of its first cause.
//!
//! Ids are made from the log alone, so a trace stays whole across a restart of the daemon.

use std::collections::BTreeMap;

use muster_events::{Record, Seq};
use opentelemetry::{SpanId, TraceId};
use serde::{Deserialize, Serialize};

/// The trace of an older record is found again in the log.
const REMEMBERED_MAX: usize = 4096;

#[derive(Default)]
pub struct Traces(BTreeMap<Seq, Trace>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Trace([u8; 16]);

impl Traces {
    /// `find` reads an earlier record. A chain begins at the oldest one that can still be read.
    pub fn of(&mut self, record: &Record, find: impl Fn(Seq) -> Option<Record>) -> Trace {
        let (mut seq, mut at, mut cause) = (record.seq, record.at, record.cause);
        let trace = loop {
            if let Some(known) = cause.and_then(|cause| self.0.get(&cause)) {
                break *known;
            }
            match cause.filter(|cause| *cause < seq).and_then(&find) {
                Some(earlier) if earlier.seq < seq => {
                    (seq, at, cause) = (earlier.seq, earlier.at, earlier.cause);
                }
                // The time keeps the traces of two machines apart.
                _ => break Trace(digest(&[&seq.to_le_bytes(), &at.0.to_le_bytes()])),
            }
        };
        self.0.insert(record.seq, trace);
        if self.0.len() > REMEMBERED_MAX {
            self.0.pop_first();
        }
        trace
    }
}

impl Trace {
    pub fn id(self) -> TraceId {
        TraceId::from_bytes(self.0)
    }

    pub fn span_of_record(self, seq: Seq) -> SpanId {
        SpanId::from_bytes(digest(&[&self.0, &seq.to_le_bytes()]))
    }

    /// `seq` is the record that began the turn.
    pub fn span_of_turn(self, seq: Seq) -> SpanId {
        SpanId::from_bytes(digest(&[&self.0, &seq.to_le_bytes(), b"turn"]))
    }
}

fn digest<const LENGTH: usize>(parts: &[&[u8]]) -> [u8; LENGTH] {
    let mut bytes = [0; LENGTH];
    blake3::Hasher::new().update(&parts.concat()).finalize_xof().fill(&mut bytes);
    bytes
}
