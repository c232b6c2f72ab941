//! Reads the YAML files that people write by hand, and says where in them something is wrong.
//!
//! A file becomes a tree of text with line numbers, and the Rust type that is asked for decides
//! what the text means. So `3.10` and `no` stay as written where text is wanted, a section with
//! nothing in it has its defaults, and the types are the only list of known keys.

mod encoding;
mod steps;
mod tree;
mod typed;

use std::cell::RefCell;
use std::path::{Path, PathBuf};

use muster_events::{Problem, one_line};
use serde::de::DeserializeOwned;

pub(crate) use encoding::Source;
pub use encoding::decode_text;
pub use steps::script_lines;
pub(crate) use tree::{Entry, Node, Value};

pub(crate) struct Document {
    file: PathBuf,
    pub(crate) root: Node,
    warnings: RefCell<Vec<Remark>>,
}

/// Something wrong at a line of a file, as an error or as a warning.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(crate) struct Remark {
    /// Counts from 1. It is 0 until the place is known.
    line: usize,
    /// The keys that lead to the place, joined by dots.
    key: String,
    message: String,
    hint: Option<String>,
}

/// The outcome of a check that the types cannot make: what is wrong, and at which node.
pub(crate) type Checked<'a> = Result<(), (&'a Node, Remark)>;

impl Document {
    pub(crate) fn parse(file: &Path, text: &str) -> Result<Self, Problem> {
        let mut warnings = Vec::new();
        let root = tree::parse(text, &mut warnings).map_err(|remark| remark.problem(file))?;
        Ok(Self { file: file.to_owned(), root, warnings: RefCell::new(warnings) })
    }

    /// Reads a part of this document. A key that `T` lacks becomes a warning.
    pub(crate) fn read<T: DeserializeOwned>(&self, node: &Node) -> Result<T, Problem> {
        let reader = typed::Reader { node, warnings: &self.warnings };
        T::deserialize(reader).map_err(|remark| self.problem(node, remark))
    }

    pub(crate) fn problem(&self, node: &Node, remark: Remark) -> Problem {
        remark.at(node).problem(&self.file)
    }

    /// In the order of their lines.
    pub(crate) fn into_warnings(self) -> Vec<String> {
        let mut warnings = self.warnings.into_inner();
        warnings.sort_by_key(|warning| warning.line);
        warnings.iter().map(|warning| warning.sentence(&self.file)).collect()
    }
}

/// A remark quotes the file, which may be anyone's, so it is cut to one printable line.
const REMARK_CHARS_MAX: usize = 300;

impl Remark {
    pub(crate) fn new(message: impl Into<String>) -> Self {
        Self { line: 0, key: String::new(), message: message.into(), hint: None }
    }

    pub(crate) fn hint(self, hint: impl Into<String>) -> Self {
        Self { hint: Some(hint.into()), ..self }
    }

    fn on_line(self, line: usize) -> Self {
        Self { line, ..self }
    }

    /// The innermost place wins.
    fn at(self, node: &Node) -> Self {
        if self.line > 0 { self } else { Self { line: node.line, key: node.path.clone(), ..self } }
    }

    fn sentence(&self, file: &Path) -> String {
        // `TOKEN=abc` under `env` is read as a key, and has the secret in it.
        let key = one_line(self.key.split('=').next().unwrap_or_default(), REMARK_CHARS_MAX);
        let separator = if key.is_empty() { "" } else { ": " };
        let message = one_line(&self.message, REMARK_CHARS_MAX);
        format!("{}:{}: {key}{separator}{message}", file.display(), self.line.max(1))
    }

    fn problem(&self, file: &Path) -> Problem {
        let hint = self.hint.as_deref().unwrap_or("Correct that line, or remove it.");
        Problem::new(self.sentence(file)).hint(one_line(hint, REMARK_CHARS_MAX))
    }
}

/// The known name that was most likely meant.
pub(crate) fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name: String = name.to_lowercase().chars().take(REMARK_CHARS_MAX).collect();
    // The first measure forgives a slip of the finger, the second a missing word.
    let scored = known.into_iter().map(|known| {
        let slips = strsim::normalized_damerau_levenshtein(&name, known);
        (known, slips + strsim::sorensen_dice(&name, known) / 2.0)
    });
    scored.min_by(|(_, a), (_, b)| b.total_cmp(a)).map(|(known, _)| known)
}
