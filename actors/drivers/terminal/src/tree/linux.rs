//! Processes, as `/proc` describes them.

use std::fs;
use std::path::Path;

use muster_home::files::children;

use super::Process;

pub fn boot() -> String {
    fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default().trim().to_owned()
}

pub fn pids() -> Vec<u32> {
    let pid = |path: &Path| path.file_name()?.to_str()?.parse().ok();
    children(Path::new("/proc")).iter().filter_map(|path| pid(path)).collect()
}

pub fn process(pid: u32) -> Option<Process> {
    let stat = fs::read(format!("/proc/{pid}/stat")).ok()?;
    // The name before this point may hold any byte.
    let after_name = &stat[memchr::memrchr(b')', &stat)? + 1..];
    let fields: Vec<&str> = str::from_utf8(after_name).ok()?.split_whitespace().collect();
    Some(Process {
        pid,
        parent: fields.get(1)?.parse().ok()?,
        session: fields.get(3)?.parse().ok()?,
        started: fields.get(19)?.parse().ok()?,
        // A process whose first thread has ended looks like a zombie while its others run on.
        is_zombie: matches!(*fields.first()?, "Z" | "X") && matches!(*fields.get(17)?, "0" | "1"),
    })
}

/// Each ends in a zero byte.
pub fn arguments(pid: u32) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default()
}

/// Each variable ends in a zero byte.
pub fn environment(pid: u32) -> Vec<u8> {
    fs::read(format!("/proc/{pid}/environ")).unwrap_or_default()
}
