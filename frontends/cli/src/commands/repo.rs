//! `repo`: the repositories that the sidebar lists.

use std::path::PathBuf;

use clap::{Args, Subcommand};
use muster_client::{Command, Problem};
use serde_json::json;

use crate::context::{self, Context};
use crate::output::{self, cell};

/// List the repositories that muster knows, or change that list
#[derive(Args)]
#[command(
    after_help = "`muster new` adds its repository by itself.\n\nExample:\n  muster repo add ~/code/api"
)]
pub struct Repo {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List them (the default)
    List,
    /// List a repository before it has a workspace
    Add {
        /// A folder in it [default: this one]
        path: Option<PathBuf>,
    },
    /// Take one that has no workspace off the list; no file is touched
    Remove { name: String },
    /// Hide its workspaces in the sidebar
    Fold { name: String },
    /// Show its workspaces in the sidebar
    Unfold { name: String },
}

impl Repo {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let command = match self.action.unwrap_or(Action::List) {
            Action::List => None,
            Action::Add { path } => Some(Command::AddRepository {
                folder: context::folder(context.client.home(), path)?,
            }),
            Action::Remove { name } => Some(Command::RemoveRepository { repository: name }),
            Action::Fold { name } => {
                Some(Command::FoldRepository { repository: name, folded: true })
            }
            Action::Unfold { name } => {
                Some(Command::FoldRepository { repository: name, folded: false })
            }
        };
        command.map(|command| context.client.command(command)).transpose()?;

        let repositories = context.client.view()?.overview.repositories;
        if context.json {
            let listed = repositories.iter().map(|(name, repository)| {
                json!({"repository": name, "path": repository.path, "folded": repository.folded})
            });
            return output::json(&listed.collect::<Vec<_>>());
        }
        if repositories.is_empty() {
            return output::line("No repositories yet. Add one with: muster repo add PATH");
        }
        let rows = repositories
            .iter()
            .map(|(name, repository)| [cell(name), cell(repository.path.display())]);
        output::table(["REPOSITORY", "PATH"], rows.collect())
    }
}
