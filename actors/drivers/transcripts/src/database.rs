//! Looks into an agent's SQLite database without changing it.

use std::path::{Path, PathBuf};

use muster_events::limits::DATABASE_WAIT;
use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags, Row};

use crate::transcript::Stamp;

/// The file that takes a database's writes while the main one stays still.
pub fn journal(path: &Path) -> PathBuf {
    crate::with_suffix(path, "-wal")
}

/// Runs `query` on one snapshot.
pub fn read<T>(
    path: &Path,
    mut query: impl FnMut(&Connection) -> rusqlite::Result<T>,
) -> rusqlite::Result<T> {
    let mut attempt = |options: &str| {
        let name = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
        let database = Connection::open_with_flags(format!("file:{name}{options}"), flags)?;
        database.busy_timeout(DATABASE_WAIT)?;
        query(&*database.unchecked_transaction()?)
    };
    // Even a read-only connection leaves journal files behind where there were none. Without them
    // nobody is writing, so the main file is the whole truth for as long as that stays so.
    let at_rest = || {
        let is_open = journal(path).exists() || crate::with_suffix(path, "-journal").exists();
        Stamp::of(path).ok().filter(|_| !is_open)
    };
    if let Some(before) = at_rest() {
        let found = attempt("?immutable=1");
        if at_rest() == Some(before) {
            return found;
        }
    }
    attempt("")
}

/// A column's bytes, whether it is stored as text or as a blob.
pub fn bytes<'a>(row: &'a Row, column: &str) -> &'a [u8] {
    match row.get_ref(column) {
        Ok(ValueRef::Text(bytes) | ValueRef::Blob(bytes)) => bytes,
        _ => &[],
    }
}

pub fn text(row: &Row, column: &str) -> Option<String> {
    Some(String::from_utf8_lossy(bytes(row, column)).into_owned()).filter(|it| !it.is_empty())
}
