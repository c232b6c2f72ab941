//! The format of exports and archives: a header, then one record a line with its place in the chain.
//!
//! A reader checks each line against the chain as it goes, and the last against the header, so an
//! edited or shortened file cannot pass for a whole one.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use muster_events::limits::IMPORT_BATCH_BYTES_MAX;
use muster_events::{CommandKey, PublicRecord, Record, Seq, Timestamp, one_line};
use muster_store::{Head, Link, Seal};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::base::{Beginning, SavedState};

/// Goes up when an older build would misread a file.
const FORMAT: u32 = 1;
const FLAW_CHARS_MAX: usize = 200;

#[derive(Serialize, Deserialize)]
struct Header {
    muster_log: u32,
    /// The last record in the file.
    through: Seq,
    redacted: bool,
    /// Absent where the file begins with the first record.
    #[serde(skip_serializing_if = "Option::is_none")]
    after: Option<After>,
}

#[derive(Serialize, Deserialize)]
struct After {
    seq: Seq,
    at: Timestamp,
    hash: String,
    saved: SavedState,
}

#[derive(Serialize, Deserialize)]
struct Line {
    #[serde(flatten)]
    public: PublicRecord,
    key: Option<CommandKey>,
    ends_batch: bool,
    /// Of the free text.
    #[serde(skip_serializing_if = "Option::is_none")]
    salt: Option<String>,
    /// The digest of a text that has been forgotten.
    #[serde(skip_serializing_if = "Option::is_none")]
    erased: Option<String>,
    hash: String,
}

pub fn write_header(
    out: &mut impl Write,
    beginning: Option<&Beginning>,
    through: Seq,
    redacted: bool,
) -> io::Result<()> {
    let after = beginning.map(|Beginning { end, saved }| After {
        seq: end.seq,
        at: end.at,
        hash: hex::encode(end.hash),
        saved: saved.clone(),
    });
    write_line(out, &Header { muster_log: FORMAT, through, redacted, after })
}

pub fn write_link(out: &mut impl Write, link: &Link) -> io::Result<()> {
    let (salt, erased) = match link.seal {
        Some(Seal::Kept(salt)) => (Some(hex::encode(salt)), None),
        Some(Seal::Erased(digest)) => (None, Some(hex::encode(digest))),
        None => (None, None),
    };
    let Link { record, hash, .. } = link;
    let (key, ends_batch) = (record.key.clone(), record.ends_batch);
    write_line(
        out,
        &Line { public: record.into(), key, ends_batch, salt, erased, hash: hex::encode(hash) },
    )
}

fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    out.write_all(b"\n")
}

/// Yields checked links. A caller stops at the first error.
pub struct FileReader<R> {
    pub beginning: Option<Beginning>,
    pub through: Seq,
    pub redacted: bool,
    source: BufReader<R>,
    name: String,
    line: u64,
    last: Head,
    /// How much has been read of a batch that has not ended.
    batch_bytes: usize,
}

impl FileReader<File> {
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        Self::new(File::open(path).map_err(Error::during(format!("read {name}")))?, name)
    }
}

impl<R: Read> FileReader<R> {
    /// `name` is what errors call the source.
    pub fn new(source: R, name: String) -> Result<Self, Error> {
        let mut reader = Self {
            beginning: None,
            through: 0,
            redacted: false,
            source: BufReader::new(source),
            name,
            line: 0,
            last: Head::EMPTY,
            batch_bytes: 0,
        };
        reader.read_header()?;
        Ok(reader)
    }

    fn read_header(&mut self) -> Result<(), Error> {
        #[derive(Deserialize)]
        struct Versioned {
            muster_log: u32,
        }
        let line = self.read_line()?.ok_or_else(|| self.bad("the file is empty"))?;
        let Versioned { muster_log } = serde_json::from_slice(&line)
            .map_err(|_| self.bad("it is not the header of an exported log"))?;
        if muster_log > FORMAT {
            return Err(
                self.newer(format!("its format is {muster_log}, and this one reads {FORMAT}"))
            );
        }
        let header: Header =
            serde_json::from_slice(&line).map_err(|error| self.bad_json(&error))?;
        if let Some(After { seq, at, hash, saved }) = header.after {
            let hash = unhex(&hash).filter(|_| saved.is_intact() && seq > 0);
            let hash = hash.ok_or_else(|| self.bad("the state that it begins with is garbled"))?;
            self.last = Head { seq, at, hash };
            self.beginning = Some(Beginning { end: self.last, saved });
        }
        // The margin leaves room for a log to go on from there.
        if !(self.last.seq..Seq::MAX / 2).contains(&header.through) {
            return Err(self.bad(format!("it cannot end at record {}", header.through)));
        }
        (self.through, self.redacted, self.batch_bytes) = (header.through, header.redacted, 0);
        Ok(())
    }

    fn read_link(&mut self) -> Result<Option<Link>, Error> {
        let (expected, through) = (self.last.seq + 1, self.through);
        let line = match (self.read_line()?, expected <= through) {
            (Some(line), true) => line,
            (None, false) => return Ok(None),
            (Some(_), false) => {
                return Err(self.bad(format!("record {through} should be the last")));
            }
            (None, true) => {
                return Err(
                    self.bad(format!("the file ends without records {expected} to {through}"))
                );
            }
        };
        let line: Line = serde_json::from_slice(&line).map_err(|error| self.bad_json(&error))?;
        let link = self.check(line)?;
        self.last = link.head();
        if link.record.ends_batch {
            self.batch_bytes = 0;
        }
        Ok(Some(link))
    }

    fn check(&self, line: Line) -> Result<Link, Error> {
        let Line { public, key, ends_batch, salt, erased, hash } = line;
        let PublicRecord { seq, at, origin, by, cause, workspace, session, kind, data } = public;
        if seq != self.last.seq + 1 {
            return Err(
                self.bad(format!("it has record {seq} where {} belongs", self.last.seq + 1))
            );
        }
        let tagged = serde_json::Value::Object([(kind.clone(), data)].into_iter().collect());
        let event = serde_json::from_value(tagged).map_err(|error| {
            let kind = one_line(&kind, FLAW_CHARS_MAX);
            match error.to_string().starts_with(&format!("unknown variant `{kind}`")) {
                true => self.newer(format!("this one does not know the type {kind}")),
                false => self.bad_json(&error),
            }
        })?;
        let seal = match (salt, erased) {
            (Some(salt), _) => unhex(&salt).map(Seal::Kept),
            (_, erased) => erased.and_then(|digest| unhex(&digest)).map(Seal::Erased),
        };
        let record =
            Record { seq, at, origin, by, cause, key, ends_batch, workspace, session, event };
        let link = Link::new(record, seal, &self.last.hash).map_err(|error| self.bad(error))?;
        Err(self.bad(if unhex(&hash) != Some(link.hash) {
            "it does not match its hash"
        } else if at < self.last.at {
            "its time is before that of the line above"
        } else if cause.is_some_and(|cause| cause >= seq) {
            "its cause does not come before it"
        } else if seq == self.through && !ends_batch {
            "it is the last, but does not end its batch"
        } else {
            return Ok(link);
        }))
    }

    /// Passes over blank lines.
    fn read_line(&mut self) -> Result<Option<Vec<u8>>, Error> {
        loop {
            let (mut line, room) = (Vec::new(), IMPORT_BATCH_BYTES_MAX - self.batch_bytes);
            self.line += 1;
            let read = (&mut self.source).take(room as u64 + 1).read_until(b'\n', &mut line);
            match read.map_err(|error| Error::during(format!("read {}", self.name))(error))? {
                0 => return Ok(None),
                length if length > room => {
                    let most = IMPORT_BATCH_BYTES_MAX >> 20;
                    return Err(self.bad(format!("it, or its batch, is larger than {most} MiB")));
                }
                length => self.batch_bytes += length,
            }
            if !line.trim_ascii().is_empty() {
                return Ok(Some(line));
            }
        }
    }

    fn bad(&self, flaw: impl ToString) -> Error {
        Error::BadLine { name: self.name.clone(), line: self.line, flaw: flaw.to_string() }
    }

    /// The parser counts lines from the start of this one, which would mislead.
    fn bad_json(&self, error: &serde_json::Error) -> Error {
        let text = error.to_string();
        match text.rsplit_once(" at line ").map_or(text.as_str(), |(flaw, _)| flaw) {
            _ if error.is_eof() => self.bad("it is cut short"),
            flaw => self.bad(one_line(flaw, FLAW_CHARS_MAX)),
        }
    }

    fn newer(&self, sign: String) -> Error {
        Error::NewerLine { name: self.name.clone(), line: self.line, sign }
    }
}

impl<R: Read> Iterator for FileReader<R> {
    type Item = Result<Link, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        self.read_link().transpose()
    }
}

fn unhex<const N: usize>(text: &str) -> Option<[u8; N]> {
    hex::decode(text).ok()?.try_into().ok()
}
