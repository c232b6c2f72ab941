//! A session's actor: starts the holder that the log asks for, then logs what the holder tells.

mod attend;
mod delivery;
mod launch;
mod link;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use muster_events::{
    AgentState, Outcome, Phase, Session, SessionId, SessionOutcome, WorkspaceId, WorkspaceState,
};
use tokio::sync::Notify;

use crate::actor::{Duty, Identity};
use crate::shared::Shared;

#[derive(Clone)]
pub struct SessionDuty {
    pub id: SessionId,
    pub workspace: WorkspaceId,
}

impl Duty for SessionDuty {
    fn identity(&self) -> Identity {
        let (workspace, session) = (Some(self.workspace.clone()), Some(self.id));
        Identity { name: format!("session {}", self.id), workspace, session }
    }

    async fn perform(self, shared: Arc<Shared>, changed: Rc<Notify>) {
        loop {
            let state = shared.journal.state();
            let Some(session) = state.sessions.get(&self.id).cloned() else { return };
            let workspace = state.workspaces.get(&self.workspace).cloned();
            drop(state);
            let run = Run::of(&shared, &session);
            match (&session.phase, workspace) {
                (Phase::Spawning, Some(workspace))
                    if workspace.state != WorkspaceState::Creating =>
                {
                    launch::launch(&run, workspace).await;
                }
                (Phase::Running(_), _) => attend::attend(&run, &changed).await,
                _ if run.stands_failed() => {
                    // What it left in the background runs on until it is stopped or restarted.
                    while run.stands_failed() {
                        changed.notified().await;
                    }
                    run.on_folder(muster_terminal::stop_leftovers).await;
                }
                _ => changed.notified().await,
            }
        }
    }
}

/// One run of a session: one holder, one process.
#[derive(Clone)]
struct Run {
    shared: Arc<Shared>,
    id: SessionId,
    number: u32,
    /// The holder's folder.
    dir: PathBuf,
}

impl Run {
    fn of(shared: &Arc<Shared>, session: &Session) -> Self {
        let dir = shared.home.terminals_dir().join(session.terminal());
        Self { shared: shared.clone(), id: session.id, number: session.run, dir }
    }

    /// The session as it is now, until this run has ended.
    fn session(&self) -> Option<Arc<Session>> {
        let session = self.shared.journal.state().sessions.get(&self.id).cloned();
        session.filter(|session| {
            session.run == self.number && !matches!(session.phase, Phase::Ended(_))
        })
    }

    fn stands_failed(&self) -> bool {
        self.shared.journal.state().sessions.get(&self.id).is_some_and(|session| {
            session.run == self.number && session.state() == AgentState::Failed
        })
    }

    async fn on_folder<T: Send + 'static>(&self, work: fn(&Path) -> T) -> T {
        let dir = self.dir.clone();
        self.shared.blocking(move |_| work(&dir)).await
    }

    async fn record(&self, outcome: SessionOutcome) {
        self.shared
            .journal
            .record(Outcome::Session { session: self.id, run: self.number, outcome })
            .await;
    }
}
