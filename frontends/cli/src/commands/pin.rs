//! `pin` and `unpin`.

use clap::Args;
use muster_client::{Command, Problem};

use crate::context::{self, Context};

#[derive(Args)]
pub struct Pin {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
}

impl Pin {
    pub fn run(self, context: &Context, pinned: bool) -> Result<(), Problem> {
        let view = context.client.view()?;
        let id = &context::workspace(&view, self.workspace.as_deref())?.workspace;
        context.client.command(Command::Pin { workspace: id.clone(), pinned })?;
        let verb = if pinned { "Pinned" } else { "Unpinned" };
        context.print(&context.client.view()?.workspaces.get(id), || format!("{verb} {id}."))
    }
}
