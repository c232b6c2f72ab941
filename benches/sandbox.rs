//! A throwaway home, with a cleared environment and only the programs that the benchmarks need.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::{Result, processes};

const TOOLS: [&str; 7] = ["cat", "env", "git", "sh", "sleep", "stty", "tmux"];
const FILES_PER_FOLDER: usize = 100;
const SLEEPERS: usize = 1000;

/// The folders of all sandboxes.
static OPEN: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Dropping one ends every process that the benchmark has started, so neighbours go together.
pub struct Sandbox {
    pub home: PathBuf,
}

impl Sandbox {
    pub fn new() -> Result<Self> {
        let home = tempfile::Builder::new().prefix("muster-bench").tempdir()?.keep();
        let sandbox = Self { home: home.canonicalize()? };
        open().push(home);
        fs::create_dir(sandbox.home.join("bin"))?;
        let path = std::env::var_os("PATH").unwrap_or_default();
        for tool in TOOLS {
            if let Some(found) = std::env::split_paths(&path).find(|it| it.join(tool).is_file()) {
                std::os::unix::fs::symlink(found.join(tool), sandbox.program(tool))?;
            }
        }
        // A copy, so that no other muster on this machine takes a share of its pages.
        let binary = std::env::var_os("MUSTER_BENCH_BINARY")
            .map_or_else(|| env!("CARGO_BIN_EXE_muster").into(), PathBuf::from);
        fs::copy(&binary, sandbox.program("muster"))
            .map_err(|error| format!("cannot copy {}: {error}", binary.display()))?;
        let config = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n";
        fs::write(sandbox.home.join(".gitconfig"), config)?;
        // What has been written so far would otherwise reach the disk during a measurement.
        fs::File::open(sandbox.program("muster"))?.sync_all()?;
        Ok(sandbox)
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.home.join("muster")
    }

    pub fn environment(&self) -> Vec<(String, String)> {
        let text = |path: PathBuf| path.display().to_string();
        let variables = [
            ("PATH", text(self.home.join("bin"))),
            ("HOME", text(self.home.clone())),
            ("MUSTER_HOME", text(self.state())),
            ("SHELL", text(self.program("sh"))),
            // tmux keeps its socket below this, apart from the user's own.
            ("TMUX_TMPDIR", text(self.home.clone())),
            ("TERM", "xterm-256color".to_owned()),
            ("LANG", "C.UTF-8".to_owned()),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }

    /// `line` is a program and its arguments, between spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut words = line.split(' ');
        let mut command = Command::new(self.program(words.next().unwrap_or_default()));
        command.args(words).env_clear().envs(self.environment());
        command.current_dir(&self.home).stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Result<String> {
        output_of(&mut self.command(line))
    }

    pub fn run_in(&self, folder: &Path, line: &str) -> Result<String> {
        output_of(self.command(line).current_dir(folder))
    }

    /// They would slow anything that goes through the list of processes.
    pub fn start_sleepers(&self) -> Result<()> {
        (0..SLEEPERS).try_for_each(|_| Ok(self.command("sleep 600").spawn().map(drop)?))
    }

    /// `repo` in the home, with one commit of so many files.
    pub fn repository(&self, files: usize) -> Result<PathBuf> {
        let root = self.home.join("repo");
        for file in 0..files {
            let folder = file / FILES_PER_FOLDER;
            let path = root.join(format!("part{}/module{folder}", folder % 10));
            fs::create_dir_all(&path)?;
            fs::write(path.join(format!("file{file}")), format!("{folder} {file}\n").repeat(100))?;
        }
        for line in ["init --initial-branch main", "add --all", "commit --message Start", "gc"] {
            self.run_in(&root, &format!("git {line}"))?;
        }
        Ok(root)
    }

    /// Of a workspace in [`Self::repository`].
    pub fn worktree(&self, name: &str) -> PathBuf {
        self.state().join("worktrees/repo").join(name)
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        processes::end_all();
        let _ = fs::remove_dir_all(&self.home);
    }
}

/// For a process that is about to exit. No other sandbox can be made after it.
pub fn abandon_all() {
    let open = open();
    processes::end_all();
    open.iter().for_each(|home| drop(fs::remove_dir_all(home)));
    std::mem::forget(open);
}

/// What it prints, if it succeeds.
pub fn output_of(command: &mut Command) -> Result<String> {
    let program = Path::new(command.get_program()).file_name().unwrap_or_default().to_owned();
    let output =
        command.output().map_err(|error| format!("cannot run {}: {error}", program.display()))?;
    if !output.status.success() {
        let (arguments, said) = (command.get_args(), String::from_utf8_lossy(&output.stderr));
        let arguments = Vec::from_iter(arguments);
        return Err(
            format!("{} {arguments:?}: {}: {said}", program.display(), output.status).into()
        );
    }
    Ok(String::from_utf8(output.stdout)?)
}

fn open() -> MutexGuard<'static, Vec<PathBuf>> {
    OPEN.lock().unwrap_or_else(PoisonError::into_inner)
}
