//! Keeps one actor for each workspace and session in State, and tells it when its part changes.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;

use actix::Recipient;
use muster_events::{SessionId, State, WorkspaceId, differences};
use tokio::sync::Notify;

use crate::actor::{Changed, Duty, Identity, supervise};
use crate::session::SessionDuty;
use crate::shared::Shared;
use crate::workspace::WorkspaceDuty;

/// The roster outlives a panic of the supervisor, so that no actor is started twice.
#[derive(Clone, Default)]
pub struct Supervisor(Rc<RefCell<Roster>>);

#[derive(Default)]
struct Roster {
    workspaces: BTreeMap<WorkspaceId, Recipient<Changed>>,
    sessions: BTreeMap<SessionId, Recipient<Changed>>,
}

impl Duty for Supervisor {
    fn identity(&self) -> Identity {
        Identity::named("supervisor")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let mut states = shared.journal.subscribe();
        let mut before = Arc::default();
        loop {
            let after = states.borrow_and_update().clone();
            self.0.borrow_mut().follow(&shared, &before, &after);
            before = after;
            if states.changed().await.is_err() {
                return;
            }
        }
    }
}

impl Roster {
    fn follow(&mut self, shared: &Arc<Shared>, before: &State, after: &State) {
        for (id, session) in differences(&before.sessions, &after.sessions) {
            let duty = session.map(|s| SessionDuty { id: *id, workspace: s.workspace.clone() });
            tell(shared, &mut self.sessions, id, duty);
            // A workspace that is closing waits for its sessions to go.
            let left = before.sessions.get(id).filter(|_| session.is_none());
            if let Some(actor) = left.and_then(|session| self.workspaces.get(&session.workspace)) {
                let _ = actor.try_send(Changed);
            }
        }
        for (id, workspace) in differences(&before.workspaces, &after.workspaces) {
            tell(shared, &mut self.workspaces, id, workspace.map(|_| WorkspaceDuty(id.clone())));
            // Sessions wait for their workspace to be made.
            for actor in after.sessions_of(id).filter_map(|session| self.sessions.get(&session.id))
            {
                let _ = actor.try_send(Changed);
            }
        }
    }
}

/// With no duty the item is gone, which its actor finds out for itself and then stops.
fn tell<K: Ord + Clone>(
    shared: &Arc<Shared>,
    actors: &mut BTreeMap<K, Recipient<Changed>>,
    id: &K,
    duty: Option<impl Duty>,
) {
    let actor = actors.remove(id).filter(Recipient::connected);
    if let Some(actor) = &actor {
        let _ = actor.try_send(Changed);
    }
    if let Some(duty) = duty {
        actors.insert(id.clone(), actor.unwrap_or_else(|| supervise(shared.clone(), duty)));
    }
}
