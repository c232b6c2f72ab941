//! Keeps what has been read, so that the next process reads only what is new.
//!
//! It is private and advisory: whatever is missing, damaged or from another build is read again.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use muster_events::limits::DATABASE_WAIT;
use muster_home::files;
use rusqlite::{Connection, ErrorCode, params};

use crate::transcript::Transcript;

/// Goes up whenever a reading's shape, or what a provider makes of a record, changes.
const VERSION: u32 = 1;

pub struct Cache {
    pub database: Connection,
}

impl Cache {
    /// `tables` makes whatever the caller keeps beside the transcripts.
    pub fn open(folder: &Path, name: &str, tables: &str) -> rusqlite::Result<Self> {
        let path = file(folder, name);
        let open = || {
            // SQLite gives its journals the mode of the main file. An existing one is not opened
            // here, because closing it would drop the locks of this process's other connections.
            let _ = files::create_private_dir(folder).and_then(|()| {
                File::options().write(true).create_new(true).mode(0o600).open(&path)
            });
            let database = Connection::open(&path)?;
            database.busy_timeout(DATABASE_WAIT)?;
            database.execute_batch(
                "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;
                 CREATE TABLE IF NOT EXISTS transcripts (path BLOB UNIQUE, sum INTEGER, state BLOB)",
            )?;
            database.execute_batch(tables)?;
            Ok(Self { database })
        };
        open().or_else(|error| if discard_damaged(&path, &error) { open() } else { Err(error) })
    }

    pub fn get(&self, path: &Path) -> Option<Transcript> {
        let query = "SELECT sum, state FROM transcripts WHERE path = ?";
        let found = self.database.prepare_cached(query).ok()?.query_row([key(path)], |row| {
            let state = row.get_ref(1)?.as_blob()?;
            let is_whole = row.get::<_, u32>(0)? == crc32fast::hash(state);
            Ok(is_whole.then(|| bincode::serde::decode_from_slice(state, CODING).ok()).flatten())
        });
        Some(found.ok()??.0)
    }

    pub fn put(&self, path: &Path, transcript: &Transcript) -> rusqlite::Result<()> {
        let state = bincode::serde::encode_to_vec(transcript, CODING).unwrap_or_default();
        let mut put = self.database.prepare_cached("REPLACE INTO transcripts VALUES (?, ?, ?)")?;
        put.execute(params![key(path), crc32fast::hash(&state), state]).map(drop)
    }

    /// Forgets the files that are gone, and returns their keys. Those in `present` are not.
    pub fn sweep(&self, present: impl Fn(&Path) -> bool) -> rusqlite::Result<Vec<Vec<u8>>> {
        let mut paths = self.database.prepare("SELECT path FROM transcripts")?;
        let mut gone: Vec<Vec<u8>> = paths.query_map([], |row| row.get(0))?.flatten().collect();
        gone.retain(|key| !present(path(key)) && !path(key).exists());
        for key in &gone {
            self.database.execute("DELETE FROM transcripts WHERE path = ?", [key])?;
        }
        Ok(gone)
    }
}

const CODING: bincode::config::Configuration = bincode::config::standard();

pub fn key(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub fn path(key: &[u8]) -> &Path {
    Path::new(<std::ffi::OsStr as std::os::unix::ffi::OsStrExt>::from_bytes(key))
}

pub fn file(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}-{VERSION}.db"))
}

pub fn discard(path: &Path) {
    for suffix in ["", "-wal", "-shm"] {
        let _ = fs::remove_file(crate::with_suffix(path, suffix));
    }
}

/// Deletes the files if `error` shows that they are damaged, and says whether it did.
pub fn discard_damaged(path: &Path, error: &rusqlite::Error) -> bool {
    let damage = [ErrorCode::DatabaseCorrupt, ErrorCode::NotADatabase];
    let is_damaged = error.sqlite_error_code().is_some_and(|code| damage.contains(&code));
    if is_damaged {
        discard(path);
    }
    is_damaged
}
