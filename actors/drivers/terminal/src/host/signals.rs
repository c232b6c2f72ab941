//! Turns signals into something to poll. Outside a takeover they act as they always do.

use std::io::{self, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGWINCH};
use signal_hook::flag;
use signal_hook::low_level::pipe;

/// What has arrived since the last look.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signals {
    pub resized: bool,
    /// The number of a signal that asks the program to end.
    pub ending: Option<i32>,
}

/// There is one for the life of the process, because a handler cannot be taken away again.
#[derive(Debug)]
pub(super) struct Catcher {
    wake: UnixStream,
    resized: Arc<AtomicBool>,
    ending: Arc<AtomicUsize>,
    is_stopped: Arc<AtomicBool>,
}

impl Catcher {
    pub fn start() -> io::Result<&'static Self> {
        static CATCHER: OnceLock<Catcher> = OnceLock::new();
        let catcher = match CATCHER.get() {
            Some(catcher) => catcher,
            None => Self::register().map(|catcher| CATCHER.get_or_init(|| catcher))?,
        };
        catcher.is_stopped.store(false, Ordering::SeqCst);
        Ok(catcher)
    }

    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::SeqCst);
    }

    pub fn fd(&self) -> BorrowedFd<'_> {
        self.wake.as_fd()
    }

    pub fn take(&self) -> Signals {
        while let Ok(1..) = (&self.wake).read(&mut [0; 64]) {}
        let ending = i32::try_from(self.ending.swap(0, Ordering::SeqCst)).ok();
        let resized = self.resized.swap(false, Ordering::SeqCst);
        Signals { resized, ending: ending.filter(|signal| *signal != 0) }
    }

    fn register() -> io::Result<Self> {
        let (wake, waker) = UnixStream::pair()?;
        wake.set_nonblocking(true)?;
        let (resized, ending, is_stopped) = Default::default();
        let catcher = Self { wake, resized, ending, is_stopped };
        flag::register(SIGWINCH, catcher.resized.clone())?;
        for signal in [SIGTERM, SIGHUP, SIGINT, SIGQUIT] {
            flag::register_conditional_default(signal, catcher.is_stopped.clone())?;
            flag::register_usize(signal, catcher.ending.clone(), signal as usize)?;
            pipe::register(signal, waker.try_clone()?)?;
        }
        pipe::register(SIGWINCH, waker)?;
        Ok(catcher)
    }
}
