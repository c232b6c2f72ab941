//! A fleet's repositories, and the `git` that works on them.

use std::fs;
use std::path::{Path, PathBuf};

use super::Fleet;

impl Fleet {
    /// A new repository below the root, with one commit.
    pub fn repository(&self, name: &str) -> PathBuf {
        let folder = self.root.join(name);
        fs::create_dir_all(&folder).unwrap();
        self.git(&folder, &["init", "--quiet"]);
        self.commit(&folder, "README.md");
        folder
    }

    /// Commits a new file, and returns the commit.
    pub fn commit(&self, checkout: &Path, file: &str) -> String {
        fs::write(checkout.join(file), file).unwrap();
        self.git(checkout, &["add", file]);
        self.git(checkout, &["commit", "--quiet", "--message", file]);
        self.tip(checkout, "HEAD")
    }

    pub fn commit_all(&self, checkout: &Path) {
        self.git(checkout, &["add", "--all"]);
        self.git(checkout, &["commit", "--quiet", "--message", "Work"]);
    }

    pub fn tip(&self, folder: impl AsRef<Path>, name: &str) -> String {
        self.git(folder, &["rev-parse", name])
    }

    #[track_caller]
    pub fn git(&self, folder: impl AsRef<Path>, args: &[&str]) -> String {
        self.command(&self.bin("git"), args).cwd(folder).ok().trim().to_owned()
    }

    /// From now on, these shell lines run before each git, with its arguments. They may exit.
    pub fn before_git(&self, lines: &str) {
        let git = self.bin("git").read_link().unwrap();
        self.install("git", &format!("{lines}\nexec '{}' \"$@\"", git.display()));
    }

    /// From now on, each git adds its folder and arguments to the file that this returns.
    pub fn note_git_calls(&self) -> PathBuf {
        let calls = self.root.join("git-calls");
        self.before_git(&format!("echo \"$PWD $*\" >> '{}'", calls.display()));
        calls
    }
}
