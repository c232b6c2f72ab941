//! The benchmark's own descendants: what they cost, and ending them.
//!
//! It adopts those that detach, so a daemon or a holder is neither overlooked nor left behind.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitOptions, kill_process, wait};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use crate::{Result, sandbox};

/// The unit of times in /proc.
const TICK_SECONDS: f64 = 0.01;

/// Also cleans up after Ctrl-C, which detached processes do not get.
pub fn take_charge() -> Result<()> {
    if !cfg!(target_os = "linux") {
        return Err("The benchmarks need Linux, whose /proc they read".into());
    }
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
    let mut signals = signal_hook::iterator::Signals::new([SIGHUP, SIGINT, SIGTERM])?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            sandbox::abandon_all();
            std::process::exit(128 + signal);
        }
    });
    Ok(())
}

pub fn end_all() {
    while let all @ [_, ..] = &descendants()[..] {
        for pid in all.iter().filter_map(|pid| Pid::from_raw(pid.cast_signed())) {
            let _ = kill_process(pid, Signal::KILL);
        }
        std::thread::sleep(Duration::from_millis(10));
        while let Ok(Some(_)) = wait(WaitOptions::NOHANG) {}
    }
}

pub fn running(program: &Path) -> Vec<u32> {
    let runs_it =
        |pid: &u32| fs::read_link(format!("/proc/{pid}/exe")).is_ok_and(|it| it == program);
    descendants().into_iter().filter(runs_it).collect()
}

/// In bytes: each page is shared out among the processes that have it.
pub fn proportional_memory(pids: &[u32]) -> Result<f64> {
    pids.iter().map(|pid| kilobytes(*pid, "smaps_rollup", "Pss:")).sum()
}

/// In bytes.
pub fn peak_memory(pid: u32) -> Result<f64> {
    kilobytes(pid, "status", "VmHWM:")
}

/// From files, sockets and terminals, since they started. One that was only a fork on its way to
/// another program may have ended.
pub fn bytes_read(pids: &[u32]) -> Result<f64> {
    let counts = pids.iter().filter_map(|pid| number(*pid, "io", "rchar:").ok());
    Ok(counts.reduce(|sum, count| sum + count).ok_or("/proc counts no process's reading")?)
}

/// With that of threads that have ended, and of children that have been waited for.
pub fn cpu_seconds(pid: u32) -> Result<f64> {
    // The kernel's name for a process's clock, as `clock_getcpuclockid` gives it.
    let clock = (!pid.cast_signed() << 3) | 2;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: The pointer outlives the call.
    if unsafe { libc::clock_gettime(clock as libc::clockid_t, &raw mut time) } != 0 {
        return Err(format!("process {pid} has ended").into());
    }
    let of_children: u32 = [16, 17].into_iter().filter_map(|field| stat(pid, field)).sum();
    Ok(time.tv_sec as f64 + time.tv_nsec as f64 / 1e9 + f64::from(of_children) * TICK_SECONDS)
}

fn descendants() -> Vec<u32> {
    let mut children = BTreeMap::<u32, Vec<u32>>::new();
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    for pid in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
        children.entry(stat(pid, 4).unwrap_or(0)).or_default().push(pid);
    }
    let (mut found, mut parents) = (Vec::new(), vec![std::process::id()]);
    while let Some(parent) = parents.pop() {
        let own = children.remove(&parent).unwrap_or_default();
        found.extend(&own);
        parents.extend(own);
    }
    found
}

/// A field by its number in proc(5). The second is a name, which may hold anything.
fn stat(pid: u32, field: usize) -> Option<u32> {
    let line = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    line.rsplit_once(") ")?.1.split(' ').nth(field - 3)?.parse().ok()
}

fn kilobytes(pid: u32, file: &str, label: &str) -> Result<f64> {
    Ok(number(pid, file, label)? * 1024.0)
}

fn number(pid: u32, file: &str, label: &str) -> Result<f64> {
    let text = fs::read_to_string(format!("/proc/{pid}/{file}"))?;
    let line = text.lines().find_map(|line| line.strip_prefix(label));
    let number = line.and_then(|line| line.split_whitespace().next());
    Ok(number.ok_or_else(|| format!("process {pid} has no {label}"))?.parse()?)
}
