//! Where each agent keeps its conversations, and what its records mean.
//!
//! No format is a promise, so every field is optional and an unknown record means nothing.

mod amp;
mod claude;
pub(crate) mod codex;
mod copilot;
mod cursor;
mod gemini;
mod grok;
mod kimi;
pub(crate) mod metered;
mod opencode;
mod pi;

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use muster_events::Timestamp;
use rusqlite::Connection;

use crate::json::Json;
use crate::reading::Reading;
use crate::transcript::Source;

pub(crate) static PROVIDERS: [&dyn Provider; 11] = [
    &claude::Claude,
    &codex::Codex,
    &cursor::Cursor,
    &opencode::OPENCODE,
    &opencode::KILO,
    &amp::Amp,
    &pi::Pi,
    &grok::Grok,
    &kimi::Kimi,
    &copilot::Copilot,
    &gemini::Gemini,
];

pub(crate) trait Provider: Sync {
    fn about(&self) -> About;

    /// What a file below a root is, if anything. `parts` are the names that lead to it from there.
    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source>;

    /// Drops the files that others stand in for. They come by subfolder, and then by name.
    fn choose(&self, _sources: &mut Vec<Source>) {}

    /// A line, or a whole document.
    fn record(&self, _record: Json, _reading: &mut Reading) {}

    /// Adds what the transcript itself does not say. Doing so twice changes nothing.
    fn beside(&self, _root: &Path, _source: &Source, _reading: &mut Reading) {}

    /// The titles that it keeps apart from its transcripts, by conversation.
    fn titles(&self, _root: &Path) -> HashMap<String, String> {
        HashMap::new()
    }

    /// The files and folders that go when a conversation does, besides its transcript.
    fn belongings(&self, _root: &Path, _transcript: &Path, _id: &str) -> Vec<PathBuf> {
        Vec::new()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct About {
    pub agent: &'static str,
    /// Its roots: below what a variable names, or with `~` below the user's home.
    pub roots: &'static [(&'static str, &'static str)],
    /// The folders in a root that hold the transcripts, and how far down they can be.
    pub subfolders: &'static [(&'static str, usize)],
    /// The command that resumes a conversation, with `{}` for its id. Empty if there is none.
    pub resume: &'static [&'static str],
}

#[derive(Clone, Copy)]
pub(crate) enum Format {
    Lines,
    Document,
    Database(&'static dyn Database),
}

pub(crate) trait Database: Sync {
    /// Each conversation's id and fingerprint. It may leave out those that are older than `since`.
    fn list(
        &self,
        database: &Connection,
        since: Timestamp,
    ) -> rusqlite::Result<Vec<(String, String)>>;

    fn read(&self, database: &Connection, reading: &mut Reading) -> rusqlite::Result<()>;
}

/// The folder that a `file://` address names.
fn folder_of(uri: Json) -> Option<String> {
    let uri = uri.text()?;
    let path = percent_encoding::percent_decode_str(uri.strip_prefix("file://")?);
    Some(path.decode_utf8_lossy().into_owned())
}
