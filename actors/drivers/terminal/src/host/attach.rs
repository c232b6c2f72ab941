//! One session's terminal, full screen. Only its holder is involved, so it works without a daemon.
//!
//! The holder is lent the user's terminal, and reads and draws there itself: passing each key and
//! its echo through this process would take half as long again. What is left here is to take the
//! terminal over, tell of its size, and put it back.

use std::ffi::CStr;
use std::os::fd::{AsFd, OwnedFd};
use std::path::Path;
use std::time::{Duration, Instant};

use muster_events::limits::FRAME_BYTES_MAX;
use rustix::event::{PollFd, PollFlags};
use rustix::fs::{Mode, OFlags};

use super::{Host, host_error, poll_until};
use crate::protocol::{Exited, Request, Shown};
use crate::wire::Wire;
use crate::{Error, Result, connect, final_exit, screen_now};

/// How long the holder may take to let go of the terminal.
const RETURN_WAIT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detached {
    /// By `]]q` or a signal. The session runs on.
    Left,
    Exited(Exited),
    /// The holder ended without saying how the program did.
    Gone,
}

pub fn attach(dir: &Path) -> Result<Detached> {
    // Only the holder will read keys, so it must be seen to answer while Ctrl-C still works.
    screen_now(dir)?;
    let ended = || final_exit(dir).map_or(Detached::Gone, Detached::Exited);
    let stream = match connect(dir).map_err(Error::of_connection) {
        Err(Error::Lost) => return Ok(ended()),
        stream => stream?,
    };
    let mut host = Host::enter()?;
    let mut wire = Wire::new(stream, FRAME_BYTES_MAX).map_err(Error::Connection)?;
    let terminal = open_again(&host)?;
    wire.send_with(&Request::Lend(host.size()), terminal.as_fd()).map_err(Error::Connection)?;
    loop {
        let mut descriptors = [
            PollFd::from_borrowed_fd(host.signal_fd(), PollFlags::IN),
            PollFd::new(&wire, wire.interest()),
        ];
        poll_until(&mut descriptors, None).map_err(Error::Host)?;
        let signals = host.signals();
        if signals.ending.is_some() {
            take_back(wire);
            return Ok(Detached::Left);
        }
        if signals.resized {
            wire.send(&Request::View(host.size()));
        }
        wire.flush();
        for line in wire.receive() {
            match serde_json::from_slice(&line) {
                Ok(Shown::Left) => return Ok(Detached::Left),
                Ok(Shown::Exited(exited)) => return Ok(Detached::Exited(exited)),
                // From a newer holder.
                _ => {}
            }
        }
        if wire.is_closed() {
            return Ok(ended());
        }
    }
}

/// The holder must never block on it, and the shell's own descriptor must not stop blocking. After
/// `su`, a terminal opens only as `/dev/tty`.
fn open_again(host: &Host) -> Result<OwnedFd> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let open = |path: &CStr| rustix::fs::open(path, flags, Mode::empty());
    let by_name = rustix::termios::ttyname(host.input_fd(), Vec::new()).and_then(|it| open(&it));
    by_name.or_else(|_| open(c"/dev/tty")).map_err(host_error)
}

/// Waits until the holder has let go, so that no frame lands on the restored screen.
fn take_back(mut wire: Wire) {
    wire.hang_up();
    let deadline = Instant::now() + RETURN_WAIT;
    while !wire.is_closed() && Instant::now() < deadline {
        let _ = poll_until(&mut [PollFd::new(&wire, PollFlags::IN)], Some(deadline));
        wire.receive();
    }
}
