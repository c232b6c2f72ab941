//! Keeps a client's environment from its command until the process that needs it has started.
//!
//! It has to outlast a crash and must stay out of the log, so it waits in a private file.

use std::collections::HashSet;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use muster_events::{CommandKey, Phase, Problem, State, Wish, WorkspaceState};
use muster_home::{Environment, files};

use crate::journal::Journal;

pub struct Environments {
    folder: PathBuf,
    /// Files of commands that the journal has yet to answer.
    undecided: Mutex<Vec<Arc<PathBuf>>>,
}

/// Keeps a saved environment from being swept before State asks for it.
pub struct Claim {
    _file: Arc<PathBuf>,
}

impl Environments {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, undecided: Mutex::default() }
    }

    pub fn save(&self, key: &CommandKey, environment: &Environment) -> Result<Claim, Problem> {
        let file = Arc::new(self.file(key));
        self.undecided.lock().unwrap_or_else(PoisonError::into_inner).push(file.clone());
        let json = serde_json::to_vec(environment).map_err(std::io::Error::from);
        json.and_then(|json| files::write_private(&file, &json)).map_err(|error| {
            Problem::new(format!("Cannot write to {}", self.folder.display()))
                .because(error)
                .hint("Free some room on that disk, and try again.")
        })?;
        Ok(Claim { _file: file })
    }

    /// A new login shell's, if none was saved.
    pub fn load(&self, key: Option<&CommandKey>) -> Environment {
        let saved =
            key.and_then(|key| serde_json::from_slice(&fs::read(self.file(key)).ok()?).ok());
        saved.unwrap_or_else(|| {
            fresh(&Environment::current()).unwrap_or_else(|_| Environment::current())
        })
    }

    /// Deletes the environments that nothing waits for.
    pub fn sweep(&self, journal: &Journal) {
        let mut undecided = self.undecided.lock().unwrap_or_else(PoisonError::into_inner);
        // Claims are looked at first: one is dropped only after State shows its command.
        undecided.retain(|file| Arc::strong_count(file) > 1);
        let wanted: HashSet<_> = waiting(&journal.state()).map(|key| self.file(key)).collect();
        for file in files::children(&self.folder) {
            // While a claim is open, a file of another name may be its unfinished write.
            let is_ours = file.extension().is_some_and(|extension| extension == "json");
            let is_claimed = undecided.iter().any(|claimed| **claimed == file || !is_ours);
            if !wanted.contains(&file) && !is_claimed {
                let _ = fs::remove_file(file);
            }
        }
    }

    fn file(&self, key: &CommandKey) -> PathBuf {
        self.folder.join(format!("{}.json", blake3::hash(key.0.as_bytes()).to_hex()))
    }
}

/// The keys of commands whose process is still to start.
pub fn waiting(state: &State) -> impl Iterator<Item = &CommandKey> {
    let workspaces = state.workspaces.values().filter(|w| w.state == WorkspaceState::Creating);
    let sessions = state
        .sessions
        .values()
        .filter(|s| s.phase == Phase::Spawning || s.wish == Some(Wish::Restart));
    workspaces.filter_map(|w| w.request.as_ref()).chain(sessions.filter_map(|s| s.request.as_ref()))
}

/// `base` as a new login shell leaves it, which is where changed credentials show.
pub fn fresh(base: &Environment) -> Result<Environment, Problem> {
    let mut fresh = Environment::login(base)?.without_identity();
    // Profiles often reset PATH, and the agent may have been found through what they leave out.
    if let Some(path) = base.get("PATH") {
        fresh.set("PATH", joined_paths(path, fresh.get("PATH").unwrap_or_default()));
    }
    Ok(fresh)
}

/// The folders of `first`, then those of `second` that it lacks.
pub fn joined_paths(first: &str, second: &str) -> String {
    let mut seen = HashSet::new();
    let folders = first.split(':').chain(second.split(':'));
    folders
        .filter(|folder| !folder.is_empty() && seen.insert(*folder))
        .collect::<Vec<_>>()
        .join(":")
}
