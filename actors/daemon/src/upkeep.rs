//! The actor that clears away saved environments, exited holders, and files past their caps.

use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use muster_events::{CommandKey, Phase, View};
use muster_home::files::children;
use muster_space::{Plan, Reach};
use muster_terminal::protocol::Request;
use tokio::sync::Notify;

use crate::actor::{Duty, Identity};
use crate::environments;
use crate::shared::Shared;

/// Caps are enforced when something happens, and no more often than this.
const TRIM_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone)]
pub struct Upkeep;

impl Duty for Upkeep {
    fn identity(&self) -> Identity {
        Identity::named("upkeep")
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
                shared.blocking(enforce_caps).await;
            }
            if states.changed().await.is_err() {
                return;
            }
        }
    }
}

/// A daemon may die, or be stopped, between logging an exit and letting that holder go.
pub fn release_ended_holders(shared: &Shared) {
    let terminals = shared.home.terminals_dir();
    // Listed before State is read, so that a run which starts meanwhile is in neither or in both.
    let all: Vec<_> = children(&terminals).iter().flat_map(|session| children(session)).collect();
    let state = shared.journal.state();
    let attended =
        state.sessions.values().filter(|session| !matches!(session.phase, Phase::Ended(_)));
    let attended: Vec<_> = attended.map(|session| terminals.join(session.terminal())).collect();
    for dir in all.iter().filter(|dir| !attended.contains(dir) && muster_terminal::is_alive(dir)) {
        // A holder whose child still runs ignores this.
        let _ = muster_terminal::tell(dir, &Request::Release);
    }
}

fn enforce_caps(shared: &Shared) {
    let fleet = View::of(&shared.journal.state());
    let plan = Plan::new(&shared.home, Some(&fleet), Reach::Caps, SystemTime::now());
    if let Some(problem) = plan.carry_out().1.first() {
        tracing::warn!("{problem}");
    }
}
