//! A new log, built beside the present one, that then takes its place whole or not at all.
//!
//! sled keeps old copies of what it has deleted, so a fresh database is the only way to erase or
//! shrink. One rename, from `draft` to `ready`, commits; every open finishes what is ready.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::base::{Archives, Base};
use crate::database::DATABASE_FILE;
use crate::error::{Error, Fault};
use crate::folder::{self, Lock};
use crate::{Snapshots, Store};

const DRAFT: &str = "draft";
const READY: &str = "ready";
const ARCHIVES: &str = "archives";
const SNAPSHOTS: &str = "snapshots";
const ACTION: &str = "rewrite the log";

/// Deleted when it is dropped unused.
pub struct Draft {
    store: Store,
    log_dir: PathBuf,
    is_committed: bool,
}

impl Draft {
    /// An empty log that begins at `base`. There is at most one draft at a time.
    pub fn start(log_dir: &Path, base: Option<&Base>) -> Result<Self, Error> {
        let folder = log_dir.join(DRAFT);
        let prepare = || {
            folder::create_private(&folder)?;
            let lock = Lock::take(&folder)?;
            remove_entries(&folder, |_| true)?;
            base.map(|base| base.write(&folder)).transpose()?;
            Ok::<_, Fault>(lock)
        };
        let lock = prepare().map_err(|fault| fault.during(ACTION, &folder))?;
        let store = Store::open_locked(&folder, lock).inspect_err(|_| discard_stale(log_dir))?;
        Ok(Self { store, log_dir: log_dir.to_owned(), is_committed: false })
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// For [`Snapshots::take_from`], before the draft is used.
    pub fn snapshots(&self) -> Snapshots {
        Snapshots::new(self.store.folder().join(SNAPSHOTS))
    }

    /// A file that joins the archives, or replaces its namesake, when the draft is used. The
    /// caller syncs what it writes.
    pub fn create_archive(&self, name: &OsStr) -> io::Result<File> {
        let folder = self.store.folder().join(ARCHIVES);
        folder::create_private(&folder)?;
        let file = folder::open_private(&folder.join(name))?;
        folder::sync(&folder).map(|()| file)
    }

    /// Replaces a log that nobody has open, whatever state its files are in.
    pub fn install(self) -> Result<Store, Error> {
        let log_dir = self.log_dir.clone();
        let lock = Lock::take(&log_dir).map_err(|fault| fault.during(ACTION, &log_dir))?;
        self.commit()?;
        Store::open_locked(&log_dir, lock)
    }

    pub(crate) fn commit(mut self) -> Result<(), Error> {
        self.store.close();
        let (folder, log_dir) = (self.store.folder(), &self.log_dir);
        folder::if_present(fs::remove_dir_all(folder.join(SNAPSHOTS)))
            .and_then(|_| folder::sync_with_entries(folder))
            .and_then(|()| fs::rename(folder, log_dir.join(READY)))
            .map_err(|error| Fault::Io(error).during(ACTION, log_dir))?;
        self.is_committed = true;
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        if !self.is_committed {
            self.store.close();
            let _ = fs::remove_dir_all(self.store.folder());
            // This succeeds only where the draft was all that the folder was made for.
            let _ = fs::remove_dir(&self.log_dir);
        }
    }
}

/// Deletes a draft whose maker has died.
pub fn discard_stale(log_dir: &Path) {
    let draft = log_dir.join(DRAFT);
    if let Ok(_lock) = Lock::take(&draft) {
        let _ = fs::remove_dir_all(&draft);
    }
}

/// Moves a committed draft into place. Safe to repeat after a crash at any step: the old files go
/// only while the new database has not moved, and it moves first.
pub fn finish(log_dir: &Path) -> io::Result<()> {
    let ready = log_dir.join(READY);
    if !ready.try_exists()? {
        return Ok(());
    }
    if ready.join(DATABASE_FILE).try_exists()? {
        folder::sync(log_dir)?;
        remove_entries(log_dir, |name| name != READY && name != DRAFT)?;
        folder::sync(log_dir)?;
        fs::rename(ready.join(DATABASE_FILE), log_dir.join(DATABASE_FILE))?;
        folder::sync(&ready)?;
    }
    if ready.join(ARCHIVES).try_exists()? {
        let archives = Archives::of(log_dir);
        folder::create_private(archives.folder())?;
        folder::move_entries(&ready.join(ARCHIVES), archives.folder())?;
    }
    folder::move_entries(&ready, log_dir)
}

fn remove_entries(folder: &Path, is_doomed: impl Fn(&OsStr) -> bool) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        match entry.file_type()?.is_dir() {
            _ if !is_doomed(&entry.file_name()) => {}
            true => fs::remove_dir_all(entry.path())?,
            false => fs::remove_file(entry.path())?,
        }
    }
    Ok(())
}
