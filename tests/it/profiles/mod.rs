//! Profiles: which one a launch gets, and what is deployed to each.

mod choosing;
mod confinement;
mod deploying;
mod doctor;
mod hooks;
mod launching;

use std::path::PathBuf;

use crate::harness::Fleet;
use crate::harness::files::{self, read};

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
    files::write(&path, text);
    path
}
