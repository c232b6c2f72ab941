//! Asks the user's shell what its variables are after a fresh login.
//!
//! Start-up files may print, ask, hang, start daemons or replace the shell. None of that reaches
//! the result or makes the wait longer than its bound.

use std::io::{self, ErrorKind, Read};
use std::path::Path;
use std::process::{ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use memchr::memmem::find;
use muster_events::{Problem, ProblemKind};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use rustix::process::{Pid, Signal, kill_process_group};

use crate::{Environment, detach};

/// Every shell in use, fish and tcsh included, reads this alike.
const SCRIPT: &str =
    r"/usr/bin/printf '\000muster-begin\000'; /usr/bin/env -0; /usr/bin/printf 'muster-end\000'";
/// No variable can be mistaken for these, since a variable has an `=` and no NUL.
const BEGIN: &[u8] = b"\0muster-begin\0";
const END: &[u8] = b"\0muster-end\0";
const OUTPUT_BYTES_MAX: usize = 16 << 20;
/// These describe the shell that was asked, and nothing started later.
const SHELL_STATE: [&str; 4] = ["_", "OLDPWD", "PWD", "SHLVL"];

pub(crate) fn read(base: &Environment, wait: Duration) -> Result<Environment, Problem> {
    let shell = base.shell();
    let deadline = Instant::now() + wait;
    // Keys and PATH are often set in `.zshrc` or `.bashrc`, which only an interactive shell reads.
    // If that turns into another program, a plain login shell is next best. csh takes no `-l`.
    let attempts: [&[&str]; 2] =
        if shell.ends_with("csh") { [&["-i"], &[]] } else { [&["-l", "-i"], &["-l"]] };
    let problem = Problem::new(format!("Cannot read the environment of a new {shell}"))
        .hint(format!("Check that `{shell} -l -i -c env` finishes without asking anything."));
    for options in attempts {
        match ask(&shell, options, base, deadline) {
            Ok(Some(environment)) => return Ok(environment),
            Ok(None) => {}
            Err(error) if error.kind() == ErrorKind::TimedOut => {
                let cause = format!("its start-up files did not finish within {wait:?}");
                return Err(problem.because(cause).of_kind(ProblemKind::TimedOut));
            }
            Err(error) => return Err(problem.because(error)),
        }
    }
    Err(problem.because("it exited while reading its start-up files"))
}

/// `None` if the shell ended without running the script.
fn ask(
    shell: &str,
    options: &[&str],
    base: &Environment,
    deadline: Instant,
) -> io::Result<Option<Environment>> {
    let user_home = base.get("HOME").map(Path::new).filter(|dir| dir.is_dir());
    let mut command = Command::new(shell);
    command.args(options).args(["-c", SCRIPT]).env_clear().envs(base.iter());
    command.current_dir(user_home.unwrap_or(Path::new("/")));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = detach(&mut command).spawn()?;
    let answer = listen(child.stdout.take().expect("stdout is piped"), deadline);
    if answer.is_err() {
        let _ = kill_process_group(Pid::from_child(&child), Signal::KILL);
    }
    // Otherwise only the shell goes: the variables may name a helper that it started.
    let _ = child.kill();
    child.wait()?;
    answer
}

/// Stops at the end mark, because a daemon that the shell started may keep the pipe open.
fn listen(mut stdout: ChildStdout, deadline: Instant) -> io::Result<Option<Environment>> {
    let mut output = Vec::new();
    let mut chunk = vec![0; 64 << 10];
    while output.len() < OUTPUT_BYTES_MAX {
        let left = deadline.checked_duration_since(Instant::now()).ok_or(ErrorKind::TimedOut)?;
        let left = Timespec::try_from(left).map_err(io::Error::other)?;
        match poll(&mut [PollFd::new(&stdout, PollFlags::IN)], Some(&left)) {
            Ok(0) | Err(Errno::INTR) => continue,
            result => result?,
        };
        let length = stdout.read(&mut chunk)?;
        if length == 0 {
            return Ok(None);
        }
        let unseen = output.len().saturating_sub(END.len());
        output.extend_from_slice(&chunk[..length]);
        if let Some(end) = find(&output[unseen..], END) {
            return Ok(parse(&output[..unseen + end]));
        }
    }
    Err(io::Error::other("its start-up files print without end"))
}

fn parse(output: &[u8]) -> Option<Environment> {
    let entries = output[find(output, BEGIN)? + BEGIN.len()..].split(|&byte| byte == 0);
    let variables = entries.filter_map(|entry| str::from_utf8(entry).ok()?.split_once('='));
    Some(variables.filter(|(name, _)| !SHELL_STATE.contains(name)).collect())
}
