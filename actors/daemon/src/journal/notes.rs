//! The one thing that is written twice: who a holder is, for a recovery that has no log to ask.

use std::path::Path;

use muster_events::{Session, SessionOutcome, Workspace};
use muster_replay::{FoundWorkspace, RunNote};

use super::Journal;

impl Journal {
    /// A run starts just as well without its note. `dir` is its holder's folder.
    pub fn leave_note(
        &self,
        dir: &Path,
        session: &Session,
        workspace: &Workspace,
        outcome: &SessionOutcome,
    ) {
        let SessionOutcome::Spawned { process, agent_home, conversation } = outcome.clone() else {
            return;
        };
        let repository = self.state().repositories.get(workspace.id.repository()).cloned();
        let note = RunNote {
            session: session.id,
            created_at: session.created_at,
            run: session.run,
            program: session.program.clone(),
            process,
            agent_home,
            conversation: conversation.or_else(|| session.conversation.clone()),
            workspace: FoundWorkspace {
                id: workspace.id.clone(),
                site: workspace.site.clone(),
                purpose: workspace.purpose,
                repository: repository.map(|repository| repository.path),
            },
        };
        if let Err(error) = note.save(dir) {
            tracing::warn!("no note for a recovery of {}: {error}", session.id);
        }
    }
}
