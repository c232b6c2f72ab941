//! Bytes on their way to a descriptor that never blocks. Whoever fills one also bounds it.

use std::collections::VecDeque;
use std::io::{self, ErrorKind};

use rustix::event::PollFlags;

/// A buffer that has grown beyond this gives its memory back once it is empty.
pub const IDLE_BUFFER_BYTES_MAX: usize = 32 << 10;

#[derive(Debug, Default)]
pub struct Outbox(VecDeque<u8>);

impl Outbox {
    pub fn push(&mut self, bytes: &[u8]) {
        self.0.extend(bytes);
    }

    /// Hands `write` as much as it takes. A failure drops the rest, and is left for the next read
    /// of the descriptor to find.
    pub fn flush(&mut self, mut write: impl FnMut(&[u8]) -> io::Result<usize>) {
        while !self.0.is_empty() {
            match write(self.0.as_slices().0) {
                Ok(0) => return,
                Ok(count) => drop(self.0.drain(..count)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(_) => self.0.clear(),
            }
        }
        self.0.shrink_to(IDLE_BUFFER_BYTES_MAX);
    }

    pub fn unsent(&self) -> usize {
        self.0.len()
    }

    /// What to poll its descriptor for: always reading, and writing while anything is unsent.
    pub fn interest(&self) -> PollFlags {
        if self.0.is_empty() { PollFlags::IN } else { PollFlags::IN | PollFlags::OUT }
    }
}
