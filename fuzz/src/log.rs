//! The log's bytes: a record's body, sled's file around it, and an export.

use muster_events::{Record, Seq, State, Timestamp};
use muster_replay::Error;
use muster_replay::parsers::{FileReader, write_header, write_link};
use muster_store::parsers::{decode_record, encode};
use muster_store::{Head, Link, Salvage};

use crate::fleet::{self, FLEET};
use crate::{assert_printable, folder_with, lines};

/// A body has one spelling, and whatever it says can be applied.
pub fn record(input: &[u8]) -> bool {
    let Some(record) = decode_record(input) else { return false };
    assert_eq!(encode(&record).ok().as_deref(), Some(input));
    fleet::replay(&FLEET, &[record]);
    true
}

/// The input is messages of sled's, each a kind, a length of one byte and a body. They get their
/// checksums here, which no mutation would find.
pub fn salvage(mut input: &[u8]) -> bool {
    let mut file = vec![0; 20];
    while let Some((&[kind, length], rest)) = input.split_first_chunk()
        && let Some((body, rest)) = rest.split_at_checked(length.into())
    {
        let header = [kind, length, 0, 1];
        let checksum = !crc32fast::hash(&[body, &header].concat());
        file.extend([&checksum.to_le_bytes(), &header, body].concat());
        input = rest;
    }
    file.extend(input);
    let mut salvage = Salvage::scan(&folder_with("db", &file)).expect("the file can be opened");
    salvage.acknowledged = Some(Seq::MAX);
    let Some((first, last)) = salvage.span() else { return false };
    [first, last].into_iter().all(|seq| {
        let found = salvage.record(seq, None).ok().flatten();
        found.inspect(|it| assert_eq!(it.link.record.seq, seq)).is_some()
    })
}

/// The input is read as it is, and then its records are chained anew, since no mutation finds a hash.
pub fn export(input: &[u8]) -> bool {
    if let Err(error) = read(input) {
        assert_printable(&error.to_string());
    }
    let parse = |line| fleet::stored(serde_json::from_slice(line).ok()?);
    let (mut records, mut at) = (Vec::new(), Timestamp(i64::MIN));
    for (seq, record) in (1..).zip(lines(input).skip(1).filter_map(parse)) {
        at = at.max(record.at);
        records.push(Record { seq, at, cause: record.cause.filter(|it| *it < seq), ..record });
    }
    assert_exports(&records);
    fleet::replay(&State::default(), &records);
    records.len() + 1 == lines(input).count()
}

/// Records that count from 1 are imported as they were exported, and never from a shortened file.
pub fn assert_exports(records: &[Record]) {
    let (mut file, mut links) = (Vec::new(), Vec::<Link>::new());
    write_header(&mut file, None, records.len() as Seq, false).expect("a header is plain data");
    for record in records {
        let before = links.last().map_or(Head::EMPTY.hash, |link| link.hash);
        let link = Link::new(record.clone(), None, &before).expect("a record can be stored");
        write_link(&mut file, &link).expect("a record has a JSON form");
        links.push(link);
    }
    assert_eq!(read(&file).map_err(|error| error.to_string()), Ok(links));
    assert!(read(&file[..file.len() / 2]).is_err());
}

fn read(file: &[u8]) -> Result<Vec<Link>, Error> {
    FileReader::new(file, "export".to_owned())?.collect()
}
