//! Processes that muster started, seen from outside.

pub use rustix::process::Signal;
use rustix::process::{Pid, kill_process, test_kill_process};

pub fn pid_of(pid: u64) -> Pid {
    i32::try_from(pid).ok().and_then(Pid::from_raw).expect("a pid is a positive i32")
}

/// A process that has already gone is no error.
pub fn signal(pid: u64, signal: Signal) {
    let _ = kill_process(pid_of(pid), signal);
}

/// Returns once the process has gone.
#[track_caller]
pub fn kill(pid: u64) {
    signal(pid, Signal::KILL);
    wait_until_gone(pid);
}

#[track_caller]
pub fn wait_until_gone(pid: u64) {
    assert!(super::poll(|| (!is_alive(pid)).then_some(())).is_some(), "{pid} is still running");
}

/// A zombie counts as gone: in a container nothing may ever reap it.
pub fn is_alive(pid: u64) -> bool {
    let is_zombie = status(pid, "State").is_some_and(|state| state.starts_with('Z'))
        && status(pid, "Threads").is_none_or(|threads| threads == "1");
    !is_zombie && test_kill_process(pid_of(pid)).is_ok()
}

/// A field of what Linux tells about a process.
pub fn status(pid: u64, field: &str) -> Option<String> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let value = status.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'))?;
    Some(value.trim().to_owned())
}

/// Its writes past this size fail, as on a full disk. `None` gives it this process's limit again.
#[cfg(target_os = "linux")]
pub fn limit_file_size(pid: u64, bytes: Option<u64>) {
    use rustix::process::{Resource, Rlimit, getrlimit, prlimit};

    let usual = getrlimit(Resource::Fsize);
    let limit = Rlimit { current: bytes.or(usual.current), ..usual };
    prlimit(Some(pid_of(pid)), Resource::Fsize, limit).unwrap();
}
