//! Takes turns with other gits: muster's own by a lock, and anyone's by trying again.

use std::fs::{self, File, TryLockError};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use muster_events::limits::GIT_WAIT;

use crate::files::parent;
use crate::{Error, Result};

/// git fails if it reads another worktree's entry while that is being written, or meets another
/// git's lock. Such a collision is over in a moment.
const ATTEMPTS_MAX: u32 = 8;
const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub(crate) fn retrying<T>(
    is_collision: impl Fn(&Error) -> bool,
    attempt: impl Fn() -> Result<T>,
) -> Result<T> {
    for number in 1..ATTEMPTS_MAX {
        match attempt() {
            Err(error) if is_collision(&error) => sleep(RETRY_PAUSE * number),
            outcome => return outcome,
        }
    }
    attempt()
}

/// Also waits for a git that an earlier daemon left running. `guarded` is what an error names.
pub(crate) fn with_lock<T>(
    lock: &Path,
    guarded: &Path,
    work: impl FnOnce(&File) -> Result<T>,
) -> Result<T> {
    let lock = acquire(lock, guarded)?;
    let outcome = work(&lock);
    // Closing is not enough: a child between fork and exec holds a copy of the descriptor.
    let _ = lock.unlock();
    outcome
}

fn acquire(lock: &Path, guarded: &Path) -> Result<File> {
    let mut options = File::options();
    options.read(true).append(true).create(true).mode(0o600);
    let file = fs::create_dir_all(parent(lock)).and_then(|()| options.open(lock));
    let file = file.map_err(Error::file("create", lock))?;
    let deadline = Instant::now() + GIT_WAIT;
    while Instant::now() < deadline {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => sleep(RETRY_PAUSE),
            Err(TryLockError::Error(error)) => return Err(Error::file("lock", lock)(error)),
        }
    }
    Err(Error::Busy(guarded.to_owned()))
}
