//! Files that a test puts in place, or that muster left.

use std::fs;
use std::path::{Path, PathBuf};

use super::Fleet;

/// Makes the folders above it too.
#[track_caller]
pub fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, bytes).unwrap();
}

#[track_caller]
pub fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

/// Everything below `folder` that is no folder, in order. Links are not followed.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        match entry.file_type() {
            Ok(kind) if kind.is_dir() => files.extend(files_below(&entry.path())),
            _ => files.push(entry.path()),
        }
    }
    files.sort();
    files
}

impl Fleet {
    /// The files of the home in which a search finds this text.
    pub fn files_holding(&self, text: &str) -> Vec<PathBuf> {
        let holds = |file: &PathBuf| {
            let is_plain =
                file.symlink_metadata().is_ok_and(|it| it.is_file()) && !file.ends_with("ballast");
            is_plain && String::from_utf8_lossy(&fs::read(file).unwrap_or_default()).contains(text)
        };
        files_below(&self.home).into_iter().filter(holds).collect()
    }

    #[track_caller]
    pub fn assert_no_file_holds(&self, text: &str) {
        assert_eq!(self.files_holding(text), [] as [PathBuf; 0], "these hold {text:?}");
    }
}
