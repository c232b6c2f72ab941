//! Starts a holder. One folder never runs a child twice, so a launch is safe to repeat after a
//! crash at any point.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use muster_home::{detach, files, lines};

use super::is_alive;
use crate::folder::{self, Start, was_launched};
use crate::protocol::Spec;
use crate::{Error, Result};

const START_WAIT: Duration = Duration::from_secs(30);
/// How often to look at a holder that an earlier launch started.
const START_INTERVAL: Duration = Duration::from_millis(10);
const COMPLAINT_BYTES_MAX: u64 = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Launched {
    pub pid: u32,
    pub holder_pid: u32,
}

/// Runs `binary holder DIR`, or adopts the holder that is there. Where there has been one and it
/// is gone, the error [is lost](Error::is_lost).
pub fn launch(binary: &Path, dir: &Path, spec: &Spec) -> Result<Launched> {
    let mut command = Command::new(binary);
    command.arg("holder").arg(dir).env_clear();
    launch_with(command, dir, spec)
}

pub(crate) fn launch_with(command: Command, dir: &Path, spec: &Spec) -> Result<Launched> {
    if !was_launched(dir) {
        start_holder(command, dir, spec)
            .map_err(|source| Error::Launch { dir: dir.to_owned(), source })?;
    }
    let deadline = Instant::now() + START_WAIT;
    loop {
        // The socket is bound before the marker is written, so the marker is looked at first.
        let is_lost = was_launched(dir) && !is_alive(dir);
        match folder::load(&dir.join(folder::START)) {
            Some(Start::Failed { reason }) => {
                let program = spec.argv.first().cloned().unwrap_or_default();
                return Err(Error::Program { program, reason });
            }
            _ if is_lost => return Err(Error::Lost),
            Some(Start::Running { child, holder_pid }) if is_alive(dir) => {
                return Ok(Launched { pid: child.pid, holder_pid });
            }
            _ if Instant::now() >= deadline => return Err(Error::Stuck),
            _ => thread::sleep(START_INTERVAL),
        }
    }
}

/// Returns once the holder has let go of its standard error, where it says why it cannot start.
fn start_holder(mut command: Command, dir: &Path, spec: &Spec) -> io::Result<()> {
    files::create_private_dir(dir)?;
    let (mut ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(START_WAIT))?;
    ours.set_write_timeout(Some(START_WAIT))?;
    let theirs = OwnedFd::from(theirs);
    command.current_dir("/").stdin(theirs.try_clone()?).stdout(Stdio::null()).stderr(theirs);
    // SAFETY: The closure only makes async-signal-safe calls, and neither allocates nor locks.
    unsafe { command.pre_exec(fork_again) };
    let mut go_between = detach(&mut command).spawn().map_err(|error| {
        let binary = command.get_program().display();
        io::Error::new(error.kind(), format!("cannot run {binary}: {error}"))
    })?;
    drop(command);
    go_between.wait()?;

    lines::write(&mut ours, spec)?;
    let mut complaint = String::new();
    ours.take(COMPLAINT_BYTES_MAX).read_to_string(&mut complaint)?;
    match complaint.trim() {
        "" => Ok(()),
        complaint => Err(io::Error::other(complaint)),
    }
}

/// Leaves the holder an orphan, so that the launcher never has to wait for it.
fn fork_again() -> io::Result<()> {
    // SAFETY: This runs between fork and exec, where there is one thread, and the parent only exits.
    unsafe {
        match libc::fork() {
            -1 => Err(io::Error::last_os_error()),
            0 => Ok(()),
            _ => libc::_exit(0),
        }
    }
}
