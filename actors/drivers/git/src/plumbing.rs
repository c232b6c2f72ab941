//! Runs git for muster's own bookkeeping, where no hook, signature or missing name may interfere.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{Seek, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};

use crate::program::{failure, finish};
use crate::turns::retrying;
use crate::{Error, Git, Result};

/// `--no-verify` would still run some hooks. Filters do run, since they define what git stores.
/// A file system monitor would start a process that stands in the checkout.
const SETTINGS: [&str; 3] = ["core.hooksPath=/dev/null", "core.safecrlf=false", "core.fsmonitor="];
const IDENTITY: [(&str, &str); 4] = [
    ("GIT_AUTHOR_NAME", "muster"),
    ("GIT_AUTHOR_EMAIL", "muster@localhost"),
    ("GIT_COMMITTER_NAME", "muster"),
    ("GIT_COMMITTER_EMAIL", "muster@localhost"),
];

#[derive(Clone, Copy)]
pub(crate) struct Plumbing<'a> {
    pub(crate) git: &'a Git,
    pub(crate) dir: &'a Path,
    /// Stands in for the checkout's own index.
    pub(crate) index: Option<&'a Path>,
    /// The git folder of a checkout that no longer finds it by itself.
    pub(crate) git_dir: Option<&'a Path>,
}

impl Git {
    pub(crate) fn plumbing<'a>(&'a self, dir: &'a Path) -> Plumbing<'a> {
        Plumbing { git: self, dir, index: None, git_dir: None }
    }
}

impl Plumbing<'_> {
    /// What git printed, or `None` if it ended with 1, which is how it says "no".
    pub(crate) fn test(&self, args: &[&str]) -> Result<Option<String>> {
        let output = self.call(args, &[], true)?;
        Ok(output.status.success().then(|| text(&output.stdout)))
    }

    /// What git printed, for a command that also has something to say when it ends with 1.
    pub(crate) fn answer(&self, args: &[&str]) -> Result<Vec<u8>> {
        Ok(self.call(args, &[], true)?.stdout)
    }

    pub(crate) fn text(&self, args: &[&str]) -> Result<String> {
        Ok(text(&self.feed(args, &[])?))
    }

    /// For commands with `-z`.
    pub(crate) fn paths(&self, args: &[&str]) -> Result<Vec<PathBuf>> {
        Ok(fields(&self.feed(args, &[])?).map(path).collect())
    }

    pub(crate) fn feed(&self, args: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        Ok(self.call(args, input, false)?.stdout)
    }

    pub(crate) fn resolve(&self, name: &str) -> Result<Option<String>> {
        self.test(&["rev-parse", "--verify", "--quiet", "--end-of-options", name])
    }

    pub(crate) fn tree_of(&self, commit: &str) -> Result<String> {
        self.text(&["rev-parse", "--verify", "--end-of-options", &format!("{commit}^{{tree}}")])
    }

    pub(crate) fn is_ancestor(&self, older: &str, newer: &str) -> Result<bool> {
        Ok(self.test(&["merge-base", "--is-ancestor", "--end-of-options", older, newer])?.is_some())
    }

    pub(crate) fn commit(&self, tree: &str, parents: &[&str], message: &str) -> Result<String> {
        let mut args = vec!["commit-tree", "--no-gpg-sign", tree];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent]));
        Ok(text(&self.feed(&args, format!("{message}\n").as_bytes())?))
    }

    pub(crate) fn empty_tree(&self) -> Result<String> {
        self.text(&["mktree"])
    }

    /// Newest first, one entry a line.
    pub(crate) fn reflog(&self, reference: &str, format: &str) -> Result<String> {
        let format = format!("--format={format}");
        self.text(&["log", "--walk-reflogs", "--no-show-signature", &format, reference, "--"])
    }

    /// Lets the index see that a file which was only touched is unchanged.
    pub(crate) fn refresh(&self) -> Result<()> {
        self.test(&["update-index", "-q", "--ignore-submodules", "--refresh"]).map(drop)
    }

    /// A command that meets another git's lock has done nothing, and is tried again.
    fn call(&self, args: &[&str], input: &[u8], may_say_no: bool) -> Result<Output> {
        retrying(Error::met_a_lock, || self.attempt(args, input, may_say_no))
    }

    fn attempt(&self, args: &[&str], input: &[u8], may_say_no: bool) -> Result<Output> {
        let settings = SETTINGS.iter().flat_map(|setting| ["-c", setting]);
        let args: Vec<_> = settings.chain(args.iter().copied()).collect();
        let mut command = self.git.command(self.dir, &args)?;
        command.envs(IDENTITY).env("GIT_OPTIONAL_LOCKS", "0").env("GIT_LITERAL_PATHSPECS", "1");
        command.envs(self.index.map(|index| ("GIT_INDEX_FILE", index)));
        if let Some(git_dir) = self.git_dir {
            command.env("GIT_DIR", git_dir).env("GIT_WORK_TREE", self.dir);
        }
        let stdin = match input {
            [] => Stdio::null(),
            _ => spool(input).map_err(Error::file("write in", &std::env::temp_dir()))?.into(),
        };
        command.env("LC_ALL", "C").stdin(stdin).stdout(Stdio::piped()).stderr(Stdio::piped());
        let output = finish(&mut command)?;
        match output.status.code() {
            Some(0) => Ok(output),
            Some(1) if may_say_no => Ok(output),
            _ => Err(failure(&command, &output)),
        }
    }
}

/// A file, because git would act on half of what came through a pipe if this process died.
fn spool(input: &[u8]) -> std::io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(input)?;
    file.rewind()?;
    Ok(file)
}

fn text(output: &[u8]) -> String {
    String::from_utf8_lossy(output.trim_ascii_end()).into_owned()
}

pub(crate) fn fields(output: &[u8]) -> impl Iterator<Item = &[u8]> {
    output.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub(crate) fn path(bytes: &[u8]) -> PathBuf {
    OsStr::from_bytes(bytes).into()
}

/// As `-z --stdin` wants them.
pub(crate) fn joined<'a>(paths: impl IntoIterator<Item = &'a PathBuf>) -> Vec<u8> {
    paths.into_iter().flat_map(|path| [path.as_os_str().as_bytes(), b"\0"].concat()).collect()
}
