//! Throwaway repositories, under a throwaway HOME, for this crate's tests.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::Git;

pub(crate) struct Sandbox {
    pub(crate) dir: PathBuf,
    pub(crate) git: Git,
    _guard: TempDir,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let guard = tempfile::tempdir().unwrap();
        let dir = guard.path().canonicalize().unwrap();
        let config = "[user]\nname = Test\nemail = test@example.com\n\
                      [protocol \"file\"]\nallow = always\n";
        fs::write(dir.join(".gitconfig"), config).unwrap();
        Self { git: Git::new(environment(&dir)), dir, _guard: guard }
    }

    /// One for each way in which git stores refs. Before git 2.47, both use files.
    pub(crate) fn for_each_ref_format() -> [Self; 2] {
        ["files", "reftable"].map(|format| {
            let sandbox = Self::new();
            sandbox.run(&sandbox.dir, &["config", "--global", "init.defaultRefFormat", format]);
            sandbox
        })
    }

    /// A repository with one commit on `trunk`.
    pub(crate) fn repository(&self, name: &str) -> PathBuf {
        let root = self.dir.join(name);
        self.run(&self.dir, &["init", "--initial-branch=trunk", "--", name]);
        self.commit(&root, "file.txt", "one\n");
        root
    }

    pub(crate) fn commit(&self, checkout: &Path, file: &str, text: &str) -> String {
        fs::write(checkout.join(file), text).unwrap();
        self.run(checkout, &["add", "--all"]);
        self.run(checkout, &["commit", "--message", &format!("Write {file}")]);
        self.run(checkout, &["rev-parse", "HEAD"])
    }

    pub(crate) fn run(&self, dir: &Path, args: &[&str]) -> String {
        let mut command = Command::new("git");
        command.args(args).current_dir(dir).env_clear().envs(environment(&self.dir));
        let output = command.output().unwrap();
        assert!(output.status.success(), "{args:?}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap().trim_end().to_owned()
    }

    /// A child writes the script: while this process had it open, a fork by another test could
    /// make it "text file busy".
    pub(crate) fn script(&self, path: &Path, body: &str) {
        let write =
            r#"mkdir -p "${1%/*}" && printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        let mut command = Command::new("/bin/sh");
        command.args(["-c", write, "sh"]).arg(path).arg(body);
        assert!(command.env_clear().envs(environment(&self.dir)).status().unwrap().success());
    }
}

pub(crate) fn environment(home: &Path) -> Vec<(String, String)> {
    let variables = [
        ("PATH", std::env::var("PATH").unwrap()),
        ("HOME", home.display().to_string()),
        ("GIT_CONFIG_NOSYSTEM", "1".to_owned()),
        ("GIT_CEILING_DIRECTORIES", home.parent().unwrap().display().to_string()),
    ];
    variables.map(|(name, value)| (name.to_owned(), value)).into()
}

pub(crate) fn wait_for(path: &Path) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !path.exists() {
        assert!(Instant::now() < deadline, "{} never appeared", path.display());
        std::thread::sleep(Duration::from_millis(10));
    }
}
