//! Finds the processes whose working folder is in a given one.

use std::io;
use std::path::{Path, PathBuf};

/// Their pids, as far as this user may see them.
pub fn occupants(folders: &[&Path]) -> io::Result<Vec<u32>> {
    let is_inside = |cwd: &Path| folders.iter().any(|folder| cwd.starts_with(folder));
    Ok(working_folders()?
        .into_iter()
        .filter(|(_, cwd)| is_inside(cwd))
        .map(|(pid, _)| pid)
        .collect())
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
