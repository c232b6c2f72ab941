//! Inspects sled's file without sled, and without writing.
//!
//! Where sled meets a bad checksum it skips or erases what follows, and it can then search forever
//! for a page that it has dropped. So it must not see such a file. This knows only the framing of
//! sled 0.34: a stream of checksummed messages, cut into segments that lie in any order. A
//! position counts bytes in that stream. sled's own snapshot, made at each open, says from which
//! position it will read.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use crate::acknowledged::Acknowledged;
use crate::error::Fault;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// sled will recover everything that was acknowledged.
    Sound,
    /// Something is amiss that may be harmless.
    Doubtful,
}

pub const SEGMENT_BYTES: u64 = 512 << 10;
/// Far more than any log writes. It spares a search through garbage most of its checksums.
const SEGMENTS_MAX: u64 = 1 << 32;
const SEGMENT_HEADER_BYTES: usize = 20;
/// A segment with less room than this is full.
const MESSAGE_HEADER_BYTES_MAX: u64 = 32;
/// The kinds of message run from 1 to this.
const KIND_MAX: u8 = 11;
/// The kind that fills the rest of a segment.
const KIND_PADDING: u8 = 2;
/// A larger file is inspected only as far back as sled will read, which keeps opening quick. Older
/// damage shows when its record is read, and sled leaves it alone.
const WHOLLY_INSPECTED_BYTES_MAX: u64 = 64 << 20;

/// Fails where acknowledged bytes are certainly gone.
pub fn inspect(
    file: &File,
    snapshot: u64,
    acknowledged: Option<Acknowledged>,
) -> Result<Verdict, Fault> {
    let file_bytes = file.metadata()?.len();
    let Headers { offsets, blank, settled } = Headers::read(file, file_bytes)?;
    let settled = settled.max(snapshot);
    let durable = settled.max(acknowledged.map_or(0, |note| note.position));
    let last_number = durable.saturating_sub(1) / SEGMENT_BYTES;
    // Earlier segments may have been emptied and used again.
    let mut unsettled = settled / SEGMENT_BYTES..durable.div_ceil(SEGMENT_BYTES);
    if unsettled.any(|number| !offsets.contains_key(&number)) {
        return Err(Fault::Damaged("the latest part of the database is missing".to_owned()));
    }

    // sled also shortens the file by itself, so that alone proves nothing.
    let mut doubtful = acknowledged.is_none_or(|note| file_bytes < note.database_bytes);
    let first_unread = snapshot / SEGMENT_BYTES;
    let first = if file_bytes <= WHOLLY_INSPECTED_BYTES_MAX { 0 } else { first_unread };
    let mut buffer = vec![0; SEGMENT_BYTES as usize];
    let zeros = buffer.clone();
    for offset in blank {
        // sled would erase the rest of a segment that has lost its header.
        doubtful |= !zeros.starts_with(read_segment(file, offset..file_bytes, &mut buffer)?);
    }
    for (&number, &offset) in offsets.range(first..durable.div_ceil(SEGMENT_BYTES).max(first)) {
        let segment = read_segment(file, offset..file_bytes, &mut buffer)?;
        let intact = intact_bytes(segment, number);
        if intact >= (durable - number * SEGMENT_BYTES).min(SEGMENT_BYTES) {
            continue;
        }
        if number >= first_unread && !was_being_reused(segment, last_number) {
            let flaw = format!("the database is garbled or cut short at byte {}", offset + intact);
            return Err(Fault::Damaged(flaw));
        }
        doubtful = true;
    }
    Ok(if doubtful { Verdict::Doubtful } else { Verdict::Sound })
}

/// The position of sled's newest snapshot, or 0. Removes one that a crash or a full disk left half
/// written, because sled would take it for the newest and refuse to open.
pub fn snapshot_position(folder: &Path) -> io::Result<u64> {
    let mut newest = 0;
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "generating") {
            fs::remove_file(&path)?;
        }
        newest = newest.max(path.file_name().and_then(position_in_name).unwrap_or(0));
    }
    Ok(newest)
}

/// `None` for a file that is not one of sled's snapshots.
pub fn position_in_name(name: &OsStr) -> Option<u64> {
    u64::from_str_radix(name.to_str()?.strip_prefix("snap.")?, 16).ok()
}

struct Headers {
    /// Where in the file each segment lies, by its number.
    offsets: BTreeMap<u64, u64>,
    /// The offsets at which there is no header.
    blank: Vec<u64>,
    /// The furthest position that a header says had been written.
    settled: u64,
}

impl Headers {
    fn read(file: &File, file_bytes: u64) -> Result<Self, Fault> {
        let mut blank = Vec::new();
        let mut offsets = BTreeMap::new();
        let mut settled = 0;
        let starts = 0..file_bytes.saturating_sub(SEGMENT_HEADER_BYTES as u64 - 1);
        for offset in starts.step_by(SEGMENT_BYTES as usize) {
            let mut header = [0; SEGMENT_HEADER_BYTES];
            file.read_exact_at(&mut header, offset)?;
            if header == [0; SEGMENT_HEADER_BYTES] {
                blank.push(offset);
                continue;
            }
            if u64::from(!crc32fast::hash(&header[4..])) != little_endian(&header[..4]) {
                return Err(Fault::Damaged(format!("the database is garbled at byte {offset}")));
            }
            // Stored with its bits flipped. The first segment says -1 for "nothing written".
            let position =
                |bytes| u64::try_from(little_endian(bytes) as i64 ^ i64::MAX).unwrap_or(0);
            offsets.insert(position(&header[4..12]) / SEGMENT_BYTES, offset);
            settled = settled.max(position(&header[12..]));
        }
        Ok(Self { offsets, blank, settled })
    }
}

/// As much of `range` as the buffer holds.
fn read_segment<'a>(file: &File, range: Range<u64>, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    let segment = &mut buffer[..(range.end - range.start).min(SEGMENT_BYTES) as usize];
    file.read_exact_at(segment, range.start)?;
    Ok(segment)
}

/// How far from its start the segment holds good messages of its own.
fn intact_bytes(segment: &[u8], number: u64) -> u64 {
    let mut end = SEGMENT_HEADER_BYTES;
    while end as u64 + MESSAGE_HEADER_BYTES_MAX <= SEGMENT_BYTES {
        match segment.get(end..).and_then(|rest| Message::parse(rest, |its| its == number)) {
            Some(Message { kind: KIND_PADDING, .. }) => break,
            Some(message) => end += message.bytes,
            None => return end as u64,
        }
    }
    segment.len() as u64
}

/// A crash can leave an emptied segment with its old header and some of its new messages.
fn was_being_reused(segment: &[u8], last_number: u64) -> bool {
    let is_newer = |number| number > last_number;
    (0..segment.len()).any(|start| Message::parse(&segment[start..], is_newer).is_some())
}

/// Every message whose checksum holds, whatever lies between them.
pub fn messages(segment: &[u8]) -> impl Iterator<Item = Message<'_>> {
    let mut start = SEGMENT_HEADER_BYTES;
    std::iter::from_fn(move || {
        while start < segment.len() {
            let message = Message::parse(&segment[start..], |number| number < SEGMENTS_MAX);
            start += message.as_ref().map_or(1, |message| message.bytes);
            if message.is_some() {
                return message;
            }
        }
        None
    })
}

pub struct Message<'a> {
    pub kind: u8,
    pub segment: u64,
    pub page: u64,
    pub body: &'a [u8],
    bytes: usize,
}

impl<'a> Message<'a> {
    /// A checksum, a kind, three numbers (length, segment, page) and a body.
    fn parse(bytes: &'a [u8], is_wanted_segment: impl Fn(u64) -> bool) -> Option<Self> {
        let (checksum, summed) = bytes.split_first_chunk()?;
        let (&kind, mut rest) =
            summed.split_first().filter(|(kind, _)| (1..=KIND_MAX).contains(*kind))?;
        let length = usize::try_from(take_number(&mut rest)?).ok()?;
        let segment = take_number(&mut rest).filter(|&segment| is_wanted_segment(segment))?;
        let page = take_number(&mut rest)?;
        let header = &summed[..summed.len() - rest.len()];
        let mut hasher = crc32fast::Hasher::new();
        let body = rest.get(..length)?;
        hasher.update(body);
        hasher.update(header);
        (!hasher.finalize() == u32::from_le_bytes(*checksum)).then_some(Self {
            kind,
            segment,
            page,
            body,
            bytes: checksum.len() + header.len() + length,
        })
    }
}

/// sled's numbers take from one to nine bytes, as the first says.
pub fn take_number(bytes: &mut &[u8]) -> Option<u64> {
    let first = *bytes.split_off_first()?;
    let mut take = |count: u8| bytes.split_off(..usize::from(count)).map(little_endian);
    Some(match first {
        0..=240 => first.into(),
        241..=248 => 240 + 256 * u64::from(first - 241) + take(1)?,
        249 => 2288 + 256 * take(1)? + take(1)?,
        250.. => take(first - 247)?,
    })
}

fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
