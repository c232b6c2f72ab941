//! The agent's terminal: raw while it runs, and as it was afterwards.

use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::stdio::stdin;
use rustix::termios::{self, OptionalActions, Termios};

use super::input::{self, Input};

/// An escape byte with nothing after it for this long is the Esc key.
const ESCAPE_PAUSE: Duration = Duration::from_millis(50);

pub struct Terminal {
    original: Termios,
    resizes: UnixStream,
    pending: Vec<u8>,
}

impl Terminal {
    /// Whatever was typed before this is lost.
    pub fn open() -> io::Result<Self> {
        let original = termios::tcgetattr(stdin())?;
        let mut raw = original.clone();
        raw.make_raw();
        termios::tcsetattr(stdin(), OptionalActions::Flush, &raw)?;
        let (resizes, notifier) = UnixStream::pair()?;
        signal_hook::low_level::pipe::register(signal_hook::consts::SIGWINCH, notifier)?;
        Ok(Self { original, resizes, pending: Vec::new() })
    }

    /// Columns and rows.
    pub fn size(&self) -> (usize, usize) {
        match termios::tcgetwinsize(stdin()) {
            Ok(size) if size.ws_col > 0 && size.ws_row > 0 => {
                (size.ws_col.into(), size.ws_row.into())
            }
            _ => (80, 24),
        }
    }

    pub fn write(&self, text: &str) -> io::Result<()> {
        let mut stdout = io::stdout().lock();
        stdout.write_all(text.as_bytes())?;
        stdout.flush()
    }

    /// Waits for input, a resize or the timeout.
    pub fn read(&mut self, timeout: Option<Duration>) -> io::Result<Vec<Input>> {
        let lone_escape = self.pending == [0x1b];
        let timeout = if lone_escape { Some(ESCAPE_PAUSE) } else { timeout };
        let timeout = timeout.and_then(|timeout| Timespec::try_from(timeout).ok());
        let mut sources = [
            PollFd::from_borrowed_fd(stdin(), PollFlags::IN),
            PollFd::new(&self.resizes, PollFlags::IN),
        ];
        match poll(&mut sources, timeout.as_ref()) {
            Err(Errno::INTR) => return Ok(Vec::new()),
            other => other?,
        };
        let [typed, resized] = sources.map(|source| !source.revents().is_empty());
        let mut buffer = [0; 16 << 10];
        if resized {
            self.resizes.read_exact(&mut buffer[..1])?;
        }
        if typed {
            match rustix::io::read(stdin(), &mut buffer)? {
                0 => return Err(io::Error::other("the terminal has closed")),
                length => self.pending.extend(&buffer[..length]),
            }
        } else if lone_escape {
            self.pending.clear();
            return Ok(vec![Input::Key('\x1b')]);
        }
        Ok(input::drain(&mut self.pending))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        // This fails only where the terminal has gone, and then there is nothing to restore.
        let _ = termios::tcsetattr(stdin(), OptionalActions::Now, &self.original);
    }
}
