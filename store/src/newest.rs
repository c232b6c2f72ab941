//! Points at a record of the newest kind of event that the log holds.
//!
//! A start from a snapshot reads few records. Without this, an older build could miss that it
//! does not understand the log, and append to it.

use muster_events::{Event, Record, Seq};

use crate::encoding::{self, Entry};
use crate::error::Fault;
use crate::log::Log;

const KEY: &[u8] = b"newest kind";

/// Fails if that record is unknown to this build.
pub fn check(log: &Log) -> Result<(), Fault> {
    // A lost tail is reported where the last acknowledged record is known.
    noted(log)?.map_or(Ok(()), |(_, seq)| log.bare_records(seq..=seq.min(log.head.seq)).map(drop))
}

pub fn entry_for_append(log: &Log, group: &[&Record]) -> Result<Option<Entry>, Fault> {
    let known = noted(log)?.map(|(kind, _)| kind);
    let newest = group.iter().map(|record| (kind_of(&record.event), record.seq)).max();
    let Some(news) = newest.filter(|(kind, _)| Some(*kind) > known) else { return Ok(None) };
    Ok(Some((KEY.to_vec(), encoding::encode_checked(&news)?)))
}

fn noted(log: &Log) -> Result<Option<(u32, Seq)>, Fault> {
    Ok(log.tree.get(KEY)?.and_then(|bytes| encoding::decode_checked(&bytes)))
}

/// The variant's position, with which its encoding starts. New variants go at the end.
fn kind_of(event: &Event) -> u32 {
    let (mut start, config) = ([0; 5], bincode::config::standard());
    // The fields that follow it need not fit.
    let _ = bincode::serde::encode_into_slice(event, &mut start, config);
    bincode::serde::decode_from_slice(&start, config).map_or(0, |(kind, _)| kind)
}
