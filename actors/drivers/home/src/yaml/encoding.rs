//! A file's bytes as text, and back in the encoding that its editor chose.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use muster_events::Problem;
use muster_events::limits::CONFIG_BYTES_MAX;

use super::Remark;

pub(crate) struct Source {
    /// Without a byte-order mark, and with its line endings as they were.
    pub(crate) text: String,
    encoding: Encoding,
}

#[derive(Clone, Copy)]
enum Encoding {
    Utf8,
    MarkedUtf8,
    MarkedUtf16 { is_big_endian: bool },
}

impl Source {
    /// A missing file is an empty one.
    pub(crate) fn read(file: &Path) -> Result<Self, Problem> {
        let bytes = match read_bounded(file) {
            Err(error) if matches!(error.kind(), ErrorKind::NotFound) => Vec::new(),
            bytes => bytes.map_err(|error| {
                Problem::new(format!("Cannot read {}", file.display()))
                    .because(error)
                    .hint("Make it a YAML file that you can read, or remove it.")
            })?,
        };
        let (encoding, body) = unmark(&bytes);
        let (text, is_whole) = decode(body, encoding);
        match text.find('\0').or((!is_whole).then_some(text.len())) {
            None => Ok(Self { text, encoding }),
            Some(fault) => Err(Remark::new("this is not UTF-8 text")
                .hint("Save the file as UTF-8.")
                .on_line(text[..fault].split('\n').count())
                .problem(file)),
        }
    }

    /// `text` in this file's encoding.
    pub(crate) fn encode(&self, text: &str) -> Vec<u8> {
        let marked = format!("\u{FEFF}{text}");
        match self.encoding {
            Encoding::Utf8 => text.into(),
            Encoding::MarkedUtf8 => marked.into(),
            Encoding::MarkedUtf16 { is_big_endian } => {
                let bytes = if is_big_endian { u16::to_be_bytes } else { u16::to_le_bytes };
                marked.encode_utf16().flat_map(bytes).collect()
            }
        }
    }
}

/// A file's text, if it is UTF-8, or UTF-16 with a byte-order mark.
pub fn decode_text(bytes: &[u8]) -> Option<String> {
    let (encoding, body) = unmark(bytes);
    let (text, is_whole) = decode(body, encoding);
    is_whole.then_some(text)
}

fn unmark(bytes: &[u8]) -> (Encoding, &[u8]) {
    match bytes {
        [0xEF, 0xBB, 0xBF, body @ ..] => (Encoding::MarkedUtf8, body),
        [0xFE, 0xFF, body @ ..] => (Encoding::MarkedUtf16 { is_big_endian: true }, body),
        [0xFF, 0xFE, body @ ..] => (Encoding::MarkedUtf16 { is_big_endian: false }, body),
        body => (Encoding::Utf8, body),
    }
}

/// The text before the first fault, and whether there was none.
fn decode(bytes: &[u8], encoding: Encoding) -> (String, bool) {
    let Encoding::MarkedUtf16 { is_big_endian } = encoding else {
        let text = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        return (text.to_owned(), text.len() == bytes.len());
    };
    let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let units = bytes.as_chunks().0.iter().copied().map(unit);
    let text: String = char::decode_utf16(units).map_while(Result::ok).collect();
    let is_whole = text.encode_utf16().count() * 2 == bytes.len();
    (text, is_whole)
}

fn read_bounded(file: &Path) -> io::Result<Vec<u8>> {
    // A repository can link its snippets to a pipe or a device, where reading may never end.
    if !fs::metadata(file)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    let mut bytes = Vec::new();
    if File::open(file)?.take(CONFIG_BYTES_MAX + 1).read_to_end(&mut bytes)? as u64
        > CONFIG_BYTES_MAX
    {
        return Err(io::Error::other(format!("it is over {} MiB", CONFIG_BYTES_MAX >> 20)));
    }
    Ok(bytes)
}
