//! One JSON value a line, over a socket, without blocking the actors' thread.

use std::io;

use muster_events::limits::FRAME_BYTES_MAX;
use serde::Serialize;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;

pub struct Wire {
    stream: BufReader<UnixStream>,
    /// The start of a line whose read was cancelled.
    line: Vec<u8>,
}

impl Wire {
    pub fn new(stream: std::os::unix::net::UnixStream) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        Ok(UnixStream::from_std(stream)?.into())
    }

    /// `None` at the end. A line over the limit is `InvalidData`. Safe to cancel.
    pub async fn read(&mut self) -> io::Result<Option<Vec<u8>>> {
        let room = FRAME_BYTES_MAX.saturating_sub(self.line.len());
        (&mut self.stream).take(room as u64).read_until(b'\n', &mut self.line).await?;
        if self.line.len() >= FRAME_BYTES_MAX && !self.line.ends_with(b"\n") {
            return Err(io::ErrorKind::InvalidData.into());
        }
        Ok(Some(std::mem::take(&mut self.line)).filter(|line| !line.is_empty()))
    }

    pub async fn write(&mut self, value: &impl Serialize) -> io::Result<()> {
        let mut line = serde_json::to_vec(value)?;
        line.push(b'\n');
        self.stream.write_all(&line).await
    }
}

impl From<UnixStream> for Wire {
    fn from(stream: UnixStream) -> Self {
        Self { stream: BufReader::new(stream), line: Vec::new() }
    }
}
