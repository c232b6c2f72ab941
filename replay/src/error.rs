//! Why a replay can fail.

use std::io;
use std::path::PathBuf;

use muster_events::{Hinted, Seq};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] muster_store::Error),
    #[error("The snapshot at record {seq} differs from a replay of the log")]
    SnapshotDiffers { seq: Seq, folder: PathBuf },
    #[error("Cannot read line {line} of {name}: {flaw}")]
    BadLine { name: String, line: u64, flaw: String },
    #[error("Line {line} of {name} was written by a newer muster: {sign}")]
    NewerLine { name: String, line: u64, sign: String },
    #[error("Cannot {action}")]
    Io { action: String, source: io::Error },
    #[error("The log begins after record {seq}, with a state that another version of muster saved")]
    BaseUnreadable { seq: Seq, folder: PathBuf },
}

impl Error {
    pub(crate) fn during(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        |source| Self::Io { action: action.into(), source }
    }
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Store(error) => error.hint(),
            Self::SnapshotDiffers { folder, .. } => Some(format!(
                "Snapshots are only a cache. Stop the daemon and delete {}, and please report this.",
                folder.display()
            )),
            Self::BadLine { .. } => Some(
                "Nothing has been changed. Use a whole, unedited file from `muster log export` or \
                 `muster log archive`."
                    .to_owned(),
            ),
            Self::NewerLine { .. } => Some("Update muster. Nothing has been changed.".to_owned()),
            Self::Io { .. } => Some("Check the path, and that the disk has room.".to_owned()),
            Self::BaseUnreadable { folder, .. } => Some(format!(
                "It can be rebuilt from the earlier archives. Put them back into {}.",
                folder.display()
            )),
        }
    }
}
