//! Ends what a holder cannot: itself when it is stuck, and the processes that it left behind.

use std::path::Path;
use std::time::Instant;

use rustix::process::Signal;

use super::tell;
use crate::Error;
use crate::folder::{self, Start};
use crate::protocol::Request;
use crate::tree::{Ending, SWEEP_INTERVAL, signal_holder};

/// Ends what still runs of the child's tree after its holder has gone, and waits for that.
pub fn end_leftovers(dir: &Path) {
    end(dir, |ending| ending);
}

/// Like [`end_leftovers`], but also ends what has detached itself, as a stop does.
pub fn stop_leftovers(dir: &Path) {
    end(dir, Ending::with_detached);
}

fn end(dir: &Path, widen: fn(Ending) -> Ending) {
    let Some(Start::Running { child, .. }) = folder::load(&dir.join(folder::START)) else { return };
    let mut ending = widen(Ending::new(child, None, Instant::now()));
    while ending.sweep(dir, Instant::now()) {
        std::thread::sleep(SWEEP_INTERVAL);
    }
}

/// Lets a holder that someone has suspended run again.
pub fn wake(dir: &Path) {
    signal(dir, Signal::CONT);
}

/// Tells a holder to stop its child, and kills it if it does not answer.
pub fn stop_or_kill(dir: &Path) {
    if let Err(Error::Stuck) = tell(dir, &Request::Stop) {
        signal(dir, Signal::KILL);
    }
}

fn signal(dir: &Path, signal: Signal) {
    if let Some(Start::Running { holder_pid, .. }) = folder::load(&dir.join(folder::START)) {
        signal_holder(holder_pid, dir, signal);
    }
}
