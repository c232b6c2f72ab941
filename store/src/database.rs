//! sled, opened without risk to a damaged log, and made durable.
//!
//! sled's recovery overwrites what it cannot read. So its file is first inspected without it, and
//! where that leaves a doubt, sled is tried on a copy.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::acknowledged::Acknowledged;
use crate::base::Base;
use crate::draft;
use crate::encoding::Entry;
use crate::error::Fault;
use crate::folder::{self, Lock};
use crate::index;
use crate::log::{Head, Log};
use crate::panics::catching;
use crate::segments::{self, Verdict};
use crate::verify::Verifier;

pub const DATABASE_FILE: &str = "db";
const TRIAL_FOLDER: &str = "trial";
/// A larger cache makes scans no faster.
const CACHE_BYTES: u64 = 8 << 20;
/// sled's threads can hold its file for a moment after it is closed.
const RELEASE_WAIT_MAX: Duration = Duration::from_secs(20);
const RELEASE_POLL: Duration = Duration::from_millis(2);

pub struct Database {
    pub sled: sled::Db,
    /// A second handle on sled's file, because its `flush` does not reach the disk on Linux.
    pub file: File,
    pub base: Head,
    acknowledged: File,
}

impl Database {
    /// The caller holds the folder's lock.
    pub fn open(folder: &Path) -> Result<(Self, Head), Fault> {
        draft::finish(folder)?;
        draft::discard_stale(folder);
        let formatted = folder::is_formatted(folder)?;
        let base = Base::read(folder)?.map_or(Head::EMPTY, |base| base.end);
        let acknowledged = Acknowledged::read(folder)?;
        let path = folder.join(DATABASE_FILE);
        folder::if_present(fs::remove_dir_all(folder.join(TRIAL_FOLDER)))?;
        if folder::if_present(fs::metadata(&path))?.is_some_and(|file| file.len() > 0) {
            wait_for_release(&path)?;
            let snapshot = segments::snapshot_position(folder)?;
            if segments::inspect(&File::open(&path)?, snapshot, acknowledged)? == Verdict::Doubtful
            {
                try_on_copy(folder, base, acknowledged)?;
            }
        } else if formatted || acknowledged.is_some() {
            return Err(Fault::Damaged(format!("its file `{DATABASE_FILE}` is missing or empty")));
        }

        let (sled, head) = recover(folder, base, acknowledged)?;
        let file = File::options().write(true).open(&path)?;
        let database = Self { sled, file, base, acknowledged: Acknowledged::open_file(folder)? };
        // What a crashed process wrote but never synced is about to be shown to readers.
        let position = catching(|| database.sync())?;
        folder::make_contents_private(folder)?;
        folder::sync(folder)?;
        database.acknowledge(head, position)?;
        if !formatted {
            folder::mark_formatted(folder)?;
        }
        Ok((database, head))
    }

    /// Writes all of `entries` or none, and returns once they are on the disk.
    pub fn commit(&self, entries: Vec<Entry>, head: Head) -> Result<(), Fault> {
        match <[Entry; 1]>::try_from(entries) {
            // One entry is atomic by itself, and sled writes to the disk twice for a batch.
            Ok([(key, value)]) => drop(self.sled.insert(key, value)?),
            Err(entries) => {
                let mut batch = sled::Batch::default();
                entries.into_iter().for_each(|(key, value)| batch.insert(key, value));
                self.sled.apply_batch(batch)?;
            }
        }
        let position = self.sync()?;
        // The records are safe either way, and a note that is behind is allowed for.
        if let Err(error) = self.acknowledge(head, position) {
            tracing::warn!(%error, "cannot note the last acknowledged record");
        }
        Ok(())
    }

    /// Returns how many bytes of sled's stream are now on the disk.
    fn sync(&self) -> Result<u64, Fault> {
        self.sled.flush()?;
        // Asked before the sync, because a read on another thread can make sled write more.
        let last_byte = self.sled.context.pagecache.log.stable_offset();
        self.file.sync_data()?;
        Ok(u64::try_from(last_byte + 1).unwrap_or(0))
    }

    fn acknowledge(&self, head: Head, position: u64) -> io::Result<()> {
        let database_bytes = self.file.metadata()?.len();
        Acknowledged { seq: head.seq, hash: head.hash, position, database_bytes }
            .write(&self.acknowledged)
    }
}

fn recover(
    folder: &Path,
    base: Head,
    acknowledged: Option<Acknowledged>,
) -> Result<(sled::Db, Head), Fault> {
    catching(|| {
        let config = sled::Config::new().path(folder).cache_capacity(CACHE_BYTES);
        let sled = config.flush_every_ms(None).open()?;
        let log = Log::recovered(&sled, base)?;
        if let Some(Acknowledged { seq, hash, .. }) = acknowledged {
            if log.head.seq < seq {
                let end = log.head.seq;
                let damage = format!("it ends at record {end}, but {seq} were acknowledged");
                return Err(Fault::Damaged(damage));
            }
            if log.hash_at(seq)? != hash {
                return Err(Fault::in_record(seq, "is not the one that was acknowledged"));
            }
        }
        if log.head.seq > base.seq {
            // A log that has lost its base would otherwise open, and fail only when it is read.
            log.bare_records(base.seq + 1..=base.seq + 1)?;
        }
        index::rebuild_if_outdated(&log)?;
        let head = log.head;
        Ok((sled, head))
    })
}

/// Succeeds if a copy of the database recovers with every record intact.
fn try_on_copy(folder: &Path, base: Head, acknowledged: Option<Acknowledged>) -> Result<(), Fault> {
    let trial = folder.join(TRIAL_FOLDER);
    let outcome = catching(|| {
        copy_database(folder, &trial)?;
        let (sled, head) = recover(&trial, base, acknowledged)?;
        let mut verifier = Verifier::between(base, head);
        while !verifier.step(&Log { tree: &sled, base, head })?.is_empty() {}
        Ok(())
    });
    let removal = fs::remove_dir_all(&trial);
    outcome.and(removal.map_err(Fault::Io))
}

fn copy_database(from: &Path, to: &Path) -> io::Result<()> {
    folder::create_private(to)?;
    for entry in fs::read_dir(from)? {
        let name = entry?.file_name();
        if name == DATABASE_FILE || name == "conf" || segments::position_in_name(&name).is_some() {
            fs::copy(from.join(&name), to.join(&name))?;
        }
    }
    Ok(())
}

fn wait_for_release(path: &Path) -> Result<(), Fault> {
    let deadline = Instant::now() + RELEASE_WAIT_MAX;
    loop {
        match Lock::take(path) {
            Err(Fault::InUse) if Instant::now() < deadline => std::thread::sleep(RELEASE_POLL),
            other => return other.map(drop),
        }
    }
}
