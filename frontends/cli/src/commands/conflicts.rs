//! `conflicts`: which live workspaces would conflict with each other, or with their base.

use clap::Args;
use muster_client::Problem;
use muster_events::{Conflict, Rival};
use serde_json::json;

use crate::context::Context;
use crate::output::{self, cell};

/// Show which live workspaces would conflict with each other or with their base, and in which files
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster conflicts
  muster conflicts fix-login --json | jq -r '.[].files[]'")]
pub struct Conflicts {
    /// Only this one's [default: all]
    workspace: Option<String>,
}

impl Conflicts {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let problems = output::patiently("Trying the merges…", || context.client.measure(None))?;
        let view = context.client.view()?;
        let only = self.workspace.as_deref().map(|name| view.find_workspace(name)).transpose()?;
        let listed = view.workspaces.values().filter(|it| only.is_none_or(|only| only == *it));
        let all =
            listed.flat_map(|it| it.conflicts.iter().map(|conflict| (&it.workspace, conflict)));
        // Two workspaces each have their conflict, which is listed once.
        let found: Vec<_> = all
            .filter(|(id, it)| {
                only.is_some() || !matches!(&it.with, Rival::Workspace(other) if other < id)
            })
            .collect();
        if context.json {
            let items = found.iter().map(|(id, Conflict { with, files, more })| {
                let (kind, with) = match with {
                    Rival::Base(branch) => ("base", branch.as_str()),
                    Rival::Workspace(other) => ("workspace", other.as_str()),
                };
                json!({"workspace": id, "with": with, "kind": kind, "files": files, "more": more})
            });
            output::json(&items.collect::<Vec<_>>())?;
        } else if !found.is_empty() {
            let rows =
                found.iter().map(|(id, it)| [cell(id), cell(&it.with), cell(it.file_list())]);
            output::table(["WORKSPACE", "CONFLICTS WITH", "IN"], rows.collect())?;
        } else if problems.is_empty() {
            output::line("No conflicts.")?;
        }
        // A merge that could not be tried is no promise that it would work.
        output::problems(problems)
    }
}
