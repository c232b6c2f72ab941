//! `pin` and `unpin`.

use clap::Args;
use muster_client::{Command, Problem, WorkspaceId};

use crate::context::{self, Context};

#[derive(Args)]
pub struct Target {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
}

impl Target {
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
