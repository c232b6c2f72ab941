//! The user's side of the demo: starts the keeper, moves into its world, and shows the fleet.

use std::io::{self, BufRead, BufReader};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use muster_client::{Client, Problem};
use muster_home::Environment;

use crate::keeper::News;
use crate::stage::{Stage, cannot_write};

const LABEL: &str = "demo: scripted agents";

/// Calls `show` with a client of a throwaway fleet and a label for it, and returns once nothing is
/// left of that fleet. `progress` hears what is going on, and an empty text when that is over.
///
/// # Safety
///
/// No other thread may be running. This replaces the process's environment with the demo's, since
/// whatever a client starts gets that client's variables.
pub unsafe fn visit(
    binary: &Path,
    progress: fn(&str),
    show: impl FnOnce(Client, &str) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let (stage, user) = (Stage::choose(binary)?, Environment::current());
    let environment = stage.environment(&user);
    let (mut keeper, socket) = start_keeper(&stage, &environment, &user).map_err(|error| {
        Problem::new(format!("Cannot run {} to set the demo up", binary.display()))
            .because(error)
            .hint("Check that muster is installed, and run it again.")
    })?;
    // SAFETY: The caller promises that this is the only thread.
    unsafe {
        std::env::vars_os().for_each(|(name, _)| remove_variable(&name));
        environment.iter().for_each(|(name, value)| std::env::set_var(name, value));
    }

    let ready = await_fleet(&socket, progress);
    progress("");
    let shown = ready.and_then(|folder| {
        std::env::set_current_dir(&folder).map_err(|error| cannot_write(&folder, error))?;
        show(stage.client(), LABEL)
    });

    progress("Clearing the demo away…");
    drop(socket);
    let is_struck = keeper.wait().is_ok_and(|status| status.success());
    let struck = if is_struck { Ok(()) } else { stage.strike() };
    progress("");
    shown.and(struck)
}

/// # Safety
///
/// No other thread may be running.
unsafe fn remove_variable(name: &std::ffi::OsStr) {
    // A process can inherit a name that starts with `=`, at which `remove_var` would panic.
    if !name.as_encoded_bytes().contains(&b'=') {
        // SAFETY: The caller promises that this is the only thread.
        unsafe { std::env::remove_var(name) }
    }
}

fn start_keeper(
    stage: &Stage,
    environment: &Environment,
    user: &Environment,
) -> io::Result<(Child, UnixStream)> {
    let (ours, theirs) = UnixStream::pair()?;
    let theirs = OwnedFd::from(theirs);
    let mut command = Command::new(&stage.binary);
    command.arg("demo-keeper").args([&stage.root, &stage.binary]);
    command.arg(user.get("PATH").unwrap_or("/usr/bin:/bin"));
    command.current_dir("/").env_clear().envs(environment.iter());
    command.stdin(theirs.try_clone()?).stdout(theirs).stderr(Stdio::null());
    Ok((muster_home::detach(&mut command).spawn()?, ours))
}

fn await_fleet(socket: &UnixStream, progress: fn(&str)) -> Result<PathBuf, Problem> {
    for line in BufReader::new(socket).lines().map_while(Result::ok) {
        match serde_json::from_str(&line) {
            Ok(News::Progress(text)) => progress(&text),
            Ok(News::Ready(folder)) => return Ok(folder),
            Ok(News::Failed(problem)) => return Err(problem),
            Err(_) => break,
        }
    }
    Err(Problem::new("The process that sets the demo up has ended").hint("Run it again."))
}
