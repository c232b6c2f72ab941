//! Saved copies of State, so that a replay need not start at the first record.
//!
//! They are only a cache: one that is damaged, of another version or of another log is skipped.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use muster_events::limits::{SNAPSHOTS_BYTES_MAX, SNAPSHOTS_MAX};
use muster_events::{Seq, State};

use crate::encoding::{self, Hash};
use crate::error::{Error, Fault};
use crate::{Store, folder};

const EXTENSION: &str = ".snapshot";

#[derive(Clone, Debug)]
pub struct Snapshots {
    folder: PathBuf,
    saving: Arc<Mutex<()>>,
}

/// A snapshot's file, as the folder lists it.
#[derive(Clone, Copy)]
struct Listed {
    seq: Seq,
    bytes: u64,
}

impl Snapshots {
    /// How many records lie between two, which bounds the tail that a replay applies.
    pub const INTERVAL: Seq = 1000;

    /// The folder is made by the first save.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), saving: Arc::default() }
    }

    /// Saves the State at a durable record, and thins out older snapshots.
    pub fn save(&self, store: &Store, state: &State) -> Result<(), Error> {
        let hash = store.hash_at(state.seq)?;
        let _saving = self.saving.lock().unwrap_or_else(PoisonError::into_inner);
        self.write(hash, state)
            .and_then(|()| self.thin(store.head()))
            .map_err(|error| Fault::Io(error).during("save a snapshot", &self.folder))
    }

    pub fn newest_at_or_before(&self, store: &Store, seq: Seq) -> Option<State> {
        let mut candidates = self.numbers().into_iter().rev().filter(|&saved| saved <= seq);
        candidates.find_map(|saved| self.at(store, saved))
    }

    /// The records that have a snapshot file of this version, in order. Some may be unusable.
    pub fn numbers(&self) -> Vec<Seq> {
        let entries = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        let mut numbers: Vec<_> =
            entries.filter_map(|entry| number_in(entry.file_name().to_str()?)).collect();
        numbers.sort_unstable();
        numbers
    }

    /// The snapshot of exactly this record, if there is a usable one.
    pub fn at(&self, store: &Store, seq: Seq) -> Option<State> {
        let expected = store.hash_at(seq).ok()?;
        let state = self.of_any_log(seq).filter(|(hash, _)| *hash == expected);
        if state.is_none() {
            tracing::warn!(seq, "skipping a snapshot that is damaged or of another log");
        }
        state.map(|(_, state)| state)
    }

    /// The snapshot of this record and that record's hash, if the file is intact.
    pub fn of_any_log(&self, seq: Seq) -> Option<(Hash, State)> {
        let bytes = fs::read(self.folder.join(file_name(seq))).ok()?;
        let ((version, hash), state) = encoding::decode_checked::<((u32, Hash), State)>(&bytes)?;
        (version == State::VERSION && state.seq == seq).then_some((hash, state))
    }

    /// Durably deletes every file but the usable snapshots that pass. Returns the records whose
    /// usable snapshot went, in order.
    pub fn retain(&self, store: &Store, passes: impl Fn(State) -> bool) -> Result<Vec<Seq>, Error> {
        let _saving = self.saving.lock().unwrap_or_else(PoisonError::into_inner);
        let mut deleted = Vec::new();
        let mut sweep = || {
            let Some(entries) = folder::if_present(fs::read_dir(&self.folder))? else {
                return Ok(());
            };
            for entry in entries {
                let entry = entry?;
                let name = entry.file_name().to_string_lossy().into_owned();
                let usable = number_in(&name).and_then(|seq| self.at(store, seq));
                let seq = usable.as_ref().map(|state| state.seq);
                if name.ends_with(EXTENSION) && !usable.is_some_and(&passes) {
                    fs::remove_file(entry.path())?;
                    deleted.extend(seq);
                }
            }
            folder::sync(&self.folder)
        };
        sweep().map_err(|error| Fault::Io(error).during("delete snapshots", &self.folder))?;
        deleted.sort_unstable();
        Ok(deleted)
    }

    /// Moves the other folder's snapshots into this one.
    pub fn take_from(&self, other: &Self) -> Result<(), Error> {
        folder::create_private(&self.folder)
            .and_then(|()| folder::if_present(folder::move_entries(&other.folder, &self.folder)))
            .map(drop)
            .map_err(|error| Fault::Io(error).during("save snapshots", &self.folder))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Not synced: a file that a power cut tears fails its checksum.
    fn write(&self, hash: Hash, state: &State) -> io::Result<()> {
        let bytes = encoding::encode_checked(&((State::VERSION, hash), state))?;
        folder::create_private(&self.folder)?;
        let draft = self.folder.join(format!("draft{EXTENSION}"));
        let written = folder::open_private(&draft).and_then(|mut file| {
            file.set_len(0)?;
            file.write_all(&bytes)?;
            fs::rename(&draft, self.folder.join(file_name(state.seq)))
        });
        if written.is_err() {
            folder::if_present(fs::remove_file(&draft))?;
        }
        written
    }

    fn thin(&self, head: Seq) -> io::Result<()> {
        let (mut kept, mut ahead) = (Vec::new(), Vec::new());
        for entry in fs::read_dir(&self.folder)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            match number_in(&name) {
                Some(seq) if seq <= head => {
                    kept.push(Listed { seq, bytes: entry.metadata()?.len() })
                }
                Some(seq) => ahead.push(seq),
                _ if name.ends_with(EXTENSION) => fs::remove_file(entry.path())?,
                _ => {}
            }
        }
        // The furthest may be all that a recovery has of a lost log.
        ahead.sort_unstable();
        ahead.pop();
        ahead.into_iter().try_for_each(|seq| fs::remove_file(self.folder.join(file_name(seq))))?;
        kept.sort_unstable_by_key(|listed| listed.seq);
        while let Some(surplus) = surplus(&kept) {
            fs::remove_file(self.folder.join(file_name(kept.remove(surplus).seq)))?;
        }
        Ok(())
    }
}

/// While there are too many, the one whose loss leaves the smallest gap. Never the newest.
fn surplus(kept: &[Listed]) -> Option<usize> {
    let bytes: u64 = kept.iter().map(|listed| listed.bytes).sum();
    if kept.len() <= SNAPSHOTS_MAX && bytes <= SNAPSHOTS_BYTES_MAX {
        return None;
    }
    let before = |index: usize| index.checked_sub(1).map_or(0, |before| kept[before].seq);
    (0..kept.len() - 1).min_by_key(|&index| kept[index + 1].seq - before(index))
}

fn file_name(seq: Seq) -> String {
    format!("{seq:012}.v{}{EXTENSION}", State::VERSION)
}

fn number_in(name: &str) -> Option<Seq> {
    let (seq, version) = name.strip_suffix(EXTENSION)?.split_once(".v")?;
    seq.parse().ok().filter(|_| seq.len() == 12 && version.parse() == Ok(State::VERSION))
}
