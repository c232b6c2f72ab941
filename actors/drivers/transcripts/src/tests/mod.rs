//! Agents' folders made of invented records, in a throwaway home.

mod activity;
mod counting;
mod frozen;
mod listening;
mod parsing;
mod pieces;
mod providers;
mod records;
mod searching;
mod tidying;

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use muster_events::{Timestamp, Tokens};
use muster_home::{Config, Environment, Home};
use serde_json::Value;

use crate::{By, Conversation, History, Library, Usage};

/// 2026-03-02T10:00:00Z, when the invented conversations begin.
const START: Timestamp = Timestamp(1_772_445_600_000);

struct Machine(tempfile::TempDir);

impl Machine {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    fn home(&self) -> Home {
        Home::at(self.path("muster"))
    }

    fn append(&self, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file = File::options().append(true).create(true).open(&path).unwrap();
        file.write_all(bytes.as_ref()).unwrap();
        path
    }

    fn write(&self, name: &str, records: &[Value]) -> PathBuf {
        self.append(name, lines(records))
    }

    fn env(&self) -> Environment {
        [("HOME", self.path("").to_str().unwrap())].into_iter().collect()
    }

    fn library(&self) -> Library {
        Library::new(&self.home(), &Config::load(&self.home()).unwrap().config, &self.env())
    }

    fn scan(&self) -> History {
        let history = self.library().scan();
        assert_eq!(history.problems, []);
        history
    }

    fn only(&self) -> Conversation {
        let [conversation] = self.scan().conversations.try_into().unwrap();
        conversation
    }

    fn usage(&self) -> Usage {
        Usage::of(&self.scan().conversations, &By::Model, Usage::ALL_TIME)
    }
}

fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

fn after(seconds: i64) -> Timestamp {
    Timestamp(START.0 + seconds * 1000)
}

fn tokens([input, output, cache_read, cache_write]: [u64; 4]) -> Tokens {
    Tokens { input, output, cache_read, cache_write }
}
