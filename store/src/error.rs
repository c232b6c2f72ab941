//! What can go wrong with the log, and what a person can do about it.

use std::io;
use std::path::{Path, PathBuf};

use muster_events::{Hinted, Seq, shell_quoted};

use crate::base::Archives;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("The log in {} is damaged: {damage}", .folder.display())]
    Damaged { folder: PathBuf, damage: String },
    #[error("The log in {} was written by a newer muster: {sign}", .folder.display())]
    Newer { folder: PathBuf, sign: String },
    #[error("The log in {} is in use by another process", .folder.display())]
    InUse { folder: PathBuf },
    #[error("The log in {} is closed after a failed write", .folder.display())]
    Closed { folder: PathBuf },
    #[error("Cannot {action} in {}", .folder.display())]
    Io { action: &'static str, folder: PathBuf, source: io::Error },
    /// Nothing of the group was written, and the log is still open.
    #[error("Cannot append record {seq}: {reason}")]
    Refused { seq: Seq, reason: String },
    #[error("There is no record {seq}: the log ends at {head}")]
    NoRecord { seq: Seq, head: Seq },
    /// `file` is `None` where the archive has left muster's folder.
    #[error("Record {seq} has been archived")]
    Archived { seq: Seq, file: Option<PathBuf> },
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Self::Io { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded))
    }
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        Some(match self {
            Self::Damaged { .. } => {
                "The files have been kept, and sessions run on. `muster log recover` \
                rebuilds the log from what is left, and says what was lost."
                    .to_owned()
            }
            Self::Newer { .. } => "Update muster. No record has been changed.".to_owned(),
            Self::InUse { .. } => {
                "Only one daemon can use a log. Stop the other one, or set MUSTER_HOME to another \
                 folder."
                    .to_owned()
            }
            Self::Closed { .. } => {
                "Check that the disk has room, which `muster gc` can make, and can be written to. \
                 Then try again."
                    .to_owned()
            }
            Self::Io { .. } if self.is_disk_full() => {
                "Free some space on that disk, then try again. Nothing acknowledged has been lost."
                    .to_owned()
            }
            Self::Io { .. } => {
                "Check that the folder is yours and that its disk can be written to.".to_owned()
            }
            Self::Refused { .. } => "This is a bug in muster. Please report it.".to_owned(),
            Self::NoRecord { .. } => "`muster log` lists the records.".to_owned(),
            Self::Archived { seq, file: Some(file) } => format!(
                "It is in {}. See it with: muster replay --from {} --at {seq}",
                file.display(),
                shell_quoted(&file.to_string_lossy())
            ),
            Self::Archived { file: None, .. } => "Its file is not among this home's archives. If \
                you have it elsewhere, `muster replay --from FILE` shows it."
                .to_owned(),
        })
    }
}

/// A failure that does not yet know its folder, or what was being attempted.
#[derive(Debug)]
pub(crate) enum Fault {
    Damaged(String),
    Newer(String),
    InUse,
    Closed,
    Io(io::Error),
    Refused { seq: Seq, reason: String },
    Archived(Seq),
}

impl Fault {
    pub fn in_record(seq: Seq, flaw: &str) -> Self {
        Self::Damaged(format!("record {seq} {flaw}"))
    }

    pub fn during(self, action: &'static str, folder: &Path) -> Error {
        let folder = folder.to_owned();
        match self {
            Self::Damaged(damage) => Error::Damaged { folder, damage },
            Self::Newer(sign) => Error::Newer { folder, sign },
            Self::InUse => Error::InUse { folder },
            Self::Closed => Error::Closed { folder },
            Self::Io(source) => Error::Io { action, folder, source },
            Self::Refused { seq, reason } => Error::Refused { seq, reason },
            Self::Archived(seq) => {
                Error::Archived { seq, file: Archives::of(&folder).holding(seq) }
            }
        }
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

impl From<sled::Error> for Fault {
    fn from(error: sled::Error) -> Self {
        match error {
            sled::Error::Io(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                Self::Damaged("the database is cut short".to_owned())
            }
            // sled's copy of an error has only the debug form of its message.
            sled::Error::Io(error) if error.kind() == io::ErrorKind::StorageFull => {
                Self::Io(rustix::io::Errno::NOSPC.into())
            }
            sled::Error::Io(error) => Self::Io(error),
            other => Self::Damaged(format!("the database cannot be read ({other})")),
        }
    }
}
