//! What must hold of muster's parsers, whatever they are given. Internal to muster.
//!
//! A target panics where a property fails, and returns whether its parser understood the input.
//! `cargo test` gives each its seeds, and `fuzz/run` whatever libFuzzer makes of them.

mod config;
mod fleet;
mod log;
mod mentions;
mod requests;
mod terminal;
mod transcripts;

use std::fmt::Debug;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use tempfile::TempDir;

type Target = fn(&[u8]) -> bool;

/// Each has a folder of this name in `seeds/`.
const TARGETS: [(&str, Target); 13] = [
    ("config", config::files),
    ("daemon", requests::daemon),
    ("export", log::export),
    ("holder", terminal::holder::frames),
    ("json", transcripts::json),
    ("keys", terminal::keys::keys),
    ("mentions", mentions::mentions),
    ("output", terminal::output::output),
    ("record", log::record),
    ("recording", terminal::recording::segment),
    ("salvage", log::salvage),
    ("script", requests::script),
    ("transcript", transcripts::transcript),
];

/// Gives `input` to the target that `MUSTER_FUZZ_TARGET` names.
pub fn check_chosen(input: &[u8]) {
    static CHOSEN: LazyLock<Target> = LazyLock::new(|| {
        let name = std::env::var("MUSTER_FUZZ_TARGET").unwrap_or_default();
        let found = TARGETS.iter().find(|(known, _)| *known == name);
        found.expect("MUSTER_FUZZ_TARGET names a folder in fuzz/seeds").1
    });
    CHOSEN(input);
}

/// A folder for this thread, in which `name` is now a file with these bytes.
fn folder_with(name: impl AsRef<Path>, bytes: &[u8]) -> PathBuf {
    thread_local! {
        static FOLDER: TempDir = TempDir::new().expect("there is a temporary folder");
    }
    let folder = FOLDER.with(|folder| folder.path().to_owned());
    let file = folder.join(name);
    // Some file systems wait for the disk when a file is overwritten.
    let _ = std::fs::remove_file(&file);
    let write = || std::fs::write(&file, bytes);
    write()
        .or_else(|_| {
            std::fs::create_dir_all(file.parent().unwrap_or(&folder)).and_then(|()| write())
        })
        .expect("the temporary folder can be written");
    folder
}

fn lines(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.split(|byte| *byte == b'\n').filter(|line| !line.is_empty())
}

/// The input in small pieces, whose size changes with its length.
fn pieces(input: &[u8]) -> impl Iterator<Item = &[u8]> {
    input.chunks(1 + input.len() % 7)
}

/// What one of muster's processes writes, another reads as the same.
#[track_caller]
fn assert_travels<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).expect("a message has a JSON form");
    let read: Result<T, _> = serde_json::from_str(&json);
    assert_eq!(read.as_ref().ok(), Some(value), "{json}");
}

/// Text from outside cannot drive a terminal.
#[track_caller]
fn assert_printable(text: &str) {
    assert_eq!(text, muster_events::printable(text));
}

#[cfg(test)]
mod tests {
    use muster_home::files::children;

    use super::*;

    #[test]
    fn every_target_understands_its_seeds() {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds");
        assert_eq!(children(&seeds), TARGETS.map(|(name, _)| seeds.join(name)));
        let mut stale = Vec::new();
        for (name, target) in TARGETS {
            let mut files = children(&seeds.join(name));
            assert!(!files.is_empty(), "{name} has no seeds");
            files.retain(|file| !target(&std::fs::read(file).unwrap()));
            stale.extend(files);
        }
        assert!(stale.is_empty(), "These no longer fit their formats: {stale:#?}");
    }
}
