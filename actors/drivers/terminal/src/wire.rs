//! JSON lines over a socket that never blocks, and the one wait that all such sockets share.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use serde::Serialize;

const READ_BYTES: usize = 16 << 10;
/// A buffer that has grown beyond this gives its memory back once it is empty.
pub const IDLE_BUFFER_BYTES_MAX: usize = 32 << 10;

#[derive(Debug)]
pub struct Wire {
    stream: UnixStream,
    line_bytes_max: usize,
    partial: Vec<u8>,
    unsent: VecDeque<u8>,
    is_closed: bool,
}

impl Wire {
    pub fn new(stream: UnixStream, line_bytes_max: usize) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let (partial, unsent) = Default::default();
        Ok(Self { stream, line_bytes_max, partial, unsent, is_closed: false })
    }

    /// The lines that have arrived. It stops early rather than keep its caller for long.
    pub fn receive(&mut self) -> Vec<Vec<u8>> {
        let (mut lines, mut buffer) = (Vec::new(), [0; READ_BYTES]);
        while !self.is_closed && lines.is_empty() {
            match self.stream.read(&mut buffer) {
                Ok(count @ 1..) => {
                    for piece in buffer[..count].split_inclusive(|byte| *byte == b'\n') {
                        self.partial.extend_from_slice(piece);
                        let is_whole = self.partial.pop_if(|byte| *byte == b'\n').is_some();
                        if self.partial.len() > self.line_bytes_max {
                            self.close();
                            break;
                        } else if is_whole {
                            lines.push(std::mem::take(&mut self.partial));
                        }
                    }
                }
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => break,
                Ok(0) | Err(_) => self.close(),
            }
        }
        lines
    }

    /// Queues a message. The caller bounds the queue, by looking at [`Self::unsent`].
    pub fn send(&mut self, message: &impl Serialize) {
        let mut line = serde_json::to_vec(message).expect("messages are plain data");
        line.push(b'\n');
        self.unsent.extend(line);
    }

    /// A failure does not close the wire: what the peer wrote before it left is still to be read.
    pub fn flush(&mut self) {
        while !self.unsent.is_empty() {
            match self.stream.write(self.unsent.as_slices().0) {
                Ok(count) => drop(self.unsent.drain(..count)),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(_) => self.unsent.clear(),
            }
        }
        self.unsent.shrink_to(IDLE_BUFFER_BYTES_MAX);
    }

    pub fn unsent(&self) -> usize {
        self.unsent.len()
    }

    /// What to wait for, when ready to receive.
    pub fn interest(&self) -> PollFlags {
        if self.unsent.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT }
    }

    pub fn close(&mut self) {
        self.is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }
}

impl AsFd for Wire {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.stream.as_fd()
    }
}

/// Waits until a descriptor is ready, a signal arrives or the deadline passes.
pub fn poll_until(descriptors: &mut [PollFd<'_>], deadline: Option<Instant>) -> io::Result<()> {
    let wait = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
    let timeout = wait.and_then(|wait| Timespec::try_from(wait).ok());
    match rustix::event::poll(descriptors, timeout.as_ref()) {
        Ok(_) | Err(rustix::io::Errno::INTR) => Ok(()),
        Err(error) => Err(error.into()),
    }
}
