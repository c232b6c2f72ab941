//! Finds the processes whose working folder is in a given one.

use std::io;
use std::path::{Path, PathBuf};

/// Their pids, as far as this user may see them. On Linux the caller's own errands are left out,
/// such as a git that is measuring the folder just then.
pub fn occupants(folders: &[&Path]) -> io::Result<Vec<u32>> {
    let is_inside = |cwd: &Path| folders.iter().any(|folder| cwd.starts_with(folder));
    Ok(working_folders()?
        .into_iter()
        .filter(|(pid, cwd)| is_inside(cwd) && !is_own_errand(*pid))
        .map(|(pid, _)| pid)
        .collect())
}

/// A child of this process leads its process session. An agent leads one below its holder.
fn is_own_errand(pid: u32) -> bool {
    let leader = parent_and_session(pid).and_then(|(_, session)| parent_and_session(session));
    leader.is_some_and(|(parent, _)| parent == std::process::id())
}

fn parent_and_session(pid: u32) -> Option<(u32, u32)> {
    let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
    let stat = String::from_utf8_lossy(&stat);
    // After the name, which may hold anything: state, parent, group, session.
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.nth(1)?.parse().ok()?, fields.nth(1)?.parse().ok()?))
}

#[cfg(target_os = "linux")]
fn working_folders() -> io::Result<Vec<(u32, PathBuf)>> {
    let of = |entry: std::fs::DirEntry| {
        Some((
            entry.file_name().to_str()?.parse().ok()?,
            entry.path().join("cwd").read_link().ok()?,
        ))
    };
    Ok(std::fs::read_dir("/proc")?.flatten().filter_map(of).collect())
}

#[cfg(not(target_os = "linux"))]
fn working_folders() -> io::Result<Vec<(u32, PathBuf)>> {
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    let output = lsof.args(["-b", "-w", "-d", "cwd", "-Fpn"]).output()?;
    let (mut pid, mut found) = (0, Vec::new());
    for line in String::from_utf8_lossy(&output.stdout).lines() {
        match line.split_at_checked(1) {
            Some(("p", number)) => pid = number.parse().unwrap_or_default(),
            Some(("n", folder)) => found.push((pid, PathBuf::from(folder))),
            _ => {}
        }
    }
    // This process has a working folder, so an empty list is a failure.
    if found.is_empty() { Err(io::Error::other("lsof listed nothing")) } else { Ok(found) }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use std::os::unix::process::CommandExt;
    use std::process::{Command, Stdio};

    use super::*;

    #[test]
    fn an_errand_of_this_process_is_no_occupant() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().canonicalize().unwrap();
        let mut cat = Command::new("cat");
        let other = cat.current_dir(&folder).stdin(Stdio::piped()).spawn();
        // SAFETY: `setsid` is async-signal-safe, and nothing here allocates or locks.
        let errand = unsafe { cat.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) }.spawn();
        let (mut other, mut errand) = (other.unwrap(), errand.unwrap());
        assert_eq!(occupants(&[&folder]).unwrap(), [other.id()]);
        assert!(other.wait().is_ok() && errand.wait().is_ok());
    }
}
