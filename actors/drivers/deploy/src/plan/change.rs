//! One file or link, as it was read and as it should be.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use muster_events::Problem;
use muster_events::limits::DEPLOYED_FILE_BYTES_MAX;
use muster_home::files;
use similar::TextDiff;

use crate::ledger::Ledger;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    pub path: PathBuf,
    /// Then the contents below are its target.
    pub(crate) is_link: bool,
    /// `None` where there is nothing.
    pub(crate) before: Option<String>,
    pub(crate) after: Option<String>,
}

impl Change {
    /// `create`, `update` or `remove`.
    pub fn action(&self) -> &'static str {
        match (&self.before, &self.after) {
            (None, _) => "create",
            (_, None) => "remove",
            _ => "update",
        }
    }

    /// muster's own record, which tells a person nothing that the other changes do not.
    pub fn is_ledger(&self) -> bool {
        self.path.parent().is_some_and(|folder| self.path == Ledger::file(folder))
    }

    /// With no lines of context, which in an agent's settings may hold secrets.
    pub fn diff(&self) -> String {
        let shown = |content: &Option<String>| match content {
            Some(target) if self.is_link => format!("link to {target}\n"),
            content => content.clone().unwrap_or_default(),
        };
        let (before, after, name) =
            (shown(&self.before), shown(&self.after), self.path.to_string_lossy());
        let diff = TextDiff::from_lines(&before, &after);
        diff.unified_diff().context_radius(0).header(&name, &name).to_string()
    }

    pub(crate) fn check_unchanged(&self) -> Result<(), Problem> {
        let present = if self.is_link { read_link(&self.path) } else { read(&self.path) }?;
        if present == self.before {
            return Ok(());
        }
        Err(Problem::new(format!("{} changed while muster was planning", self.path.display()))
            .hint("Deploy again."))
    }

    pub(crate) fn make(&self) -> Result<(), Problem> {
        self.check_unchanged()?;
        let made = match &self.after {
            None => fs::remove_file(&self.path),
            Some(target) if self.is_link => {
                fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
                    .and_then(|()| files::replace_symlink(Path::new(target), &self.path))
            }
            Some(text) => files::write_through_links(&self.path, text.as_bytes()),
        };
        made.map_err(|error| failure("write", &self.path, &error))
    }
}

pub fn read(path: &Path) -> Result<Option<String>, Problem> {
    let text = fs::metadata(path).and_then(|about| {
        if !about.is_file() || about.len() > DEPLOYED_FILE_BYTES_MAX {
            let most = DEPLOYED_FILE_BYTES_MAX >> 20;
            return Err(io::Error::other(format!("it is not a plain file of up to {most} MiB")));
        }
        let mut text = String::new();
        fs::File::open(path)?.read_to_string(&mut text).map(|_| text)
    });
    unless_missing(path, text)
}

/// Anything else in a link's place is the user's own, and not even `--force` replaces it.
pub fn read_link(path: &Path) -> Result<Option<String>, Problem> {
    match path.read_link() {
        Err(error) if error.kind() == ErrorKind::InvalidInput => {
            Err(Problem::new(format!("{} is there already, and is not a link", path.display()))
                .hint("Move it away, or give your skill another name."))
        }
        target => unless_missing(path, target.map(|target| target.display().to_string())),
    }
}

fn unless_missing(path: &Path, read: io::Result<String>) -> Result<Option<String>, Problem> {
    match read {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        read => read.map(Some).map_err(|error| failure("read", path, &error)),
    }
}

pub fn failure(verb: &str, path: &Path, error: &io::Error) -> Problem {
    Problem::new(format!("Cannot {verb} {}", path.display()))
        .because(error)
        .hint("Check that path and its permissions, and deploy again.")
}
