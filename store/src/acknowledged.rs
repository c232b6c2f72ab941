//! The last acknowledged record, noted outside sled so that a lost tail cannot go unnoticed.
//!
//! The note is written after the records are durable and is not synced. So it is never ahead of
//! the log, and after a power cut it may be behind, torn or empty.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::path::Path;

use muster_events::Seq;
use serde::{Deserialize, Serialize};

use crate::encoding::{self, Hash};
use crate::folder;

const FILE: &str = "acknowledged";
/// One sector, so that every note replaces the last in place, also on a full disk.
const FILE_BYTES: usize = 512;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Acknowledged {
    pub seq: Seq,
    pub hash: Hash,
    /// How many bytes sled had ever logged.
    pub position: u64,
    pub database_bytes: u64,
}

impl Acknowledged {
    pub fn read(folder: &Path) -> io::Result<Option<Self>> {
        let Some(bytes) = folder::read_if_present(&folder.join(FILE))? else { return Ok(None) };
        let note = bytes.split_first().and_then(|(&length, rest)| rest.get(..length.into()));
        Ok(note.and_then(encoding::decode_checked))
    }

    pub fn open_file(folder: &Path) -> io::Result<File> {
        folder::open_private(&folder.join(FILE))
    }

    pub fn write(&self, file: &File) -> io::Result<()> {
        let note = encoding::encode_checked(self)?;
        let mut bytes = vec![u8::try_from(note.len()).map_err(io::Error::other)?];
        bytes.extend(note);
        bytes.resize(FILE_BYTES, 0);
        file.write_all_at(&bytes, 0)
    }
}
