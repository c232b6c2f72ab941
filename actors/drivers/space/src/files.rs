//! Files as the disk sees them. No link is followed.

use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use muster_home::Home;
use walkdir::WalkDir;

pub(crate) struct Found {
    pub path: PathBuf,
    pub about: Metadata,
}

impl Found {
    /// The room that it takes, which for a sparse file is less than its length.
    pub fn bytes(&self) -> u64 {
        self.about.blocks().saturating_mul(512)
    }

    pub fn modified(&self) -> SystemTime {
        self.about.modified().unwrap_or_else(|_| SystemTime::now())
    }
}

/// `top` and all that is below it, except folders. What cannot be read is left out.
pub(crate) fn below(top: &Path) -> impl Iterator<Item = Found> + use<> {
    let entries = WalkDir::new(top).follow_root_links(false).into_iter().flatten();
    let files = entries.filter(|entry| !entry.file_type().is_dir());
    files.filter_map(|entry| Some(Found { about: entry.metadata().ok()?, path: entry.into_path() }))
}

/// The plain files below `folder`, oldest first.
pub(crate) fn oldest_first(folder: &Path) -> Vec<Found> {
    let mut files: Vec<_> = below(folder).filter(|it| it.about.is_file()).collect();
    files.sort_by_key(Found::modified);
    files
}

/// On the disk that has the log. `None` if that does not say.
pub fn free_bytes(home: &Home) -> Option<u64> {
    let disk = home.state_dir().ancestors().find_map(|it| rustix::fs::statvfs(it).ok())?;
    (disk.f_blocks > 0).then(|| disk.f_bavail.saturating_mul(disk.f_frsize))
}
