//! Reads a file of JSON records, a line each, on from where the last reading stopped.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::os::unix::fs::FileExt;
use std::path::Path;

use muster_events::limits::TRANSCRIPT_LINE_BYTES_MAX;
use serde::{Deserialize, Serialize};

use crate::json::{Json, Parser};

const BUFFER_BYTES: usize = 128 << 10;
/// So much is compared at a file's start and before the bookmark, to notice that it was rewritten.
const SEAL_BYTES: u64 = 128;

/// How far a file has been read. It never rests inside a record.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bookmark {
    offset: u64,
    seal: u32,
}

impl Bookmark {
    /// Whether the file still begins with what was read.
    pub fn fits(self, file: &File) -> bool {
        seal(file, self.offset).is_ok_and(|seal| seal == self.seal)
    }
}

fn seal(file: &File, offset: u64) -> io::Result<u32> {
    let length = offset.min(SEAL_BYTES);
    let mut ends = vec![0; 2 * length as usize];
    let (head, tail) = ends.split_at_mut(length as usize);
    file.read_exact_at(head, 0)?;
    file.read_exact_at(tail, offset - length)?;
    Ok(crc32fast::hash(&ends))
}

pub fn is_packed(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "zst")
}

/// Visits the records after the bookmark, with `None` for a line that is none. Returns how many
/// bytes it read.
pub fn read_on(
    mut file: &File,
    bookmark: &mut Bookmark,
    visit: impl FnMut(Option<Json>),
) -> io::Result<u64> {
    let start = file.seek(SeekFrom::Start(bookmark.offset))?;
    let offset = start + records(file, visit)?;
    *bookmark = Bookmark { offset, seal: seal(file, offset)? };
    Ok(file.stream_position()? - start)
}

/// As [`read_on`] for a whole file in zstd, whose damaged end counts as one line.
pub fn read_packed(file: &File, mut visit: impl FnMut(Option<Json>)) -> io::Result<u64> {
    let mut packed = BufReader::new(file);
    while !packed.fill_buf()?.is_empty() {
        let frame = ruzstd::decoding::StreamingDecoder::new(&mut packed);
        if !frame.is_ok_and(|frame| records(frame, &mut visit).is_ok()) {
            visit(None);
            break;
        }
    }
    Ok(file.metadata()?.len())
}

/// Every record of a small file that lies beside a transcript. A missing file has none.
pub fn read_all(path: &Path, mut visit: impl FnMut(Json)) {
    if path.is_file() {
        let _ =
            File::open(path).map(|file| records(file, |it| it.into_iter().for_each(&mut visit)));
    }
}

/// Visits a file that is one JSON document, with `None` if it is not.
pub fn read_document<T>(path: &Path, visit: impl FnOnce(Option<Json>) -> T) -> T {
    let is_fit =
        |file: std::fs::Metadata| file.is_file() && file.len() <= TRANSCRIPT_LINE_BYTES_MAX as u64;
    let bytes = path.metadata().is_ok_and(is_fit).then(|| std::fs::read(path).ok()).flatten();
    visit(Parser::default().parse(&bytes.unwrap_or_default()).filter(|it| it.is_object()))
}

/// Returns the length of what is done with, which leaves out a half-written last line.
fn records(source: impl Read, mut visit: impl FnMut(Option<Json>)) -> io::Result<u64> {
    let mut source = BufReader::with_capacity(BUFFER_BYTES, source);
    let mut parser = Parser::default();
    // The start of a line that the buffer did not hold whole, and its true length.
    let (mut begun, mut length, mut done) = (Vec::new(), 0, 0);
    loop {
        let buffer = source.fill_buf()?;
        if buffer.is_empty() {
            let rest = objects(&mut parser, &begun, &mut visit).len();
            return Ok(done + (begun.len() - rest) as u64);
        }
        let end = memchr::memchr(b'\n', buffer);
        let piece = &buffer[..end.map_or(buffer.len(), |end| end + 1)];
        let taken = piece.len();
        length += taken;
        let is_too_long = length > TRANSCRIPT_LINE_BYTES_MAX;
        if is_too_long {
            begun = Vec::new();
        } else if end.is_none() || !begun.is_empty() {
            begun.extend_from_slice(piece);
        }
        if end.is_some() {
            let line = if begun.is_empty() { piece } else { &begun };
            if is_too_long || !objects(&mut parser, line, &mut visit).is_empty() {
                visit(None);
            }
            done += std::mem::take(&mut length) as u64;
            begun.clear();
        }
        source.consume(taken);
    }
}

/// Visits the objects that a line starts with, and returns the rest. A crash can leave zeros
/// before a record, or no line feed between two.
fn objects<'a>(
    parser: &mut Parser,
    mut line: &'a [u8],
    visit: &mut impl FnMut(Option<Json>),
) -> &'a [u8] {
    loop {
        let blank = line.iter().take_while(|it| **it == 0 || it.is_ascii_whitespace()).count();
        line = &line[blank..];
        let Some(record) = parser.parse(line).filter(|it| it.is_object()) else { return line };
        visit(Some(record));
        line = &line[record.span().end..];
    }
}
