//! One of an agent's files, and what has been read from it.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use muster_events::Timestamp;
use serde::{Deserialize, Serialize};

use crate::json::Json;
use crate::lines::{self, Bookmark};
use crate::providers::{Database, Format};
use crate::reading::{Detail, Reading};
use crate::{Root, database};

/// Differs whenever a file's content may.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    inode: u64,
    pub size: u64,
    modified_ns: i64,
}

impl Stamp {
    pub fn of(path: &Path) -> io::Result<Self> {
        let file = path.metadata()?;
        let modified_ns = file.mtime().saturating_mul(1_000_000_000);
        let modified_ns = modified_ns.saturating_add(file.mtime_nsec());
        Ok(Self { inode: file.ino(), size: file.len(), modified_ns })
    }

    pub fn modified(self) -> Timestamp {
        Timestamp(self.modified_ns / 1_000_000)
    }
}

/// A file that a provider knows for one of its own.
#[derive(Clone)]
pub(crate) struct Source {
    pub path: PathBuf,
    pub format: Format,
    /// What its path tells, until its records say better.
    pub id: String,
    pub parent: Option<String>,
    /// Other files that add to it.
    pub beside: Vec<PathBuf>,
}

impl Source {
    pub fn lines(path: &Path, id: &str) -> Self {
        let (path, id) = (path.to_owned(), id.to_owned());
        Self { path, format: Format::Lines, id, parent: None, beside: Vec::new() }
    }

    pub fn database(path: &Path, format: &'static dyn Database) -> Self {
        let beside = vec![database::journal(path)];
        Self { format: Format::Database(format), beside, ..Self::lines(path, "") }
    }

    /// Its own, then those of the files beside it.
    pub fn stamps(&self) -> io::Result<Vec<Stamp>> {
        let beside = self.beside.iter().map(|path| Ok(Stamp::of(path).unwrap_or_default()));
        [Stamp::of(&self.path)].into_iter().chain(beside).collect()
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Transcript {
    pub stamps: Vec<Stamp>,
    bookmark: Bookmark,
    /// When the file was made, which tells a copy from its original.
    pub born: Timestamp,
    /// One, or in a database one for each conversation.
    pub readings: Vec<Reading>,
}

/// What a refresh is to read.
#[derive(Clone, Copy, Default)]
pub(crate) struct Scope<'a> {
    pub detail: Detail,
    /// In a database, only this conversation, or only those that have changed since.
    pub only: Option<&'a str>,
    pub since: Timestamp,
}

#[derive(Debug, Default)]
pub(crate) struct Refresh {
    pub bytes_read: u64,
    /// The conversations whose earlier entries no longer hold.
    pub restarted: Vec<String>,
}

impl Transcript {
    pub fn modified(&self) -> Timestamp {
        self.stamps.iter().map(|stamp| stamp.modified()).max().unwrap_or_default()
    }

    /// Reads what is new. `None` if the files are as they were. A failed reading empties it.
    pub fn refresh(
        &mut self,
        root: &Root,
        source: &Source,
        scope: Scope,
    ) -> io::Result<Option<Refresh>> {
        // Taken first, so that a write during the reading makes the next one look again.
        let stamps = source.stamps()?;
        if stamps == self.stamps {
            return Ok(None);
        }
        let known = std::mem::take(self);
        let metadata = source.path.metadata()?;
        // Opening a named pipe would wait for ever, and the observer with it.
        if !metadata.is_file() {
            return Err(io::Error::other("it is not a plain file"));
        }
        let born = metadata.created().or_else(|_| metadata.modified())?.into();
        let mut next = Self { stamps, born, ..Self::default() };
        let refresh = match source.format {
            Format::Database(format) => next.query(known, &source.path, format, scope)?,
            Format::Lines | Format::Document => next.read(known, root, source, scope.detail)?,
        };
        *self = next;
        Ok(Some(refresh))
    }

    fn read(
        &mut self,
        mut known: Self,
        root: &Root,
        source: &Source,
        detail: Detail,
    ) -> io::Result<Refresh> {
        let file = File::open(&source.path)?;
        let grows = matches!(source.format, Format::Lines) && !lines::is_packed(&source.path);
        let is_same = |old: &Stamp| {
            let new = self.stamps[0];
            old.inode == new.inode && (old.size < new.size || *old == new)
        };
        let goes_on =
            grows && known.stamps.first().is_some_and(is_same) && known.bookmark.fits(&file);
        let mut reading = match known.readings.pop_if(|_| goes_on) {
            Some(reading) => {
                self.bookmark = known.bookmark;
                Reading { detail, ..reading }
            }
            None => Reading { parent: source.parent.clone(), ..Reading::new(&source.id, detail) },
        };
        let mut visit = |record: Option<Json>| match record {
            Some(record) => root.provider.record(record, &mut reading),
            None => reading.skipped_lines += 1,
        };
        let bytes_read = if grows {
            lines::read_on(&file, &mut self.bookmark, visit)?
        } else if matches!(source.format, Format::Lines) {
            lines::read_packed(&file, visit)?
        } else {
            lines::read_document(&source.path, &mut visit);
            self.stamps[0].size
        };
        root.provider.beside(&root.folder, source, &mut reading);
        reading.turns.shrink_to_fit();
        self.readings = vec![reading];
        Ok(Refresh { bytes_read, restarted: known.readings.into_iter().map(|it| it.id).collect() })
    }

    fn query(
        &mut self,
        known: Self,
        path: &Path,
        format: &dyn Database,
        scope: Scope,
    ) -> io::Result<Refresh> {
        let mut known: HashMap<_, _> =
            known.readings.into_iter().map(|reading| (reading.id.clone(), reading)).collect();
        let found = database::read(path, |database| {
            let mut listed = format.list(database, scope.since)?;
            listed.retain(|(id, _)| scope.only.is_none_or(|only| only == id));
            let read = |(id, fingerprint): (String, String)| {
                if known.get(&id).is_some_and(|known| known.memory.fingerprint == fingerprint) {
                    return Ok((id, None));
                }
                let mut reading = Reading::new(&id, scope.detail);
                format.read(database, &mut reading)?;
                reading.memory.fingerprint = fingerprint;
                Ok((id, Some(reading)))
            };
            listed.into_iter().map(read).collect::<rusqlite::Result<Vec<_>>>()
        });
        self.readings = (found.map_err(io::Error::other)?.into_iter())
            .filter_map(|(id, fresh)| fresh.or_else(|| known.remove(&id)))
            .collect();
        Ok(Refresh { bytes_read: 0, restarted: known.into_keys().collect() })
    }
}
