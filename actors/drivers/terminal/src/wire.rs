//! JSON lines over a socket that never blocks, and the one wait that all such sockets share.

use std::io::{self, ErrorKind, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::net::Shutdown;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Instant;

use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer,
    SendAncillaryMessage, SendFlags,
};
use serde::Serialize;

use crate::outbox::Outbox;

const READ_BYTES: usize = 16 << 10;
const ONE_DESCRIPTOR_BYTES: usize = rustix::cmsg_space!(ScmRights(1));

#[derive(Debug)]
pub struct Wire {
    stream: UnixStream,
    line_bytes_max: usize,
    partial: Vec<u8>,
    outbox: Outbox,
    /// The last descriptor that came with a line.
    descriptor: Option<OwnedFd>,
    is_closed: bool,
}

impl Wire {
    pub fn new(stream: UnixStream, line_bytes_max: usize) -> io::Result<Self> {
        stream.set_nonblocking(true)?;
        let (partial, outbox) = Default::default();
        Ok(Self { stream, line_bytes_max, partial, outbox, descriptor: None, is_closed: false })
    }

    /// The lines that have arrived. It stops early rather than keep its caller for long.
    pub fn receive(&mut self) -> Vec<Vec<u8>> {
        let (mut lines, mut buffer) = (Vec::new(), [0; READ_BYTES]);
        while !self.is_closed && lines.is_empty() {
            match self.read(&mut buffer) {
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
        self.outbox.push(&line_of(message));
    }

    /// Sends the connection's first message, and a descriptor with it.
    pub fn send_with(&mut self, message: &impl Serialize, fd: BorrowedFd) -> io::Result<()> {
        let (line, fds) = (line_of(message), [fd]);
        let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR_BYTES];
        let mut control = SendAncillaryBuffer::new(&mut space);
        control.push(SendAncillaryMessage::ScmRights(&fds));
        let pieces = [IoSlice::new(&line)];
        let count = rustix::net::sendmsg(&self.stream, &pieces, &mut control, SendFlags::empty())?;
        self.outbox.push(&line[count..]);
        Ok(())
    }

    pub fn take_descriptor(&mut self) -> Option<OwnedFd> {
        self.descriptor.take()
    }

    /// The peer sees the connection closed, and its own closing can still be waited for.
    pub fn hang_up(&mut self) {
        let _ = self.stream.shutdown(Shutdown::Write);
    }

    /// A failure does not close the wire: what the peer wrote before it left is still to be read.
    pub fn flush(&mut self) {
        self.outbox.flush(|bytes| self.stream.write(bytes));
    }

    pub fn unsent(&self) -> usize {
        self.outbox.unsent()
    }

    /// What to wait for, when ready to receive.
    pub fn interest(&self) -> PollFlags {
        self.outbox.interest()
    }

    pub fn close(&mut self) {
        self.is_closed = true;
    }

    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut space = [MaybeUninit::uninit(); ONE_DESCRIPTOR_BYTES];
        let mut control = RecvAncillaryBuffer::new(&mut space);
        let pieces = &mut [IoSliceMut::new(buffer)];
        let read = rustix::net::recvmsg(&self.stream, pieces, &mut control, RecvFlags::empty())?;
        for message in control.drain() {
            if let RecvAncillaryMessage::ScmRights(descriptors) = message {
                descriptors.for_each(|descriptor| self.descriptor = Some(descriptor));
            }
        }
        Ok(read.bytes)
    }
}

fn line_of(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages are plain data");
    line.push(b'\n');
    line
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
