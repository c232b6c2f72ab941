//! A diff as frontends show it, and the notes that a person writes on its lines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::limits::EVIDENCE_CHARS_MAX;
use crate::{Command, PromptKind, SessionId, one_line};

/// Two objects of a repository, between which lies all of a workspace's work.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Comparison {
    pub root: PathBuf,
    /// The commit where the work began, or the empty tree.
    pub base: String,
    /// Its files as they are now. No ref holds it.
    pub tree: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FileDiff {
    pub path: String,
    /// Where a renamed file was.
    pub old_path: Option<String>,
    pub status: FileStatus,
    /// Or too large to show. It then has no lines.
    pub binary: bool,
    pub added: u32,
    pub removed: u32,
    pub lines: Vec<DiffLine>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FileStatus {
    Added,
    Deleted,
    Renamed,
    Modified,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct DiffLine {
    pub kind: LineKind,
    /// In the old file for a removed line, and else in the new.
    pub number: u32,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    /// The `@@` line that begins some others.
    Hunk,
    Same,
    Added,
    Removed,
}

impl FileDiff {
    /// What happened to it, in a few words.
    pub fn summary(&self) -> String {
        let what = match (self.status, &self.old_path) {
            (_, Some(old)) => format!("renamed from {old}, "),
            (FileStatus::Added, _) => "new, ".to_owned(),
            (FileStatus::Deleted, _) => "deleted, ".to_owned(),
            _ => String::new(),
        };
        match self.binary {
            true => format!("{what}binary or very large"),
            false => format!("{what}+{} -{}", self.added, self.removed),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LineNote {
    pub path: String,
    /// `None` for a note on the whole file.
    pub line: Option<DiffLine>,
    pub text: String,
}

impl LineNote {
    pub fn place(&self) -> String {
        let path = one_line(&self.path, usize::MAX);
        match &self.line {
            Some(DiffLine { kind: LineKind::Removed, number, .. }) => {
                format!("{path}, removed line {number}")
            }
            Some(line) => format!("{path}:{}", line.number),
            None => path,
        }
    }

    /// One prompt for all of them, in the order of the diff. It quotes code that anyone may have
    /// written, so it does not count as a person's own words, which could attach files.
    pub fn send(notes: &[Self], session: SessionId) -> Command {
        let mut notes: Vec<_> = notes.iter().collect();
        notes.sort_by_key(|note| (&note.path, note.line.as_ref().map(|line| line.number)));
        let mut text = "I have reviewed your changes. Address each of these notes.".to_owned();
        for (index, note) in notes.iter().enumerate() {
            text += &format!("\n\n{}. {}", index + 1, note.place());
            let quote = note.line.as_ref().map(|line| one_line(&line.text, EVIDENCE_CHARS_MAX));
            text.extend(quote.filter(|it| !it.is_empty()).map(|quote| format!("\n> {quote}\n")));
            text += &format!("\n{}", note.text.trim());
        }
        Command::Send { session, text: text.into(), kind: PromptKind::Relayed, snippet: None }
    }
}
