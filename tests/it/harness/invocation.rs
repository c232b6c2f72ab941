//! One run of a command, which never outlasts the deadline or the test.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

pub struct Invocation(Command);

/// Output goes to files, so that a command never waits for the test to read it.
pub struct Running {
    name: String,
    child: Child,
    stdout: File,
    stderr: File,
}

#[derive(Debug)]
pub struct Output {
    pub name: String,
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Invocation {
    pub(super) fn new(mut command: Command) -> Self {
        command.stdin(Stdio::null());
        Self(command)
    }

    pub fn cwd(mut self, folder: impl AsRef<Path>) -> Self {
        self.0.current_dir(folder);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn stdin(mut self, bytes: impl AsRef<[u8]>) -> Self {
        let mut file = tempfile::tempfile().unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        file.rewind().unwrap();
        self.0.stdin(file);
        self
    }

    pub fn start(self) -> Running {
        let stdout = tempfile::tempfile().unwrap();
        self.start_with(stdout.try_clone().unwrap().into(), stdout)
    }

    /// For a reader that is slow, or that leaves.
    pub fn start_piped(self) -> (Running, ChildStdout) {
        let mut running = self.start_with(Stdio::piped(), tempfile::tempfile().unwrap());
        let pipe = running.child.stdout.take().unwrap();
        (running, pipe)
    }

    #[track_caller]
    pub fn run(self) -> Output {
        self.start().finish()
    }

    /// Its standard output.
    #[track_caller]
    pub fn ok(self) -> String {
        self.run().exited_with(0).stdout
    }

    /// What it prints, for a command that was given `--json`.
    #[track_caller]
    pub fn json(self) -> Value {
        self.run().exited_with(0).json()
    }

    /// Its standard error.
    #[track_caller]
    pub fn fails(self, code: i32) -> String {
        self.run().exited_with(code).stderr
    }

    /// Asks `is_time` at each system call of its main thread, and kills it there if so. False if
    /// it succeeds first.
    #[cfg(target_os = "linux")]
    pub fn kill_when(mut self, mut is_time: impl FnMut() -> bool) -> bool {
        use std::os::unix::process::CommandExt;

        use rustix::process::{WaitOptions, waitpid};

        let trace = |request, pid: u32| {
            // SAFETY: Neither request reads or writes any memory.
            match unsafe { libc::ptrace(request, pid, 0usize, 0usize) } {
                0 => Ok(()),
                _ => Err(std::io::Error::last_os_error()),
            }
        };
        // SAFETY: One system call is safe between fork and exec.
        unsafe { self.0.pre_exec(move || trace(libc::PTRACE_TRACEME, 0)) };
        let running = self.start();
        let pid = running.child.id();
        loop {
            let stop = waitpid(Some(super::process::pid_of(pid.into())), WaitOptions::empty());
            let (_, status) = stop.unwrap().unwrap();
            if !status.stopped() {
                assert_eq!(status.exit_status(), Some(0), "{}", contents(&running.stderr));
                // Its pid is free again, and must not be signalled.
                std::mem::forget(running);
                return false;
            }
            if is_time() {
                return true;
            }
            trace(libc::PTRACE_SYSCALL, pid).unwrap();
        }
    }

    fn start_with(mut self, destination: Stdio, stdout: File) -> Running {
        let stderr = tempfile::tempfile().unwrap();
        let child = self.0.stdout(destination).stderr(stderr.try_clone().unwrap()).spawn().unwrap();
        let name = format!("{:?}", self.0.get_args().collect::<Vec<_>>());
        Running { name: name.chars().take(300).collect(), child, stdout, stderr }
    }
}

impl Running {
    pub fn stdout(&self) -> String {
        contents(&self.stdout)
    }

    /// The JSON lines that it has printed, once there are at least this many.
    #[track_caller]
    pub fn wait_for_lines(&self, count: usize) -> Vec<Value> {
        let enough = || Some(self.stdout()).filter(|it| it.matches('\n').count() >= count);
        let Some(lines) = super::poll(enough) else {
            panic!("{} never printed {count} lines", self.name)
        };
        super::json_lines(&lines)
    }

    /// Whatever its exit code, it must not have panicked.
    #[track_caller]
    pub fn finish(self) -> Output {
        let output = self.try_finish().unwrap_or_else(|output| panic!("it hangs: {output:#?}"));
        assert!(!output.stderr.contains("panicked at"), "{output:#?}");
        output
    }

    /// An error holds what it had printed when the deadline passed.
    pub(super) fn try_finish(mut self) -> Result<Output, Output> {
        let status = super::poll(|| self.child.try_wait().ok().flatten());
        let output = Output {
            name: self.name.clone(),
            code: status.and_then(|status| status.code()),
            stdout: self.stdout(),
            stderr: contents(&self.stderr),
        };
        if status.is_some() { Ok(output) } else { Err(output) }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Output {
    #[track_caller]
    pub fn exited_with(self, code: i32) -> Self {
        let Self { name, stdout, stderr, .. } = &self;
        assert_eq!(self.code, Some(code), "the exit code of {name}\n{stdout}\n{stderr}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

/// Leaves the file's position alone, since the command shares it.
fn contents(file: &File) -> String {
    let mut bytes = vec![0; file.metadata().unwrap().len() as usize];
    file.read_exact_at(&mut bytes, 0).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
