//! Runs git with a given environment, away from any terminal, for a bounded time.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{Arc, mpsc};
use std::thread;

use muster_events::limits::GIT_WAIT;
use muster_events::printable;
use rustix::process::{Pid, Signal, kill_process_group, setsid};

use crate::error::{Error, Result, Stderr};

/// Not `Debug`, because the environment holds secrets.
#[derive(Clone)]
pub struct Git {
    environment: Arc<[(String, String)]>,
}

/// With one of these set, git would act on another repository than the one it stands in.
const LOCATORS: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"];
/// An error keeps this much of the end of what git printed.
const STDERR_BYTES_MAX: usize = 4 << 10;

impl Git {
    /// git is looked up on this environment's `PATH`, and sees no other variables.
    pub fn new(environment: impl IntoIterator<Item = (String, String)>) -> Self {
        let kept = environment.into_iter().filter(|(name, _)| !LOCATORS.contains(&name.as_str()));
        Self { environment: kept.collect() }
    }

    /// The output of a command that changes nothing, less its last line feed. `None` is the
    /// "no" that git gives to `--quiet` and `--get`.
    pub(crate) fn ask(&self, dir: &Path, args: &[impl AsRef<OsStr>]) -> Result<Option<OsString>> {
        let mut command = self.command(dir, args)?;
        // Untranslated, because "not a git repository" has no exit code of its own.
        command.env("GIT_OPTIONAL_LOCKS", "0").env("LC_ALL", "C");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut output = finish(&mut command)?;
        output.stdout.pop_if(|byte| *byte == b'\n');
        let may_say_no = command.get_args().any(|arg| arg == "--quiet" || arg == "--get");
        match output.status.code() {
            Some(0) => Ok(Some(OsString::from_vec(output.stdout))),
            Some(1) if may_say_no => Ok(None),
            _ => Err(failure(&command, &output)),
        }
    }

    pub(crate) fn ask_text(&self, dir: &Path, args: &[&str]) -> Result<Option<String>> {
        Ok(self.ask(dir, args)?.map(|answer| answer.to_string_lossy().into_owned()))
    }

    /// The real path that a `rev-parse` option names.
    pub(crate) fn ask_path(&self, dir: &Path, option: &str) -> Result<PathBuf> {
        let path = dir.join(self.ask(dir, &["rev-parse", option])?.unwrap_or_default());
        path.canonicalize().map_err(Error::file("open", &path))
    }

    /// Runs a command that changes the repository, and that finishes even if this process dies.
    ///
    /// `lock` is its standard input. git shares that with the other gits it starts but not with
    /// hooks or filters, so the lock lasts as long as the work and no daemon of theirs keeps it.
    /// Output goes to a file in `scratch`, since a pipe would break with this process, and such a
    /// daemon would keep it from ever ending.
    pub(crate) fn change(
        &self,
        dir: &Path,
        args: &[impl AsRef<OsStr>],
        lock: &File,
        scratch: &Path,
    ) -> Result<()> {
        let mut command = self.command(dir, args)?;
        let mut connect = || {
            let printed = tempfile::tempfile_in(scratch)?;
            command.stdin(lock.try_clone()?).stdout(Stdio::null()).stderr(printed.try_clone()?);
            Ok(printed)
        };
        let printed = connect().map_err(Error::file("write in", scratch))?;
        let mut output = finish(&mut command)?;
        if output.status.success() {
            return Ok(());
        }
        output.stderr = tail(printed).unwrap_or_default();
        Err(failure(&command, &output))
    }

    pub(crate) fn command(&self, dir: &Path, args: &[impl AsRef<OsStr>]) -> Result<Command> {
        // Otherwise a missing folder would look like a missing git.
        dir.join(".").metadata().map_err(Error::file("open the folder", dir))?;
        let mut command = Command::new("git");
        command.args(args).current_dir(dir).env_clear().envs(self.environment.iter().cloned());
        command.env("GIT_TERMINAL_PROMPT", "0").env("GCM_INTERACTIVE", "never");
        // Without a controlling terminal, ssh and hooks cannot ask through /dev/tty either.
        // SAFETY: `setsid` is async-signal-safe, and nothing here allocates or locks.
        unsafe { command.pre_exec(|| Ok(setsid().map(drop)?)) };
        Ok(command)
    }
}

pub(crate) fn finish(command: &mut Command) -> Result<Output> {
    let child = command.spawn().map_err(Error::NotRunnable)?;
    let group = Pid::from_child(&child);
    let (sender, receiver) = mpsc::sync_channel(1);
    let waiter = thread::Builder::new().spawn(move || sender.send(child.wait_with_output()));
    let outcome = waiter.map_err(Error::NotRunnable).and_then(|_| {
        let output = receiver.recv_timeout(GIT_WAIT);
        output.map_err(|_| Error::TimedOut { verb: verb(command) })
    });
    if outcome.is_err() {
        let _ = kill_process_group(group, Signal::KILL);
    }
    outcome?.map_err(Error::NotRunnable)
}

fn tail(mut file: File) -> io::Result<Vec<u8>> {
    let start = file.metadata()?.len().saturating_sub(STDERR_BYTES_MAX as u64);
    file.seek(SeekFrom::Start(start))?;
    let mut bytes = Vec::new();
    file.take(STDERR_BYTES_MAX as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(crate) fn failure(command: &Command, output: &Output) -> Error {
    let end = &output.stderr[output.stderr.len().saturating_sub(STDERR_BYTES_MAX)..];
    let said = match printable(&String::from_utf8_lossy(end)).trim() {
        "" => format!("it printed nothing and ended with {}", output.status),
        said => said.to_owned(),
    };
    let dir = command.get_current_dir().map(Path::to_owned).unwrap_or_default();
    Error::Failed { verb: verb(command), dir, source: Stderr(said) }
}

fn verb(command: &Command) -> String {
    let mut args = command.get_args().map(OsStr::to_string_lossy);
    args.find(|arg| !arg.starts_with('-') && !arg.contains('=')).unwrap_or_default().into_owned()
}
