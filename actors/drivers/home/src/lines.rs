//! The framing of muster's sockets: one JSON value a line, of at most `FRAME_BYTES_MAX` bytes.

use std::io::{self, BufRead, ErrorKind, Read, Write};

use muster_events::limits::FRAME_BYTES_MAX;
use serde::Serialize;

/// Writes `value` and its line feed together. A value that is too long is `InvalidInput`, and
/// nothing is written.
pub fn write(writer: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(value)?;
    if line.len() > FRAME_BYTES_MAX {
        return Err(too_long(ErrorKind::InvalidInput));
    }
    line.push(b'\n');
    writer.write_all(&line)?;
    writer.flush()
}

/// The next line without its line feed, or `None` at the end. A line that is too long is
/// `InvalidData`, and one that the end cuts short is `UnexpectedEof`. After any error, a timeout
/// included, the reader may stand in the middle of a line.
pub fn read(reader: &mut impl BufRead) -> io::Result<Option<Vec<u8>>> {
    let mut line = Vec::new();
    let length = reader.take(FRAME_BYTES_MAX as u64 + 1).read_until(b'\n', &mut line)?;
    match line.pop() {
        None => Ok(None),
        Some(b'\n') => Ok(Some(line)),
        Some(_) if length > FRAME_BYTES_MAX => Err(too_long(ErrorKind::InvalidData)),
        Some(_) => Err(io::Error::new(
            ErrorKind::UnexpectedEof,
            "the connection closed in the middle of a message",
        )),
    }
}

fn too_long(kind: ErrorKind) -> io::Error {
    io::Error::new(kind, format!("the message is longer than {} MiB", FRAME_BYTES_MAX >> 20))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn whatever_can_be_written_can_be_read() {
        let longest = "x".repeat(FRAME_BYTES_MAX - 2);
        let mut wire = Vec::new();
        write(&mut wire, &"a\nb").unwrap();
        assert_eq!(write(&mut wire, &[&longest]).unwrap_err().kind(), ErrorKind::InvalidInput);
        write(&mut wire, &longest).unwrap();

        let mut wire = wire.as_slice();
        assert_eq!(read(&mut wire).unwrap().unwrap(), br#""a\nb""#);
        assert_eq!(read(&mut wire).unwrap().unwrap().len(), FRAME_BYTES_MAX);
        assert_eq!(read(&mut wire).unwrap(), None);
    }

    #[test]
    fn an_endless_or_cut_line_is_an_error() {
        let mut endless = io::BufReader::new(io::repeat(b'x'));
        assert_eq!(read(&mut endless).unwrap_err().kind(), ErrorKind::InvalidData);
        assert_eq!(read(&mut &b"{}"[..]).unwrap_err().kind(), ErrorKind::UnexpectedEof);
    }
}
