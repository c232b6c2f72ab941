//! What muster adds to git on a large repository: `cargo bench --bench worktrees`.
//!
//! It takes turns between muster and plain git, so that whatever else the machine does weighs on
//! both, and fails if a ratio of medians is above its bound.

use std::error::Error;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::{Duration, Instant};

use muster_git::{Checkout, Git};
use tempfile::TempDir;

const MUSTER: &str = env!("CARGO_BIN_EXE_muster");
const FOLDERS: usize = 200;
const FILES_PER_FOLDER: usize = 100;
const WORKTREE_SAMPLES: usize = 11;
const CHECKPOINT_SAMPLES: usize = 61;
const WORKTREE_RATIO_MAX: f64 = 1.3;
const CHECKPOINT_RATIO_MAX: f64 = 3.0;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<ExitCode> {
    let bench = Bench::new()?;
    println!("| Median, {} files | muster | git | Ratio | Bound |", FOLDERS * FILES_PER_FOLDER);
    let making =
        report("`new --no-agent`, `git worktree add`", bench.making()?, WORKTREE_RATIO_MAX);
    let recording = report("checkpoint, `git status`", bench.recording()?, CHECKPOINT_RATIO_MAX);
    if let Ok(load) = fs::read_to_string("/proc/loadavg") {
        println!("\nLoad average: {}", load.trim());
    }
    Ok(if making && recording { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn report(name: &str, times: [Vec<Duration>; 2], bound: f64) -> bool {
    let [muster, git] = times.map(|mut times| {
        times.sort();
        times[times.len() / 2].as_secs_f64() * 1000.0
    });
    println!("| {name} | {muster:.0} ms | {git:.0} ms | {:.2} | {bound} |", muster / git);
    muster / git <= bound
}

fn timed(work: impl FnOnce() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    work().map(|()| start.elapsed())
}

/// A throwaway home and repository.
struct Bench {
    folder: TempDir,
    repo: PathBuf,
}

impl Bench {
    fn new() -> Result<Self> {
        let folder = TempDir::new()?;
        let bench = Self { repo: folder.path().canonicalize()?.join("large"), folder };
        for folder in 0..FOLDERS {
            let path = bench.repo.join(format!("part{}/module{folder}", folder % 10));
            fs::create_dir_all(&path)?;
            for file in 0..FILES_PER_FOLDER {
                fs::write(
                    path.join(format!("file{file}")),
                    format!("{folder} {file}\n").repeat(100),
                )?;
            }
        }
        let config = "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n";
        fs::write(bench.folder.path().join(".gitconfig"), config)?;
        for line in ["init --initial-branch main", "add --all", "commit --message Start", "gc"] {
            bench.run("git", line, &bench.repo)?;
        }
        bench.run(MUSTER, "daemon start", &bench.repo)?;
        Ok(bench)
    }

    /// From the command's start to its exit.
    fn making(&self) -> Result<[Vec<Duration>; 2]> {
        let mut times = [Vec::new(), Vec::new()];
        for sample in 0..WORKTREE_SAMPLES {
            let lines = [
                (MUSTER, format!("new w{sample} --no-agent")),
                ("git", format!("worktree add -b plain{sample} ../plain/{sample}")),
            ];
            // Whichever comes second writes while the other's files are being flushed.
            for side in [sample % 2, 1 - sample % 2] {
                let (program, line) = &lines[side];
                times[side].push(timed(|| self.run(program, line, &self.repo))?);
            }
        }
        Ok(times)
    }

    /// The call that the daemon makes at the end of a turn.
    fn recording(&self) -> Result<[Vec<Duration>; 2]> {
        let (git, path) =
            (Git::new(self.environment()), self.folder.path().join("muster/worktrees/large/w0"));
        let checkout =
            Checkout { git: &git, root: &self.repo, path: &path, branch: None, key: "bench" };
        let (mut times, mut latest) = ([Vec::new(), Vec::new()], None);
        for sample in 0..CHECKPOINT_SAMPLES {
            fs::write(path.join("part0/module0/file0"), format!("edit {sample}\n"))?;
            times[0].push(timed(|| {
                latest = Some(
                    checkout.checkpoint(latest.as_ref(), None)?.ok_or("the edit was not seen")?,
                );
                Ok(())
            })?);
            times[1].push(timed(|| self.run("git", "status", &path))?);
        }
        Ok(times)
    }

    fn environment(&self) -> Vec<(String, String)> {
        let home = self.folder.path().display();
        let variables = [
            ("PATH", std::env::var("PATH").unwrap_or_default()),
            ("HOME", home.to_string()),
            ("MUSTER_HOME", format!("{home}/muster")),
            ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ];
        variables.map(|(name, value)| (name.to_owned(), value)).into()
    }

    fn run(&self, program: &str, line: &str, folder: &Path) -> Result<()> {
        let mut command = Command::new(program);
        let output = command
            .args(line.split(' '))
            .current_dir(folder)
            .env_clear()
            .envs(self.environment())
            .output()?;
        match output.status.success() {
            true => Ok(()),
            false => {
                Err(format!("{program} {line}: {}", String::from_utf8_lossy(&output.stderr)).into())
            }
        }
    }
}

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = self.run(MUSTER, "daemon stop", &self.repo);
    }
}
