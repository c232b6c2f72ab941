//! The log's folder: private to its user, held by one process, and marked with its format.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use crate::error::Fault;

/// Goes up when an older build would misread the files.
const FORMAT: u32 = 1;
const FORMAT_FILE: &str = "format";
const FORMAT_PREFIX: &str = "muster log ";

/// Keeps other processes out for as long as it lives.
pub struct Lock(File);

impl Lock {
    pub fn take(path: &Path) -> Result<Self, Fault> {
        let file = File::open(path)?;
        match file.try_lock() {
            Ok(()) => Ok(Self(file)),
            Err(TryLockError::WouldBlock) => Err(Fault::InUse),
            Err(TryLockError::Error(error)) => Err(error.into()),
        }
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child that is being spawned shares the descriptor for a moment.
        if let Err(error) = self.0.unlock() {
            tracing::debug!(%error, "cannot unlock the log");
        }
    }
}

/// Whether a log has been completely made here. Fails for one that this build cannot read.
pub fn is_formatted(folder: &Path) -> Result<bool, Fault> {
    let Some(bytes) = read_if_present(&folder.join(FORMAT_FILE))? else { return Ok(false) };
    let text = String::from_utf8_lossy(&bytes);
    match text.strip_prefix(FORMAT_PREFIX).and_then(|number| number.trim().parse::<u32>().ok()) {
        Some(FORMAT) => Ok(true),
        Some(format) if format > FORMAT => {
            Err(Fault::Newer(format!("its format is {format}, and this one reads {FORMAT}")))
        }
        _ => Err(Fault::Damaged(format!("its file `{FORMAT_FILE}` is garbled"))),
    }
}

/// Makes the folder and its files' names durable, then marks it as a log.
pub fn mark_formatted(folder: &Path) -> io::Result<()> {
    let draft = folder.join("format.new");
    let mut file = open_private(&draft)?;
    writeln!(file, "{FORMAT_PREFIX}{FORMAT}")?;
    sync_with_entries(folder)?;
    fs::rename(draft, folder.join(FORMAT_FILE))?;
    sync(folder)
}

pub fn create_private(folder: &Path) -> io::Result<()> {
    let folder = std::path::absolute(folder)?;
    let missing = folder.ancestors().take_while(|folder| !folder.exists()).count();
    DirBuilder::new().recursive(true).mode(0o700).create(&folder)?;
    fs::set_permissions(&folder, Permissions::from_mode(0o700))?;
    folder.ancestors().skip(1).take(missing).try_for_each(sync)
}

/// sled creates its files with whatever the umask allows.
pub fn make_contents_private(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let mode = match entry.file_type()? {
            kind if kind.is_dir() => 0o700,
            kind if kind.is_file() => 0o600,
            _ => continue,
        };
        fs::set_permissions(entry.path(), Permissions::from_mode(mode))?;
    }
    Ok(())
}

/// Opens a file for writing, creating it if need be and keeping what it holds.
pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(false).mode(0o600).open(path)
}

pub fn read_if_present(path: &Path) -> io::Result<Option<Vec<u8>>> {
    if_present(fs::read(path))
}

pub fn if_present<T>(outcome: io::Result<T>) -> io::Result<Option<T>> {
    match outcome {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// Moves everything in `from` into `to`, durably, and then removes `from`.
pub fn move_entries(from: &Path, to: &Path) -> io::Result<()> {
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        fs::rename(entry.path(), to.join(entry.file_name()))?;
    }
    sync(to)?;
    fs::remove_dir(from)
}

pub fn sync_with_entries(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        if_present(sync(&entry?.path()))?;
    }
    sync(folder)
}

pub fn sync(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_all()
}
