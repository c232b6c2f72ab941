//! `park` and `unpark`: a stash that belongs to one branch.

use clap::Args;
use muster_client::{Command, NewWorkspace, Place, Problem, Purpose, SiteKind, WorkspaceView};
use muster_events::Event;
use serde_json::json;

use super::lifecycle::carry_out;
use crate::context::{self, Context};
use crate::output;

/// Set all uncommitted changes aside as one `wip:` commit on this branch
#[derive(Args)]
#[command(after_help = "\
Use it instead of `git stash`, whose stack all worktrees of a repository share.

Examples:
  muster park \"half-done refactor\"
  muster unpark")]
pub struct Park {
    /// What the commit says after `wip:`
    label: Option<String>,
    #[command(flatten)]
    checkout: Unpark,
}

#[derive(Args)]
pub struct Unpark {
    /// [default: the checkout that this folder is in]
    #[arg(long, short, value_name = "WORKSPACE")]
    workspace: Option<String>,
}

impl Park {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let found = self.checkout.find(context)?;
        let command = Command::Park { workspace: found.workspace.clone(), label: self.label };
        let aftermath = carry_out(context, "Parking…", command)?;
        let commit = aftermath.events.iter().find_map(|it| match &it.event {
            Event::ChangesParked { commit } => commit.as_ref(),
            _ => None,
        });
        let branch = context::git().discover(&found.path)?.and_then(|it| it.branch);
        if commit.is_some() && (found.kind != SiteKind::Worktree || branch != found.branch) {
            let branch = branch.as_deref().unwrap_or_default();
            output::warning(&format!(
                "{branch} is not a worktree's own branch. Unpark before you push it."
            ));
        }
        let value = json!({"workspace": found.workspace, "branch": branch, "commit": commit});
        context.print(&value, || aftermath.account().join("\n"))
    }
}

impl Unpark {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let workspace = self.find(context)?.workspace;
        let value = json!({"workspace": workspace});
        let aftermath = carry_out(context, "Unparking…", Command::Unpark { workspace })?;
        context.print(&value, || aftermath.account().join("\n"))
    }

    /// A checkout that is no workspace yet becomes one, as with `new --here --no-agent`.
    fn find(&self, context: &Context) -> Result<WorkspaceView, Problem> {
        let view = context.client.view()?;
        let here = context::current_dir();
        let checkout = match &self.workspace {
            Some(_) => None,
            None => context::git().discover(&here?)?.and_then(|it| it.checkout),
        };
        let Some(folder) = checkout else {
            return context::workspace(&view, self.workspace.as_deref()).cloned();
        };
        let new = NewWorkspace {
            name: None,
            place: Place::Here { folder },
            purpose: Purpose::Work,
            start: None,
        };
        super::new::make(context, Command::NewWorkspace(new))
    }
}
