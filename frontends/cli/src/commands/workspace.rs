//! `archive`, `resume`, `pin` and `unpin`.

use clap::Args;
use muster_client::{Command, Problem, WorkspaceId};

use super::session::await_end;
use crate::context::{self, Context};
use crate::output;

#[derive(Args)]
pub struct Target {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
}

impl Target {
    pub fn archive(&self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let workspace = context::workspace(&view, self.workspace.as_deref())?;
        let id = &workspace.workspace;
        let live: Vec<_> = view.sessions_of(id).filter(|s| s.is_live()).map(|s| s.id).collect();
        if !live.is_empty() {
            context.confirm(&format!("End {} in {id}?", output::count(live.len(), "session")))?;
        }
        context.client.command(Command::Archive { workspace: id.clone() })?;
        await_end(context, &live)?;
        let path = workspace.path.display();
        print(
            context,
            id,
            format!(
                "Archived {id}. Its files stay in {path}; `muster resume {id}` brings it back."
            ),
        )
    }

    pub fn resume(&self, context: &Context) -> Result<(), Problem> {
        let id = self.id(context)?;
        context.client.command(Command::Resume { workspace: id.clone() })?;
        print(context, &id, format!("{id} is live. Start an agent there with `muster spawn {id}`."))
    }

    pub fn pin(&self, context: &Context, pinned: bool) -> Result<(), Problem> {
        let id = self.id(context)?;
        context.client.command(Command::Pin { workspace: id.clone(), pinned })?;
        print(context, &id, format!("{} {id}.", if pinned { "Pinned" } else { "Unpinned" }))
    }

    fn id(&self, context: &Context) -> Result<WorkspaceId, Problem> {
        Ok(context::workspace(&context.client.view()?, self.workspace.as_deref())?
            .workspace
            .clone())
    }
}

fn print(context: &Context, id: &WorkspaceId, text: String) -> Result<(), Problem> {
    context.print(&context.client.view()?.workspaces.get(id), || text)
}
