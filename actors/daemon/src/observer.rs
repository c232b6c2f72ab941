//! The actor that listens to every agent's transcripts, and logs the little that matters of them.
//!
//! It sleeps until a file changes or a state is due to lapse, so a quiet machine costs nothing.

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use muster_events::{Envelope, Origin, Outcome};
use muster_home::Environment;
use muster_transcripts::Listener;
use tokio::sync::Notify;

use crate::actor::{Duty, Identity, supervise};
use crate::faults;
use crate::shared::{Shared, now};

/// Lets a burst of lines be read together, and spaces out the queries of a busy database.
const GATHER_PAUSE: Duration = Duration::from_secs(1);

pub fn start(shared: &Arc<Shared>) {
    if Environment::current().get("MUSTER_OBSERVE") != Some("off") {
        supervise(shared.clone(), Observer);
    }
}

#[derive(Clone)]
struct Observer;

impl Duty for Observer {
    fn identity(&self) -> Identity {
        Identity::named("observer")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let stirred = Arc::new(Notify::new());
        let stir = stirred.clone();
        let mut listener =
            Listener::new(shared.home.clone(), Environment::current(), move || stir.notify_one());
        loop {
            let mut due = None;
            // One agent at a time, so that a slow database keeps no other's conversations back.
            for agent in muster_transcripts::agents() {
                let look;
                (look, listener) =
                    shared.blocking(move |_| (listener.look(agent, now()), listener)).await;
                due = due.into_iter().chain(look.due).min();
                let state = shared.journal.state();
                let is_listed = state.observed.outside.values().any(|it| it.agent == agent);
                if is_listed || !look.sightings.is_empty() {
                    faults::reach("observer.before_logging");
                    let sighted =
                        Outcome::Sighted { agent: agent.into(), sightings: look.sightings };
                    let _ = shared.journal.submit(Envelope::outcome(Origin::Agent, sighted)).await;
                }
            }
            match due {
                Some(due) => drop(tokio::time::timeout(due.since(now()), stirred.notified()).await),
                None => stirred.notified().await,
            }
            tokio::time::sleep(GATHER_PAUSE).await;
        }
    }
}
