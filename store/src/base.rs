//! Where a log begins once its older records have left it, and the files that they went to.

use std::fs;
use std::io::{self, Write};
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use muster_events::Seq;
use serde::{Deserialize, Serialize};

use crate::encoding;
use crate::error::Fault;
use crate::folder;
use crate::log::Head;

const FILE: &str = "base";
const EXTENSION: &str = ".jsonl";

/// Unlike a snapshot, this is part of the log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Base {
    /// The last record that has left.
    pub end: Head,
    /// What those records led to, in a form that the store does not look into.
    pub state: Vec<u8>,
}

impl Base {
    pub(crate) fn read(log_dir: &Path) -> Result<Option<Self>, Fault> {
        let garbled = || Fault::Damaged(format!("its file `{FILE}` is garbled"));
        let bytes = folder::read_if_present(&log_dir.join(FILE))?;
        bytes.map(|bytes| encoding::decode_checked(&bytes).ok_or_else(garbled)).transpose()
    }

    pub(crate) fn write(&self, log_dir: &Path) -> io::Result<()> {
        let mut file = folder::open_private(&log_dir.join(FILE))?;
        file.write_all(&encoding::encode_checked(self)?)?;
        file.sync_all()
    }
}

/// The folder of archive files, beside the log's.
#[derive(Clone, Debug)]
pub struct Archives(PathBuf);

impl Archives {
    pub fn of(log_dir: &Path) -> Self {
        Self(log_dir.with_file_name("archives"))
    }

    pub fn at(folder: impl Into<PathBuf>) -> Self {
        Self(folder.into())
    }

    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The hash keeps the archives of two logs apart.
    pub fn name(first: Seq, last: Head) -> String {
        format!("{first:012}{}", name_ending(last))
    }

    /// Oldest first.
    pub fn files(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.0).into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|entry| entry.path()).collect();
        files.retain(|file| range_of(file).is_some());
        files.sort();
        files
    }

    pub fn ending_at(&self, last: Head) -> Option<PathBuf> {
        let ending = name_ending(last);
        self.files().into_iter().find(|file| file.to_string_lossy().ends_with(&ending))
    }

    pub fn holding(&self, seq: Seq) -> Option<PathBuf> {
        self.files().into_iter().rfind(|file| range_of(file).is_some_and(|it| it.contains(&seq)))
    }
}

fn name_ending(last: Head) -> String {
    format!("-{:012}-{}{EXTENSION}", last.seq, &blake3::Hash::from(last.hash).to_hex()[..8])
}

fn range_of(file: &Path) -> Option<RangeInclusive<Seq>> {
    let mut parts = file.file_name()?.to_str()?.strip_suffix(EXTENSION)?.split('-');
    Some(parts.next()?.parse().ok()?..=parts.next()?.parse().ok()?)
}
