//! Changes to files that either happen whole or can be repeated.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::{Error, Result};

pub(crate) fn rename(from: &Path, to: &Path) -> Result<()> {
    let made = to.parent().map_or(Ok(()), fs::create_dir_all);
    made.and_then(|()| fs::rename(from, to)).map_err(Error::file("move", from))
}

pub(crate) fn write(file: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let draft = file.with_extension("muster-draft");
    fs::write(&draft, bytes)
        .and_then(|()| fs::rename(draft, file))
        .map_err(Error::file("write", file))
}

pub(crate) fn remove(path: &Path, how: fn(PathBuf) -> io::Result<()>) -> Result<()> {
    match how(path.to_owned()) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(())
        }
        outcome => outcome.map_err(Error::file("remove", path)),
    }
}

pub(crate) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}
