//! The user's own terminal, taken over for as long as a [`Host`] lives.
//!
//! Every mode is put back when it is dropped or the program panics. A signal to end becomes an
//! event for the caller's loop, which leaves and so drops it.

mod attach;
mod leader;
mod signals;

use std::io::{self, ErrorKind};
use std::os::fd::BorrowedFd;
use std::sync::{Mutex, Once, PoisonError};
use std::time::Instant;

use rustix::event::{PollFd, PollFlags};
use rustix::io::Errno;
use rustix::stdio::{stdin, stdout};
use rustix::termios::{OptionalActions, Termios, isatty, tcgetattr, tcgetwinsize, tcsetattr};

pub use attach::{Detached, attach};
pub use leader::{Leader, Led};
pub use signals::Signals;

use crate::input::{Input, Parser};
use crate::screen::{HostColors, MouseMode, Size};
pub use crate::wire::poll_until;
use crate::{Error, Result};

/// The alternate screen, bracketed paste, focus, kitty keys and modifyOtherKeys; then questions
/// about the colours and the keys.
const ENTER: &str = "\x1b[?1049h\x1b[H\x1b[2J\x1b[?2004h\x1b[?1004h\x1b[>4;2m\x1b[>5u\
    \x1b]10;?\x1b\\\x1b]11;?\x1b\\\x1b[?u";
const MOUSE_OFF: &str = "\x1b[?1003l\x1b[?1002l\x1b[?1000l\x1b[?1006l";
/// Also undoes what a painter may have left half done.
const LEAVE: &str = "\x1b[?2026l\x1b]8;;\x1b\\\x1b[0m\x1b[<u\x1b[>4m\x1b[?1004l\x1b[?2004l\
    \x1b[0 q\x1b[?25h\x1b[?1049l";
pub(crate) const READ_BYTES: usize = 16 << 10;

/// The settings to go back to, while the terminal is taken over.
static ORIGINAL: Mutex<Option<Termios>> = Mutex::new(None);

/// Poll [`Host::input_fd`] and [`Host::signal_fd`] for reading, until [`Host::deadline`].
#[derive(Debug)]
pub struct Host {
    parser: Parser,
    signals: &'static signals::Catcher,
    mouse: MouseMode,
}

impl Host {
    pub fn enter() -> Result<Self> {
        if !isatty(stdin()) || !isatty(stdout()) {
            return Err(Error::NotATerminal);
        }
        let original = tcgetattr(stdin()).map_err(host_error)?;
        let signals = signals::Catcher::start().map_err(Error::Host)?;
        let host = Self { parser: Parser::new(), signals, mouse: MouseMode::Off };
        static PANIC_HOOK: Once = Once::new();
        PANIC_HOOK.call_once(|| {
            let report = std::panic::take_hook();
            std::panic::set_hook(Box::new(move |panic| {
                restore();
                report(panic);
            }));
        });
        let mut raw = original.clone();
        raw.make_raw();
        ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(original);
        tcsetattr(stdin(), OptionalActions::Now, &raw).map_err(host_error)?;
        host.write(ENTER)?;
        Ok(host)
    }

    /// A terminal that does not know its size counts as 80 by 24.
    pub fn size(&self) -> Size {
        let known = tcgetwinsize(stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
        known.map_or(Size::new(80, 24), |size| Size::new(size.ws_col, size.ws_row))
    }

    /// Known once the terminal's answers have been read, if it gives any.
    pub fn colors(&self) -> HostColors {
        self.parser.colors()
    }

    pub fn set_mouse(&mut self, mode: MouseMode) -> Result<()> {
        if std::mem::replace(&mut self.mouse, mode) == mode {
            return Ok(());
        }
        self.write(mouse_sequence(mode))
    }

    /// Unbuffered, so that a frame goes out in one piece. Nothing goes out once a panic on another
    /// thread has given the terminal back.
    pub fn write(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        let original = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner);
        original.as_ref().map_or(Ok(()), |_| write_all(bytes.as_ref()).map_err(Error::Host))
    }

    pub fn input_fd(&self) -> BorrowedFd<'static> {
        stdin()
    }

    pub fn signal_fd(&self) -> BorrowedFd<'static> {
        self.signals.fd()
    }

    /// Call it when [`Self::input_fd`] is ready. It fails once the terminal has closed.
    pub fn read(&mut self, now: Instant) -> Result<Vec<Input>> {
        let mut buffer = [0; READ_BYTES];
        match rustix::io::read(stdin(), &mut buffer) {
            Ok(0) => Err(Error::Host(ErrorKind::UnexpectedEof.into())),
            Ok(count) => Ok(self.parser.feed(&buffer[..count], now)),
            Err(Errno::INTR | Errno::AGAIN) => Ok(Vec::new()),
            Err(error) => Err(host_error(error)),
        }
    }

    /// When to call [`Self::expire`], if no input has come by then.
    pub fn deadline(&self) -> Option<Instant> {
        self.parser.deadline()
    }

    /// A key that could have been the start of a sequence, such as Esc, once its time is up.
    pub fn expire(&mut self, now: Instant) -> Vec<Input> {
        self.parser.expire(now)
    }

    /// Call it when [`Self::signal_fd`] is ready.
    pub fn signals(&mut self) -> Signals {
        self.signals.take()
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        restore();
        self.signals.stop();
    }
}

pub(crate) fn mouse_sequence(mode: MouseMode) -> String {
    let on = match mode {
        MouseMode::Off => "",
        MouseMode::Clicks => "\x1b[?1006h\x1b[?1000h",
        MouseMode::Drags => "\x1b[?1006h\x1b[?1002h",
        MouseMode::Motion => "\x1b[?1006h\x1b[?1003h",
    };
    [MOUSE_OFF, on].concat()
}

fn restore() {
    if let Some(original) = ORIGINAL.lock().unwrap_or_else(PoisonError::into_inner).take() {
        let _ = write_all([MOUSE_OFF, LEAVE].concat().as_bytes());
        // Mouse reports that are still unread would otherwise reach the shell as text.
        let _ = rustix::termios::tcflush(stdin(), rustix::termios::QueueSelector::IFlush);
        let _ = tcsetattr(stdin(), OptionalActions::Now, &original);
    }
}

fn write_all(mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(stdout(), bytes) {
            Ok(count) => bytes = &bytes[count..],
            Err(Errno::INTR) => {}
            // Another program may have left the terminal non-blocking.
            Err(Errno::AGAIN) => poll_until(&mut [PollFd::new(&stdout(), PollFlags::OUT)], None)?,
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn host_error(error: Errno) -> Error {
    Error::Host(error.into())
}
