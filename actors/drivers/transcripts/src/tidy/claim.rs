//! Tells whether an agent still has a conversation, even though it has been quiet.

use std::collections::HashSet;
use std::fs::File;
use std::path::PathBuf;

use rustix::io::Errno;
use rustix::process::{Pid, test_kill_process};

use muster_home::files::{children, real};

use crate::Conversation;
use crate::lines::read_document;

const IN_USE: &str = "an agent has it open";

/// Codex's own lock on the thread, if it has one.
pub struct Claim(Option<File>);

impl Drop for Claim {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec holds a copy of the descriptor.
        let _ = self.0.as_ref().map(File::unlock);
    }
}

/// `open` is `None` where the open files could not be listed.
pub fn take(
    conversation: &Conversation,
    open: Option<&HashSet<PathBuf>>,
) -> Result<Claim, &'static str> {
    let (root, id) = (&conversation.root.folder, &conversation.id);
    let open = open.ok_or("muster cannot tell which files are open")?;
    if conversation.all_files().any(|path| open.contains(&real(path))) {
        return Err(IN_USE);
    }
    // Claude Code opens its transcript for each line, but lists its processes.
    let is_running = |path: &PathBuf| {
        let pid = read_document(path, |it| {
            it.filter(|it| it.get("sessionId").is(id)).map(|it| it.get("pid").count())
        });
        let pid = pid.and_then(|pid| Pid::from_raw(i32::try_from(pid).ok()?));
        pid.is_some_and(|pid| test_kill_process(pid) != Err(Errno::SRCH))
    };
    if conversation.root.agent == "claude"
        && children(&root.join("sessions")).iter().any(is_running)
    {
        return Err(IN_USE);
    }
    match File::open(root.join("thread-writer-locks").join(format!("{id}.lock"))) {
        Ok(lock) => lock.try_lock().map(|()| Claim(Some(lock))).map_err(|_| IN_USE),
        Err(_) => Ok(Claim(None)),
    }
}

/// What other processes have open, as far as this user can see.
#[cfg(target_os = "linux")]
pub fn open_files() -> Option<HashSet<PathBuf>> {
    let own = std::fs::canonicalize("/proc/self").ok()?;
    // `self` and `thread-self` are links to this process.
    let processes =
        children("/proc".as_ref()).into_iter().filter(|it| *it != own && !it.is_symlink());
    let descriptors = processes.flat_map(|process| children(&process.join("fd")));
    Some(descriptors.filter_map(|descriptor| descriptor.read_link().ok()).collect())
}

#[cfg(not(target_os = "linux"))]
pub fn open_files() -> Option<HashSet<PathBuf>> {
    let (user, own) = (rustix::process::getuid().as_raw(), std::process::id());
    let mut lsof = std::process::Command::new("/usr/sbin/lsof");
    lsof.args(["-nPw", "-Fn", "-u", &user.to_string(), "-p", &format!("^{own}")]);
    let listed = String::from_utf8_lossy(&lsof.output().ok()?.stdout).into_owned();
    Some(listed.lines().filter_map(|line| line.strip_prefix('n')).map(PathBuf::from).collect())
}
