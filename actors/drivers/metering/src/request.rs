//! Reads one HTTP/1 request from an agent.

use std::io::{self, BufRead, ErrorKind, Read};

use muster_events::limits::PROXY_HEAD_BYTES_MAX;
use ureq::http::Request;
use ureq::http::header::{CONTENT_LENGTH, TRANSFER_ENCODING};

const HEADERS_MAX: usize = 256;

pub fn read_head(reader: &mut impl BufRead) -> io::Result<Request<()>> {
    let (mut bytes, mut reader) = (Vec::new(), reader.take(PROXY_HEAD_BYTES_MAX));
    while !bytes.ends_with(b"\r\n\r\n") {
        if reader.read_until(b'\n', &mut bytes)? == 0 {
            return Err(ErrorKind::UnexpectedEof.into());
        }
    }
    let mut headers = [httparse::EMPTY_HEADER; HEADERS_MAX];
    let mut head = httparse::Request::new(&mut headers);
    head.parse(&bytes).map_err(io::Error::other)?;
    let line = Request::builder().method(head.method.unwrap_or_default());
    let line = line.uri(head.path.unwrap_or_default());
    let request = head.headers.iter().fold(line, |request, it| request.header(it.name, it.value));
    request.body(()).map_err(io::Error::other)
}

/// The body that follows `head`, if it has one.
pub fn body<'a>(
    head: &Request<()>,
    reader: &'a mut impl BufRead,
) -> io::Result<Option<Box<dyn Read + 'a>>> {
    let headers = head.headers();
    match (headers.get(TRANSFER_ENCODING), headers.get(CONTENT_LENGTH)) {
        (None, None) => Ok(None),
        (None, Some(length)) => {
            let length = length.to_str().ok().and_then(|length| length.parse().ok());
            let sized = Piece { reader, left: length.ok_or(ErrorKind::InvalidData)? };
            Ok(Some(Box::new(sized)))
        }
        (Some(coding), None) if coding.as_bytes().eq_ignore_ascii_case(b"chunked") => {
            Ok(Some(Box::new(Chunked { chunk: Piece { reader, left: 0 }, has_ended: false })))
        }
        _ => Err(ErrorKind::InvalidData.into()),
    }
}

/// A known number of bytes. Fewer are an error, so half a request never passes for a whole one.
struct Piece<R> {
    reader: R,
    left: u64,
}

impl<R: Read> Read for Piece<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.reader.by_ref().take(self.left).read(buffer)? {
            0 if self.left > 0 && !buffer.is_empty() => Err(ErrorKind::UnexpectedEof.into()),
            count => {
                self.left -= count as u64;
                Ok(count)
            }
        }
    }
}

struct Chunked<R> {
    chunk: Piece<R>,
    has_ended: bool,
}

impl<R: BufRead> Read for Chunked<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.chunk.left == 0 && !self.has_ended {
            let mut line = self.line()?;
            // The one that ends the chunk before.
            if line == b"\r\n" {
                line = self.line()?;
            }
            let Ok(httparse::Status::Complete((_, size))) = httparse::parse_chunk_size(&line)
            else {
                return Err(ErrorKind::InvalidData.into());
            };
            (self.chunk.left, self.has_ended) = (size, size == 0);
            while self.has_ended && self.line()?.len() > b"\r\n".len() {}
        }
        self.chunk.read(buffer)
    }
}

impl<R: BufRead> Chunked<R> {
    fn line(&mut self) -> io::Result<Vec<u8>> {
        let mut line = Vec::new();
        self.chunk.reader.by_ref().take(PROXY_HEAD_BYTES_MAX).read_until(b'\n', &mut line)?;
        Ok(line)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn body_of(rest: &str) -> Option<String> {
        let request = format!("POST /a HTTP/1.1\r\n{rest}");
        let mut reader = request.as_bytes();
        let head = read_head(&mut reader).ok()?;
        io::read_to_string(body(&head, &mut reader).ok()??).ok()
    }

    #[test]
    fn a_body_is_whole_or_an_error() {
        let chunked = "transfer-encoding: chunked\r\n\r\n2\r\nab\r\n3;x=y\r\ncde\r\n";
        assert_eq!(body_of("content-length: 2\r\n\r\nabc").unwrap(), "ab");
        assert_eq!(body_of(&format!("{chunked}0\r\nTrailer: 1\r\n\r\n")).unwrap(), "abcde");
        for broken in [
            chunked,
            "content-length: 4\r\n\r\nabc",
            "content-length: -1\r\n\r\n",
            &format!("content-length: 2\r\n{chunked}0\r\n\r\n"),
            &format!("content-length: 0\r\nlong: {}\r\n\r\n", "x".repeat(1 << 20)),
        ] {
            assert_eq!(body_of(broken), None);
        }
    }
}
