//! The log's one handle: a thread appends while others read.
//!
//! A reader sees a record only once it is durable, and never waits for the disk to sync.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError, RwLock};

use muster_events::{CommandKey, PromptId, Record, Seq, SessionId, Timestamp};

use crate::ballast::Ballast;
use crate::base::{Archives, Base};
use crate::database::Database;
use crate::draft::Draft;
use crate::encoding::Hash;
use crate::error::{Error, Fault};
use crate::folder::{self, Lock};
use crate::index::{self, Term};
use crate::link::{Link, Seal};
use crate::log::{Head, Log};
use crate::panics::catching;
use crate::verify::Verifier;

pub struct Store {
    folder: PathBuf,
    /// Appends share this with reads. Only closing and opening exclude them.
    pub(crate) database: RwLock<Option<Database>>,
    base: Mutex<Head>,
    head: Mutex<Head>,
    writer: Mutex<Writer>,
    _lock: Lock,
}

struct Writer {
    ballast: Ballast,
    /// After a failed write, what sled has in memory may differ from what is on the disk.
    needs_reopen: bool,
}

impl Store {
    /// Opens the log in this folder, or starts one if there has never been one.
    pub fn open(log_dir: &Path) -> Result<Self, Error> {
        let lock = folder::create_private(log_dir)
            .map_err(Fault::Io)
            .and_then(|()| Lock::take(log_dir))
            .map_err(|fault| fault.during("open the log", log_dir))?;
        Self::open_locked(log_dir, lock)
    }

    /// Stands in for a log whose folder is gone: one that is damaged, and so is never begun anew.
    pub fn mark_lost(log_dir: &Path) -> Result<(), Error> {
        let draft = log_dir.with_added_extension("lost");
        folder::create_private(&draft)
            .and_then(|()| folder::mark_formatted(&draft))
            .and_then(|()| std::fs::rename(&draft, log_dir))
            .map_err(|error| Fault::Io(error).during("make the log's folder", log_dir))
    }

    pub(crate) fn open_locked(log_dir: &Path, lock: Lock) -> Result<Self, Error> {
        let store = Self {
            folder: log_dir.to_owned(),
            database: RwLock::new(None),
            base: Mutex::new(Head::EMPTY),
            head: Mutex::new(Head::EMPTY),
            writer: Mutex::new(Writer { ballast: Ballast::of(log_dir), needs_reopen: true }),
            _lock: lock,
        };
        store.reopen()?;
        Ok(store)
    }

    /// Closes the log and opens it again, which a failed append calls for. That group may or may
    /// not have reached the disk: [`Self::head`] then tells. If this fails the log stays closed.
    pub fn reopen(&self) -> Result<(), Error> {
        let mut writer = lock(&self.writer);
        // Readers wait for this, instead of finding the log closed.
        let mut slot = self.database.write().unwrap_or_else(PoisonError::into_inner);
        close(slot.take());
        if writer.ballast.disk_is_nearly_full() {
            writer.ballast.give_up();
        }
        let open =
            || Database::open(&self.folder).map_err(|it| it.during("open the log", &self.folder));
        let (database, head) = match open() {
            Err(error) if error.is_disk_full() && writer.ballast.give_up() => open(),
            other => other,
        }?;
        writer.ballast = Ballast::of(&self.folder);
        writer.ballast.restore();
        writer.needs_reopen = false;
        *lock(&self.base) = database.base;
        *slot = Some(database);
        *lock(&self.head) = head;
        Ok(())
    }

    /// Becomes the draft. The caller keeps appends away from the draft's last copy until this
    /// returns. After an error it is either log, and [`Self::reopen`] then [`Self::head`] tell which.
    pub fn replace_with(&self, draft: Draft) -> Result<(), Error> {
        draft.commit()?;
        self.reopen()
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    pub fn archives(&self) -> Archives {
        Archives::of(&self.folder)
    }

    /// The last record that has been archived, or [`Head::EMPTY`].
    pub fn archived(&self) -> Head {
        *lock(&self.base)
    }

    pub fn base(&self) -> Result<Option<Base>, Error> {
        self.with_log(|_| Base::read(&self.folder))
    }

    /// The number of the last durable record.
    pub fn head(&self) -> Seq {
        lock(&self.head).seq
    }

    /// Appends whole batches, all or none, and returns once they would survive a power cut.
    pub fn append(&self, group: &[Record]) -> Result<(), Error> {
        self.append_sealed(&group.iter().map(|record| (record, None)).collect::<Vec<_>>())
    }

    /// Like [`Self::append`]. Links that follow the record that they followed keep their hashes.
    pub fn append_links(&self, group: &[Link]) -> Result<(), Error> {
        self.append_sealed(&group.iter().map(|link| (&link.record, link.seal)).collect::<Vec<_>>())
    }

    fn append_sealed(&self, group: &[(&Record, Option<Seal>)]) -> Result<(), Error> {
        if group.is_empty() {
            return Ok(());
        }
        let mut writer = lock(&self.writer);
        let head = self.with_database("write the log", |database, log| {
            if writer.needs_reopen {
                return Err(Fault::Closed);
            }
            let (entries, head) = log.prepare(group)?;
            writer.ballast.keep_room()?;
            writer.needs_reopen = true;
            database.commit(entries, head)?;
            writer.needs_reopen = false;
            Ok(head)
        })?;
        *lock(&self.head) = head;
        Ok(())
    }

    /// Up to `max` records after `after`: fewer if they are large, but none only at the end.
    /// After 0 come the first that have not been archived.
    pub fn read(&self, after: Seq, max: usize) -> Result<Vec<Record>, Error> {
        Ok(self.read_links(after, max)?.into_iter().map(|link| link.record).collect())
    }

    pub fn read_links(&self, after: Seq, max: usize) -> Result<Vec<Link>, Error> {
        self.with_log(|log| log.after(after, max))
    }

    pub fn get(&self, seq: Seq) -> Result<Option<Record>, Error> {
        self.with_log(|log| match seq {
            _ if seq == 0 || seq > log.head.seq => Ok(None),
            _ if seq <= log.base.seq => Err(Fault::Archived(seq)),
            _ => Ok(log.records([seq])?.pop()),
        })
    }

    /// The records of the first command with this key. Empty if there has been none.
    pub fn batch_of_key(&self, key: &CommandKey) -> Result<Vec<Record>, Error> {
        self.with_log(|log| match index::first_of_key(log, key)? {
            Some(first) => log.batch_from(first),
            None => Ok(Vec::new()),
        })
    }

    /// The last record at or before this time. 0 if there is none, or it has been archived.
    pub fn last_before(&self, time: Timestamp) -> Result<Seq, Error> {
        self.with_log(|log| log.last_before(time))
    }

    /// Like [`Self::read`], for the records that concern one session.
    pub fn of_session(
        &self,
        session: SessionId,
        after: Seq,
        max: usize,
    ) -> Result<Vec<Record>, Error> {
        self.with_log(|log| {
            log.records(index::find(log, Term::Session(session), log.start(after)?, max)?)
        })
    }

    /// The records whose cause this one is, oldest first.
    pub fn effects_of(&self, seq: Seq) -> Result<Vec<Seq>, Error> {
        self.with_log(|log| index::find(log, Term::Cause(seq), seq, usize::MAX))
    }

    /// The prompt's `prompt.queued` record.
    pub fn queued_at(&self, prompt: PromptId) -> Result<Option<Seq>, Error> {
        self.with_log(|log| Ok(index::find(log, Term::Queued(prompt), 0, 1)?.pop()))
    }

    /// Checks every record that the log holds now, and its indexes. Hands over the checked records
    /// in order, a few at a time, and returns the number of the last.
    pub fn verify<E: From<Error>>(
        &self,
        mut visit: impl FnMut(&[Record]) -> Result<(), E>,
    ) -> Result<Seq, E> {
        let end = *lock(&self.head);
        let mut verifier = Verifier::between(self.archived(), end);
        loop {
            let records = self.with_log(|log| verifier.step(log))?;
            if records.is_empty() {
                return Ok(end.seq);
            }
            visit(&records)?;
        }
    }

    pub fn hash_at(&self, seq: Seq) -> Result<Hash, Error> {
        match self.head() {
            head if seq > head => Err(Error::NoRecord { seq, head }),
            _ => self.with_log(|log| log.hash_at(seq)),
        }
    }

    fn with_log<T>(&self, read: impl FnOnce(&Log) -> Result<T, Fault>) -> Result<T, Error> {
        self.with_database("read the log", |_, log| read(log))
    }

    fn with_database<T>(
        &self,
        action: &'static str,
        work: impl FnOnce(&Database, &Log) -> Result<T, Fault>,
    ) -> Result<T, Error> {
        let database = self.database.read().unwrap_or_else(PoisonError::into_inner);
        let head = *lock(&self.head);
        catching(|| {
            let database = database.as_ref().ok_or(Fault::Closed)?;
            work(database, &Log { tree: &database.sled, base: database.base, head })
        })
        .map_err(|fault| fault.during(action, &self.folder))
    }

    pub(crate) fn close(&self) {
        close(self.database.write().unwrap_or_else(PoisonError::into_inner).take());
    }
}

fn close(database: Option<Database>) {
    let closing = catching(|| {
        drop(database);
        Ok(())
    });
    if let Err(fault) = closing {
        tracing::warn!(?fault, "the log did not close cleanly");
    }
}

impl Drop for Store {
    fn drop(&mut self) {
        self.close();
    }
}

/// Nothing behind these locks is left half changed by a panic.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
