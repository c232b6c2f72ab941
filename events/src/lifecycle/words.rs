//! What came of a lifecycle command, in the same words for every frontend.

use crate::limits::REAPED_RETENTION;
use crate::{Event, Revision, Saved, WorkspaceId};

impl Event {
    /// A sentence for whoever asked for this. `None` if it is not worth one.
    pub fn account(&self, id: &WorkspaceId) -> Option<String> {
        Some(match self {
            Self::WorkspaceSaved(saved) => return saved.account(),
            Self::WorkspaceParked {} => format!("Closed {id}."),
            Self::WorkspaceArchived {} => format!("Archived {id}."),
            Self::WorkspaceReaped {} => format!(
                "Reaped {id}, which has landed. That can be undone for {} days.",
                REAPED_RETENTION.as_secs() / (24 * 60 * 60)
            ),
            Self::WorkspaceResumed {} => format!("{id} is live again."),
            Self::SessionConversationLost {} => {
                "Its conversation could not be found, so the agent has begun a new one.".to_owned()
            }
            Self::ChangesParked { commit: None } => format!("{id} has nothing to park."),
            Self::ChangesParked { commit: Some(commit) } => format!("Parked as {commit:.10}."),
            Self::ChangesUnparked {} => "The parked changes are back, uncommitted.".to_owned(),
            Self::CheckpointRestored { revision: Revision::Checkpoint(number) } => {
                format!("{id} has the files of checkpoint {number}.")
            }
            Self::CheckpointRestored { revision: Revision::BeforeRestore(_) } => {
                format!("{id} has the files that it had before the restore.")
            }
            _ => return None,
        })
    }
}

impl Saved {
    fn account(&self) -> Option<String> {
        let names: Vec<_> = self.set_aside.iter().map(|it| it.to_string_lossy()).collect();
        let sentences = [
            self.commit
                .as_ref()
                .map(|commit| format!("Uncommitted changes are parked as {commit:.10}.")),
            self.off_branch
                .as_ref()
                .map(|reason| format!("Work is saved apart from the branch: {reason}.")),
            (!names.is_empty()).then(|| format!("Set aside for its return: {}.", names.join(", "))),
        ];
        sentences.into_iter().flatten().reduce(|first, next| format!("{first} {next}"))
    }
}
