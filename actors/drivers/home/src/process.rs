//! Starts a process that owes nothing to the one that started it.

use std::io;
use std::mem::MaybeUninit;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::{Resource, getrlimit, setsid};

/// Linux's highest. Setting a signal that the system lacks fails harmlessly.
const SIGNAL_MAX: i32 = 64;
/// Where descriptors must be tried one by one, higher ones are not: the limit can be a billion.
const DESCRIPTOR_MAX: u64 = 65_536;

/// Makes `command` start in a session of its own, with no controlling terminal, no signal ignored
/// or blocked, and no descriptor but its standard three, which the caller chooses.
pub fn detach(command: &mut Command) -> &mut Command {
    let descriptors = getrlimit(Resource::Nofile).current.unwrap_or(u64::MAX).min(DESCRIPTOR_MAX);
    let in_child = move || -> io::Result<()> {
        setsid()?;
        reset_signals();
        close_on_exec(descriptors as i32);
        Ok(())
    };
    // SAFETY: The closure only makes async-signal-safe calls, and neither allocates nor locks.
    unsafe { command.pre_exec(in_child) }
}

fn reset_signals() {
    let mut none = MaybeUninit::uninit();
    // SAFETY: `sigemptyset` initialises the set before it is read, and no handler is installed.
    unsafe {
        for signal in 1..=SIGNAL_MAX {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigemptyset(none.as_mut_ptr());
        libc::sigprocmask(libc::SIG_SETMASK, none.as_ptr(), std::ptr::null_mut());
    }
}

/// Marks instead of closing, because `spawn` learns of a failed exec through one of these.
fn close_on_exec(descriptors: i32) {
    #[cfg(target_os = "linux")]
    // SAFETY: The call takes no pointer and only sets a flag. Kernels before 5.11 refuse it.
    if unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, libc::CLOSE_RANGE_CLOEXEC) } == 0
    {
        return;
    }
    for descriptor in 3..descriptors {
        // SAFETY: The call only sets a flag, and fails harmlessly where nothing is open.
        unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
    }
}

#[cfg(test)]
mod tests {
    use std::os::fd::AsRawFd;
    use std::os::unix::process::ExitStatusExt;
    use std::process::Stdio;

    use rustix::process::{Pid, getsid};

    use super::*;

    fn shell(script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).env_clear();
        command
    }

    #[test]
    fn the_child_leads_a_session() {
        let mut child = detach(shell("read line").stdin(Stdio::piped())).spawn().unwrap();
        let pid = Pid::from_child(&child);
        assert_eq!(getsid(Some(pid)).unwrap(), pid);
        child.wait().unwrap();
    }

    #[test]
    fn the_child_inherits_no_descriptor() {
        let leaky = rustix::io::dup(tempfile::tempfile().unwrap()).unwrap();
        let script = format!("test -f /dev/fd/{}", leaky.as_raw_fd());
        assert!(shell(&script).status().unwrap().success());
        assert!(!detach(&mut shell(&script)).status().unwrap().success());
    }

    #[test]
    fn the_child_ignores_no_signal() {
        let mut command = shell("kill -HUP $$");
        let ignore = || {
            // SAFETY: No handler is installed.
            unsafe { libc::signal(libc::SIGHUP, libc::SIG_IGN) };
            Ok(())
        };
        // SAFETY: `signal` is async-signal-safe.
        unsafe { command.pre_exec(ignore) };
        assert!(command.status().unwrap().success());
        assert_eq!(detach(&mut command).status().unwrap().signal(), Some(libc::SIGHUP));
    }

    #[test]
    fn a_missing_program_is_still_reported() {
        let error = detach(&mut Command::new("/nonexistent")).status().unwrap_err();
        assert_eq!(error.kind(), io::ErrorKind::NotFound);
    }
}
