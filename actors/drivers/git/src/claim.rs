//! A note beside a worktree's folder which says that muster has begun to make it.
//!
//! It is written once the path is known to be free and before anything is made, and removed when
//! the worktree is whole or gone. So after a crash it tells muster's remains from the user's things.

use std::ffi::OsString;
use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::{Error, Result};

pub(crate) struct Claim {
    file: PathBuf,
    /// The reflog message of the branch that this attempt makes, and of no other.
    pub(crate) mark: String,
}

impl Claim {
    /// The claim that an earlier attempt at the same worktree left.
    pub(crate) fn find(path: &Path, common: &Path, branch: &str) -> Result<Option<Self>> {
        let file = file_for(path);
        let text = match fs::read_to_string(&file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            text => text.map_err(Error::file("read", &file))?,
        };
        let mark = text.strip_suffix(&subject(common, branch));
        Ok(mark.map(|mark| Self { file, mark: mark.to_owned() }))
    }

    pub(crate) fn write(path: &Path, common: &Path, branch: &str) -> io::Result<Self> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let mark = format!("branch: Created by muster ({}-{now})", std::process::id());
        let file = file_for(path);
        fs::write(&file, format!("{mark}{}", subject(common, branch)))?;
        Ok(Self { file, mark })
    }

    pub(crate) fn release(self) -> Result<()> {
        fs::remove_file(&self.file).map_err(Error::file("remove", &self.file))
    }
}

fn file_for(path: &Path) -> PathBuf {
    let mut name = OsString::from(".");
    name.push(path.file_name().unwrap_or_default());
    name.push(".claim");
    path.with_file_name(name)
}

fn subject(common: &Path, branch: &str) -> String {
    format!("\n{branch}\n{}\n", common.display())
}
