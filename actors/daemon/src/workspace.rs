//! A workspace's actor: makes the folder that the log asks for, runs its errands, and records
//! its checkpoints.

use std::path::Path;
use std::rc::Rc;
use std::sync::Arc;

use muster_events::{Outcome, Problem, SiteKind, Workspace, WorkspaceId, WorkspaceState};
use muster_git::{Git, NewWorktree};
use muster_home::files::create_private_dir;
use tokio::sync::Notify;

use crate::actor::{Duty, Identity};
use crate::shared::Shared;
use crate::{faults, lifecycle, work};

#[derive(Clone)]
pub struct WorkspaceDuty(pub WorkspaceId);

impl Duty for WorkspaceDuty {
    fn identity(&self) -> Identity {
        Identity {
            name: format!("workspace {}", self.0),
            workspace: Some(self.0.clone()),
            session: None,
        }
    }

    async fn perform(self, shared: Arc<Shared>, changed: Rc<Notify>) {
        // A turn that changed nothing logs nothing, so only this knows that it has been looked at.
        let mut last_turn = None;
        while let Some(workspace) = shared.journal.state().workspaces.get(&self.0).cloned() {
            if workspace.state != WorkspaceState::Creating {
                let errand = workspace.errand_due(&shared.journal.state()).cloned();
                if let Some(turn) = workspace.life.turn.filter(|turn| last_turn != Some(*turn)) {
                    last_turn = Some(turn);
                    lifecycle::checkpoint(&shared, &self.0, Some(turn)).await;
                } else if let Some(errand) = errand {
                    lifecycle::do_errand(&shared, workspace, errand).await;
                } else {
                    changed.notified().await;
                }
                continue;
            }
            if workspace.awaits_fetch() {
                let fetched = shared.blocking(move |shared| work::fetch(shared, &workspace)).await;
                shared.journal.record(Outcome::Work(fetched)).await;
                continue;
            }
            faults::reach("workspace.before_create");
            let made = shared.blocking(move |shared| make(shared, &workspace)).await;
            faults::reach("workspace.after_create");
            if made.is_ok() {
                crate::ready::prepare(&shared, &self.0).await;
                faults::reach("workspace.after_prepare");
            }
            let made = made
                .map_err(|problem| problem.context(format!("Cannot make workspace {}", self.0)));
            shared.journal.record(Outcome::Workspace { workspace: self.0.clone(), made }).await;
        }
    }
}

/// Safe to repeat.
fn make(shared: &Shared, workspace: &Workspace) -> Result<(), Problem> {
    let site = &workspace.site;
    match site.kind {
        SiteKind::Here => crate::lookups::check_folder(&site.path),
        SiteKind::Scratch => make_folder(&site.path),
        SiteKind::Worktree if workspace.life.errand.is_some() => {
            lifecycle::rebuild(&shared.journal.state(), workspace)
        }
        SiteKind::Worktree => {
            let state = shared.journal.state();
            let repository = state.repositories.get(workspace.id.repository());
            let start = workspace.link.as_ref().and_then(|link| link.start.as_ref());
            let (Some(repository), Some(branch), Some(base)) =
                (repository, &site.branch, start.or(site.base.as_ref()))
            else {
                return Err(Problem::new("the log does not say what to make it from"));
            };
            let git = Git::new(shared.environments.load(workspace.request.as_ref()));
            let lock = shared.home.state_dir().join("locks").join(workspace.id.as_str());
            let new =
                NewWorktree { root: &repository.path, path: &site.path, branch, base, lock: &lock };
            let added = git.add_worktree(&new);
            let _ = std::fs::remove_file(&lock);
            Ok(added?)
        }
    }
}

pub fn make_folder(folder: &Path) -> Result<(), Problem> {
    create_private_dir(folder).map_err(|error| {
        Problem::new(format!("cannot make {}", folder.display()))
            .because(error)
            .hint("Check that the disk has room and that the folder above it is yours.")
    })
}
