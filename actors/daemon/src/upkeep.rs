//! The actor that clears away what sessions leave: saved environments, exited holders, recordings.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use muster_events::{CommandKey, Phase, State};
use muster_terminal::protocol::Request;
use tokio::sync::Notify;

use crate::actor::{Duty, Identity};
use crate::environments;
use crate::shared::Shared;

/// Recordings are trimmed when something happens, and no more often than this.
const TRIM_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Upkeep;

impl Duty for Upkeep {
    fn identity(&self) -> Identity {
        Identity { name: "upkeep".to_owned(), workspace: None, session: None }
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        shared.blocking(release_ended_holders).await;
        let mut states = shared.journal.subscribe();
        let (mut swept_for, mut trimmed_at) = (None::<Vec<CommandKey>>, None::<Instant>);
        loop {
            let waiting = environments::waiting(&states.borrow_and_update()).cloned().collect();
            if swept_for.as_ref() != Some(&waiting) {
                swept_for = Some(waiting);
                shared.blocking(|shared| shared.environments.sweep(&shared.journal)).await;
            }
            if trimmed_at.is_none_or(|at| at.elapsed() > TRIM_INTERVAL) {
                trimmed_at = Some(Instant::now());
                shared.blocking(trim_recordings).await;
            }
            if states.changed().await.is_err() {
                return;
            }
        }
    }
}

/// A daemon may die, or be stopped, between logging an exit and letting that holder go.
pub fn release_ended_holders(shared: &Shared) {
    let entries =
        |folder: &Path| fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path());
    let terminals = shared.home.terminals_dir();
    // Listed before State is read, so that a run which starts meanwhile is in neither or in both.
    let all: Vec<_> = entries(&terminals).flat_map(|session| entries(&session)).collect();
    let state = shared.journal.state();
    let attended =
        state.sessions.values().filter(|session| !matches!(session.phase, Phase::Ended(_)));
    let attended: Vec<_> = attended.map(|session| terminals.join(session.terminal())).collect();
    for dir in all.iter().filter(|dir| !attended.contains(dir) && muster_terminal::is_alive(dir)) {
        // A holder whose child still runs ignores this.
        let _ = muster_terminal::tell(dir, &Request::Release);
    }
}

fn trim_recordings(shared: &Shared) {
    let terminals = shared.home.terminals_dir();
    muster_terminal::trim_recordings(
        &terminals,
        &current_terminals(&terminals, &shared.journal.state()),
    );
}

fn current_terminals(terminals: &Path, state: &State) -> Vec<PathBuf> {
    state.sessions.values().map(|session| terminals.join(session.terminal())).collect()
}
