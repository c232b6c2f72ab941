//! Replaces one of an agent's files with a shorter one, by one rename, and keeps backups of it.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use muster_events::Problem;
use tempfile::NamedTempFile;

use super::{changed, failed};
use crate::transcript::Stamp;
use crate::with_suffix;

/// `FILE.bak`, `FILE.bak.2` and so on, so that no run overwrites the original.
pub fn backups(path: &Path) -> impl Iterator<Item = PathBuf> {
    let later = (2..).map(move |number: u32| with_suffix(path, &format!(".bak.{number}")));
    [with_suffix(path, ".bak")].into_iter().chain(later)
}

/// A second name for the file costs no room, and would catch even a late write.
pub fn back_up(path: &Path) -> io::Result<()> {
    let free = backups(path).find(|backup| backup.symlink_metadata().is_err());
    let backup = free.ok_or(ErrorKind::AlreadyExists)?;
    fs::hard_link(path, &backup).or_else(|_| fs::copy(path, &backup).map(drop))?;
    File::open(backup)?.sync_all()
}

/// A file's new content, on disk beside it.
pub struct Draft {
    pub path: PathBuf,
    file: NamedTempFile,
    saved: u64,
}

/// `edit` gives a shorter line for those that are to change. The draft has the file's mode and
/// time, so the conversation stays as private and as old as it was.
pub fn rewrite(path: &Path, edit: impl FnMut(&[u8]) -> Option<Vec<u8>>) -> Result<Draft, Problem> {
    let write = || {
        let old = path.metadata()?;
        let file = NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        let saved = copy(path, &mut BufWriter::new(file.as_file()), edit)?;
        file.as_file().set_permissions(old.permissions())?;
        file.as_file().set_modified(old.modified()?)?;
        file.as_file().sync_all()?;
        Ok(Draft { path: path.to_owned(), file, saved })
    };
    write().map_err(failed("rewrite", path))
}

impl Draft {
    /// Takes the file's place, if that is still as `stamp` says. Returns how much smaller it is.
    pub fn replace(self, stamp: Stamp) -> Result<u64, Problem> {
        if Stamp::of(&self.path).ok() != Some(stamp) {
            return Err(changed());
        }
        if self.saved > 0 {
            let folder = self.path.parent().unwrap_or(&self.path);
            let replaced = self.file.persist(&self.path).map_err(|error| error.error);
            (replaced.and_then(|_| File::open(folder)?.sync_all()))
                .map_err(failed("replace", &self.path))?;
        }
        Ok(self.saved)
    }
}

/// Returns by how many bytes the copy is shorter.
pub fn copy(
    path: &Path,
    to: &mut impl Write,
    mut edit: impl FnMut(&[u8]) -> Option<Vec<u8>>,
) -> io::Result<u64> {
    let (mut from, mut line, mut saved) = (BufReader::new(File::open(path)?), Vec::new(), 0);
    while from.read_until(b'\n', &mut line)? > 0 {
        let shorter = edit(&line).filter(|edited| edited.len() < line.len());
        let written = shorter.as_ref().unwrap_or(&line);
        saved += (line.len() - written.len()) as u64;
        to.write_all(written)?;
        line.clear();
    }
    to.flush()?;
    Ok(saved)
}
