//! How the agent was launched: its arguments and `SCRIPTED_START`.

use std::path::PathBuf;

/// Arguments are looked up by name, so that any which an adapter adds are accepted.
pub struct Options {
    words: Vec<String>,
    /// What follows `--`.
    pub prompt: Option<String>,
}

impl Options {
    pub fn parse(args: &[String]) -> Self {
        let end = args.iter().position(|arg| arg == "--").unwrap_or(args.len());
        Self { words: args[..end].to_vec(), prompt: args.get(end + 1).cloned() }
    }

    pub fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &str> {
        self.words.windows(2).filter(move |pair| pair[0] == name).map(|pair| pair[1].as_str())
    }

    /// The last one counts.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.values(name).last()
    }

    /// The first word after `name` that is a UUID, wherever other options put it.
    pub fn id_after(&self, name: &str) -> Option<&str> {
        let mut later = self.words.iter().skip_while(|word| *word != name);
        later.find(|word| uuid::Uuid::try_parse(word).is_ok()).map(String::as_str)
    }
}

pub enum Start {
    Plain,
    Dialog,
    Until(PathBuf),
    Crash(u8),
}

impl Start {
    pub fn from_environment() -> Self {
        let value = std::env::var("SCRIPTED_START").unwrap_or_default();
        match value.split_once(' ').unwrap_or((&value, "")) {
            ("dialog", _) => Self::Dialog,
            ("until", file) => Self::Until(file.into()),
            ("crash", code) => Self::Crash(code.parse().unwrap_or(1)),
            _ => Self::Plain,
        }
    }
}
