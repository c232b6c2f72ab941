//! Closing, resuming, parking, reaping, undoing and checkpoints, on real repositories.

mod checkpoints;
mod closing;
mod others;
mod parking;
mod random;
mod reaping;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::files::{read, write};
use crate::harness::{Fleet, items};

/// A worktree of `demo` with no session.
struct Tree<'a> {
    fleet: &'a Fleet,
    name: String,
    path: PathBuf,
}

impl<'a> Tree<'a> {
    fn new(fleet: &'a Fleet, name: &str) -> Self {
        Self { fleet, name: name.to_owned(), path: fleet.worktree(name) }
    }

    /// With one commit, which `main` has merged.
    fn landed(fleet: &'a Fleet, name: &str) -> Self {
        let tree = Self::new(fleet, name);
        tree.commit(&format!("{name}.txt"));
        tree.merge();
        tree
    }

    fn merge(&self) {
        self.fleet.git(&self.fleet.repo, &["merge", "--quiet", "--no-edit", &self.branch()]);
    }

    fn branch(&self) -> String {
        format!("worktree-{}", self.name)
    }

    fn has_branch(&self) -> bool {
        !self.fleet.git(&self.fleet.repo, &["branch", "--list", &self.branch()]).is_empty()
    }

    #[track_caller]
    fn git(&self, line: &str) -> String {
        self.fleet.git(&self.path, &line.split(' ').collect::<Vec<_>>())
    }

    /// For a command that may stop at a conflict.
    fn try_git(&self, line: &str) {
        let args: Vec<_> = line.split(' ').collect();
        self.fleet.command(&self.fleet.bin("git"), &args).cwd(&self.path).run();
    }

    fn commit(&self, file: &str) -> String {
        self.fleet.commit(&self.path, file)
    }

    fn write(&self, file: &str, bytes: impl AsRef<[u8]>) {
        write(self.path.join(file), bytes);
    }

    #[track_caller]
    fn read(&self, file: &str) -> String {
        read(self.path.join(file))
    }

    #[track_caller]
    fn run(&self, verb: &str) -> Value {
        self.fleet.json(&[verb, &self.name])
    }

    #[track_caller]
    fn refusal(&self, verb: &str) -> String {
        self.fleet.muster(&[verb, &self.name]).fails(1)
    }

    /// As `ls` has it.
    fn row(&self) -> Value {
        let mut rows = items(&self.fleet.json(&["ls", "--commits"])).into_iter();
        rows.find(|row| row["path"] == self.path.to_str().unwrap()).unwrap_or_default()
    }

    /// Its files, its index, and where HEAD is.
    fn everything(&self) -> (Files, String) {
        let asked = ["ls-files -v --stage", "rev-parse HEAD --symbolic-full-name HEAD"];
        (files(&self.path), asked.map(|line| self.git(line)).join("\n"))
    }

    /// Closes and resumes it, which must change nothing. Returns what `close` said.
    #[track_caller]
    fn survives_a_close(&self) -> Value {
        let before = self.everything();
        let closed = self.run("close");
        assert!(closed["state"] == "parked" && !self.path.exists(), "{closed}");
        self.fleet.git(&self.fleet.repo, &["worktree", "prune"]);
        self.fleet.git(&self.fleet.repo, &["gc", "--quiet", "--prune=now"]);
        self.run("resume");
        assert_eq!(self.everything(), before);
        self.git("fsck --no-dangling");
        closed
    }
}

/// The permissions and bytes of each file, link and folder, but for git's own.
type Files = BTreeMap<PathBuf, (u32, String)>;

fn files(top: &Path) -> Files {
    let (mut found, mut folders) = (Files::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).unwrap().flatten().filter(|it| it.file_name() != ".git") {
            let (path, about) = (entry.path(), entry.metadata().unwrap());
            let link = path.read_link().map(|target| target.into_os_string().into_vec());
            let bytes = link.or_else(|_| fs::read(&path)).unwrap_or_default();
            let content = (about.permissions().mode(), bytes.escape_ascii().to_string());
            found.insert(path.strip_prefix(top).unwrap().to_owned(), content);
            folders.extend(about.is_dir().then_some(path));
        }
    }
    found
}

fn ignore(fleet: &Fleet, patterns: &str) {
    fs::write(fleet.repo.join(".gitignore"), patterns).unwrap();
    fleet.git(&fleet.repo, &["add", ".gitignore"]);
    fleet.git(&fleet.repo, &["commit", "--quiet", "--message", "Ignore"]);
}

/// Every hook that a commit, an index or a checkout could run refuses.
fn failing_hooks(fleet: &Fleet) -> PathBuf {
    let hooks = fleet.root.join("hooks");
    fs::create_dir(&hooks).unwrap();
    fleet.write_script(&hooks.join("pre-commit"), "exit 1");
    for name in ["prepare-commit-msg", "commit-msg", "reference-transaction", "post-checkout"] {
        fs::hard_link(hooks.join("pre-commit"), hooks.join(name)).unwrap();
    }
    hooks
}
