//! Profiles: which one a launch gets, and what is deployed to each.

mod choosing;
mod confinement;
mod deploying;
mod doctor;
mod hooks;
mod launching;

use std::fs;
use std::path::{Path, PathBuf};

use crate::harness::Fleet;

/// `work` has the repository in its root, and `home` is the default. `more` is further config.
pub fn with_profiles(more: &str) -> Fleet {
    let fleet = Fleet::new();
    let root = fleet.repo.display();
    fleet.configure(format!(
        "setup: {{default_profile: home}}\n\
         profiles:\n  home: {{}}\n  work: {{roots: ['{root}']}}\n  cx: {{agent: codex}}\n{more}"
    ));
    fleet
}

/// Writes below the user's home.
fn write(fleet: &Fleet, name: &str, text: &str) -> PathBuf {
    let path = fleet.user_home.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, text).unwrap();
    path
}

#[track_caller]
fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}
