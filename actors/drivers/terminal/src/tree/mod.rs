//! Finds and ends the processes of a session, and no others.
//!
//! A process is known by its pid together with its start time, so a reused pid is never signalled.

#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(target_os = "macos", path = "macos.rs")]
mod system;

use std::collections::HashSet;
use std::path::Path;
use std::time::{Duration, Instant};

use muster_events::limits::STOP_GRACE;
use rustix::process::{Pid, Signal, kill_process};
use serde::{Deserialize, Serialize};

/// Names the holder's folder in its child's environment.
pub const FOLDER_VARIABLE: &str = "MUSTER_TERMINAL";
/// How often to look whether a tree has ended.
pub const SWEEP_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Identity {
    pub pid: u32,
    started: u64,
    boot: String,
}

#[derive(Clone, Copy, Debug)]
struct Process {
    pid: u32,
    parent: u32,
    session: u32,
    started: u64,
    is_zombie: bool,
}

/// The ending of one child's tree: HUP and TERM, and KILL once the grace is over.
#[derive(Debug)]
pub struct Ending {
    child: Identity,
    /// Its descendants belong to the tree as well, since it adopts the orphans.
    holder_pid: Option<u32>,
    /// Whether any process that names the holder's folder in its environment belongs to it too.
    includes_detached: bool,
    kill_at: Instant,
    /// Pids and start times. A member stays one after its parent has gone.
    asked: HashSet<(u32, u64)>,
}

impl Identity {
    /// Of a child that has not been waited for, so that the pid is surely its own.
    pub fn of(pid: u32) -> Self {
        let started = system::process(pid).map_or(0, |process| process.started);
        Self { pid, started, boot: system::boot() }
    }
}

impl Ending {
    pub fn new(child: Identity, holder_pid: Option<u32>, now: Instant) -> Self {
        let (kill_at, asked) = (now + STOP_GRACE, HashSet::new());
        Self { child, holder_pid, includes_detached: false, kill_at, asked }
    }

    /// With no holder to descend from, what has detached itself is known only by its environment.
    pub fn with_detached(self) -> Self {
        Self { includes_detached: true, ..self }
    }

    /// Signals what is left, and says whether to sweep again. It gives up on a process that even
    /// KILL does not end, such as one run with sudo.
    pub fn sweep(&mut self, dir: &Path, now: Instant) -> bool {
        let members = self.members(dir);
        for member in &members {
            let is_new = self.asked.insert((member.pid, member.started));
            let signals: &[Signal] = match (now >= self.kill_at, is_new) {
                (true, _) => &[Signal::KILL],
                (false, true) => &[Signal::HUP, Signal::TERM, Signal::CONT],
                (false, false) => continue,
            };
            let is_same =
                system::process(member.pid).is_some_and(|it| it.started == member.started);
            if let Some(pid) = Pid::from_raw(member.pid.cast_signed()).filter(|_| is_same) {
                for signal in signals {
                    let _ = kill_process(pid, *signal);
                }
            }
        }
        !members.is_empty() && now < self.kill_at + STOP_GRACE
    }

    /// Parents come before their children.
    fn members(&self, dir: &Path) -> Vec<Process> {
        if self.child.boot != system::boot() {
            return Vec::new();
        }
        let mut others: Vec<_> = system::pids().into_iter().filter_map(system::process).collect();
        let leader = others.iter().find(|process| process.pid == self.child.pid).copied();
        // Once the child has gone, a stranger could have led a session of the same number.
        let shares_session = |process: &Process| {
            process.session == self.child.pid
                && match leader {
                    Some(leader) => leader.started == self.child.started,
                    None => names_folder(process, dir),
                }
        };
        let is_root = |process: &mut Process| {
            (Some(process.parent) == self.holder_pid && !is_muster(process, &self.child))
                || self.asked.contains(&(process.pid, process.started))
                || shares_session(process)
                || (self.includes_detached
                    && names_folder(process, dir)
                    && !is_muster(process, &self.child))
        };
        let mut members: Vec<_> = others.extract_if(.., is_root).collect();
        let mut next = 0;
        while let Some(parent) = members.get(next).map(|member| member.pid) {
            let is_child = |it: &mut Process| it.parent == parent && !is_muster(it, &self.child);
            members.extend(others.extract_if(.., is_child));
            next += 1;
        }
        members.retain(|member| !member.is_zombie && member.pid != std::process::id());
        members
    }
}

/// Does nothing unless `pid` is still the holder of `dir`.
pub fn signal_holder(pid: u32, dir: &Path, signal: Signal) {
    let arguments = system::arguments(pid);
    let arguments = arguments.split(|byte| *byte == 0).skip(1).take(2);
    let is_holder = arguments.eq([b"holder", dir.as_os_str().as_encoded_bytes()]);
    if let Some(pid) = Pid::from_raw(pid.cast_signed()).filter(|_| is_holder) {
        let _ = kill_process(pid, signal);
    }
}

/// Whether its environment has `dir` for the holder's folder.
fn names_folder(process: &Process, dir: &Path) -> bool {
    let wanted = [FOLDER_VARIABLE.as_bytes(), b"=", dir.as_os_str().as_encoded_bytes()].concat();
    system::environment(process.pid).split(|byte| *byte == 0).any(|variable| variable == wanted)
}

/// A command in a session may have started the daemon, and that daemon other holders. They descend
/// from this session, but ending them would end other people's work.
fn is_muster(process: &Process, child: &Identity) -> bool {
    if process.session != process.pid || process.pid == child.pid {
        return false;
    }
    let arguments = system::arguments(process.pid);
    let arguments: Vec<&[u8]> = arguments.split(|byte| *byte == 0).skip(1).collect();
    matches!(arguments[..], [b"holder", ..] | [b"daemon", b"run", ..])
}

#[cfg(test)]
pub fn is_running(pid: u32) -> bool {
    system::process(pid).is_some_and(|process| !process.is_zombie)
}

#[cfg(test)]
mod tests {
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn a_pid_that_now_belongs_to_another_process_is_left_alone() {
        let mut command = Command::new("cat");
        let mut cat = muster_home::detach(command.stdin(Stdio::piped())).spawn().unwrap();
        let real = Identity::of(cat.id());
        let count = |child| Ending::new(child, None, Instant::now()).members(Path::new("/")).len();
        assert_eq!(count(Identity { started: real.started - 1, ..real.clone() }), 0);
        assert_eq!(count(Identity { boot: "earlier".to_owned(), ..real.clone() }), 0);
        assert_eq!(count(real), 1);
        assert!(cat.wait().unwrap().success());
    }
}
