//! Reads what it can of a damaged log, without sled and without writing.
//!
//! Each of sled's messages has its own checksum, so the records beyond a fault are as good as those
//! before it. sled also leaves old copies behind, which can stand in for a ruined newer one.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use muster_events::Seq;

use crate::acknowledged::Acknowledged;
use crate::base::Base;
use crate::database::DATABASE_FILE;
use crate::encoding::{Hash, Stored, Values, record_key};
use crate::error::{Error, Fault};
use crate::link::{Link, Seal};
use crate::segments::{self, Message, SEGMENT_BYTES, take_number};
use crate::{folder, index};

/// The kinds of message that hold a whole page of the tree, and one change to a page.
const KIND_PAGE: u8 = 8;
const KIND_CHANGE: u8 = 10;

#[derive(Default)]
pub struct Salvage {
    pub base: Option<Base>,
    /// The last record that is known to have been durable.
    pub acknowledged: Option<Seq>,
    folder: PathBuf,
    file: Option<File>,
    /// The different values that each key has had, oldest first.
    places: BTreeMap<Vec<u8>, Vec<Place>>,
}

pub struct Salvaged {
    /// With the hash that it had.
    pub link: Link,
    /// Its free text could not be read, and now counts as erased.
    pub has_lost_text: bool,
}

struct Place {
    offset: u64,
    length: u32,
    checksum: u32,
}

impl Salvage {
    pub fn scan(log_dir: &Path) -> Result<Self, Error> {
        let file = folder::if_present(File::open(log_dir.join(DATABASE_FILE)));
        let file = file.map_err(|error| Fault::Io(error).during("read the log", log_dir))?;
        let mut salvage = Self {
            base: Base::read(log_dir).ok().flatten(),
            acknowledged: Acknowledged::read(log_dir).ok().flatten().map(|note| note.seq),
            folder: log_dir.to_owned(),
            ..Self::default()
        };
        if let Some(file) = &file {
            salvage.scan_file(file);
        }
        Ok(Self { file, ..salvage })
    }

    /// The lowest and the highest record of which anything was found.
    pub fn span(&self) -> Option<(Seq, Seq)> {
        let keys = || self.places.range(record_key(0)..=record_key(Seq::MAX)).map(|(key, _)| key);
        let number = |key: &Vec<u8>| index::trailing_number(key).ok();
        Some((number(keys().next()?)?, number(keys().next_back()?)?))
    }

    /// A write that failed can leave a rival for a number. The hash `before` tells which counts.
    pub fn record(&self, seq: Seq, before: Option<&Hash>) -> Result<Option<Salvaged>, Error> {
        let was_durable = self.acknowledged.is_some_and(|last| seq <= last);
        let places = self.places.get(&record_key(seq)).map_or(&[][..], Vec::as_slice);
        for before in [before].into_iter().chain(was_durable.then_some(None)) {
            for stored in places.iter().rev().filter_map(|it| Stored::decode(&self.read(it)?)) {
                let mut record = match stored.bare_record(self, seq, before) {
                    Ok(record) => record,
                    Err(fault @ Fault::Newer(_)) => {
                        return Err(fault.during("read the log", &self.folder));
                    }
                    Err(_) => continue,
                };
                let has_lost_text = stored.restore_text(self, &mut record).is_err();
                let mut link = stored.link(record);
                if has_lost_text {
                    link.seal = stored.text.map(|text| Seal::Erased(text.digest));
                }
                return Ok(Some(Salvaged { link, has_lost_text }));
            }
        }
        Ok(None)
    }

    /// Goes through the segments in the order in which they were written.
    fn scan_file(&mut self, file: &File) {
        let size = file.metadata().map_or(0, |metadata| metadata.len());
        let starts = (0..size).step_by(SEGMENT_BYTES as usize);
        let numbered = starts.filter_map(|start| {
            let segment = read_segment(file, start, size);
            Some((segments::messages(&segment).map(|it| it.segment).max()?, start))
        });
        let mut numbered: Vec<_> = numbered.collect();
        numbered.sort_unstable();
        // A page leaves out the bytes with which all of its keys begin, and so do its changes.
        let mut prefixes = HashMap::new();
        for (number, start) in numbered {
            let segment = read_segment(file, start, size);
            for Message { kind, segment: its_number, page, body, .. } in
                segments::messages(&segment)
            {
                // What is left of a segment's earlier use belongs to pages that may have changed.
                let is_current = its_number == number;
                let mut add = |key, value: &[u8]| {
                    let within = value.as_ptr().addr() - segment.as_ptr().addr();
                    self.add(key, value, start + within as u64);
                };
                if kind == KIND_PAGE
                    && let Some((prefix, entries)) = parse_page(body)
                {
                    entries.into_iter().for_each(|(key, value)| add([prefix, key].concat(), value));
                    if is_current {
                        prefixes.insert(page, prefix.to_vec());
                    }
                } else if kind == KIND_CHANGE
                    && let Some((key, value)) = parse_change(body)
                {
                    let prefix = prefixes.get(&page).filter(|_| is_current);
                    let whole = prefix.map(|prefix| [prefix, key].concat());
                    // A record knows its own number, even if its page is lost.
                    if let Some(key) = Stored::number_in(value).map(record_key).or(whole) {
                        add(key, value);
                    }
                }
            }
        }
    }

    fn add(&mut self, key: Vec<u8>, value: &[u8], offset: u64) {
        if !key.starts_with(index::PREFIX) {
            let (places, checksum) = (self.places.entry(key).or_default(), crc32fast::hash(value));
            places.retain(|place| place.checksum != checksum);
            places.reserve_exact(1);
            places.push(Place { offset, length: value.len() as u32, checksum });
        }
    }

    fn read(&self, place: &Place) -> Option<Vec<u8>> {
        let mut value = vec![0; place.length as usize];
        self.file.as_ref()?.read_exact_at(&mut value, place.offset).ok().map(|()| value)
    }
}

impl Values for Salvage {
    fn value(&self, key: &[u8]) -> Result<Option<sled::IVec>, Fault> {
        let newest = self.places.get(key).and_then(|places| places.last());
        Ok(newest.and_then(|place| self.read(place)).map(Into::into))
    }
}

/// A block that the disk cannot read comes back as zeros.
fn read_segment(file: &File, start: u64, file_bytes: u64) -> Vec<u8> {
    const BLOCK_BYTES: usize = 4096;
    let mut segment = vec![0; (file_bytes - start).min(SEGMENT_BYTES) as usize];
    if file.read_exact_at(&mut segment, start).is_err() {
        for (block, offset) in segment.chunks_mut(BLOCK_BYTES).zip((start..).step_by(BLOCK_BYTES)) {
            let _ = file.read_exact_at(block, offset);
        }
    }
    segment
}

type Entry<'a> = (&'a [u8], &'a [u8]);

/// The prefix and the entries of a leaf: two links, a flag, the prefix's length, the lowest and
/// highest keys, a tag, a count, the keys and the values.
fn parse_page(mut body: &[u8]) -> Option<(&[u8], Vec<Entry<'_>>)> {
    take_number(&mut body).and(take_number(&mut body))?;
    let prefix_length = usize::from(body.split_off(..2)?[1]);
    let prefix = take_bytes(&mut body)?.get(..prefix_length)?;
    take_bytes(&mut body)?;
    body.split_off_first().filter(|tag| **tag == 0)?;
    let count = take_number(&mut body)?;
    let keys = (0..count).map(|_| take_bytes(&mut body)).collect::<Option<Vec<_>>>()?;
    let entries = keys.into_iter().map(|key| Some((key, take_bytes(&mut body)?)));
    Some((prefix, entries.collect::<Option<_>>()?))
}

/// `None` for any change but the setting of a key.
fn parse_change(mut body: &[u8]) -> Option<Entry<'_>> {
    body.split_off_first().filter(|tag| **tag == 0)?;
    Some((take_bytes(&mut body)?, take_bytes(&mut body)?))
}

fn take_bytes<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = usize::try_from(take_number(bytes)?).ok()?;
    bytes.split_off(..length)
}
