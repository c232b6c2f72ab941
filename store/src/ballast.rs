//! A file that holds room for the log, because sled cannot open without writing.

use std::fs;
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use muster_events::limits::BALLAST_BYTES;
use rustix::fs::{FallocateFlags, fallocate, statvfs};

use crate::folder;

pub struct Ballast {
    folder: PathBuf,
    path: PathBuf,
    held: bool,
}

impl Ballast {
    pub fn of(folder: &Path) -> Self {
        let path = folder.join("ballast");
        let held = fs::metadata(&path).is_ok_and(|file| file.blocks() * 512 >= BALLAST_BYTES);
        Self { folder: folder.to_owned(), path, held }
    }

    /// Whether that freed anything.
    pub fn give_up(&mut self) -> bool {
        self.held = false;
        fs::remove_file(&self.path).is_ok()
    }

    pub fn disk_is_nearly_full(&self) -> bool {
        self.free_bytes() < BALLAST_BYTES / 2
    }

    /// Puts the ballast back if it has been given up and the disk has room to spare.
    pub fn restore(&mut self) {
        if self.held || self.free_bytes() < 2 * BALLAST_BYTES {
            return;
        }
        match self.allocate() {
            Ok(()) => self.held = true,
            Err(error) => {
                tracing::debug!(%error, "cannot put the ballast back");
                self.give_up();
            }
        }
    }

    /// Fails where an append would eat into the room that the next open needs.
    pub fn keep_room(&mut self) -> io::Result<()> {
        self.restore();
        if !self.held && self.disk_is_nearly_full() {
            return Err(rustix::io::Errno::NOSPC.into());
        }
        Ok(())
    }

    fn allocate(&self) -> io::Result<()> {
        let mut file = folder::open_private(&self.path)?;
        if fallocate(&file, FallocateFlags::empty(), 0, BALLAST_BYTES).is_err() {
            // A file system that compresses would store zeros in no room at all.
            let mut noise = blake3::Hasher::new().finalize_xof().take(BALLAST_BYTES);
            io::copy(&mut noise, &mut file)?;
        }
        Ok(())
    }

    /// A file system that does not say is taken to have room.
    fn free_bytes(&self) -> u64 {
        match statvfs(&self.folder) {
            Ok(disk) if disk.f_blocks > 0 => disk.f_bavail.saturating_mul(disk.f_frsize),
            _ => u64::MAX,
        }
    }
}
