//! Why a replay can fail.

use std::path::PathBuf;

use muster_events::{Hinted, Seq};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] muster_store::Error),
    #[error("The snapshot at record {seq} differs from a replay of the log")]
    SnapshotDiffers { seq: Seq, folder: PathBuf },
}

impl Hinted for Error {
    fn hint(&self) -> Option<String> {
        match self {
            Self::Store(error) => error.hint(),
            Self::SnapshotDiffers { folder, .. } => Some(format!(
                "Snapshots are only a cache. Stop the daemon and delete {}, and please report this.",
                folder.display()
            )),
        }
    }
}
