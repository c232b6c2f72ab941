//! `checkpoints`: list them, see what one turn changed, go back to one.

use std::time::SystemTime;

use clap::{Args, Subcommand};
use muster_client::{Command, ListedCheckpoint, Problem, Timestamp, View, WorkspaceView};
use muster_events::age;
use serde_json::json;

use super::lifecycle::carry_out;
use crate::context::{self, Context};
use crate::output::{self, Tone, cell, toned};

/// List the files as each agent turn left them, see what a turn changed, or go back
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  muster checkpoints fix-login
  muster checkpoints show 3 fix-login         What that turn changed
  muster checkpoints restore 2 fix-login      `muster undo` reverses it"
)]
pub struct Checkpoints {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Print what one turn changed
    Show(Which),
    /// Make the files those of a checkpoint; the index, HEAD and ignored files stay
    Restore(Which),
}

#[derive(Args)]
struct Which {
    /// As the list numbers it
    number: u32,
    /// [default: the one that this folder is in]
    workspace: Option<String>,
}

impl Checkpoints {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let find = |name: &Option<String>| context::workspace(&view, name.as_deref());
        match &self.action {
            None => list(context, find(&self.workspace)?),
            Some(Action::Show(it)) => show(context, &view, find(&it.workspace)?, it.number),
            Some(Action::Restore(it)) => {
                let workspace = find(&it.workspace)?.workspace.clone();
                let value = json!({"workspace": workspace, "checkpoint": it.number});
                let command = Command::Restore { workspace, checkpoint: it.number };
                let said = carry_out(context, "Restoring…", command)?.account().join(" ");
                context.print(&value, || format!("{said} `muster undo` reverses that."))
            }
        }
    }
}

fn list(context: &Context, workspace: &WorkspaceView) -> Result<(), Problem> {
    let listed = context.client.checkpoints(workspace)?;
    if context.json {
        return output::json(&listed);
    }
    if listed.is_empty() {
        return output::line(&format!(
            "{} has no checkpoint. In a git checkout, each agent turn that changes a file makes one.",
            workspace.workspace
        ));
    }
    let now = Timestamp::from(SystemTime::now());
    let row = |it: &ListedCheckpoint| {
        let session = it.session.map_or_else(|| toned("-", Tone::Faint), cell);
        let commit = toned(format!("{:.10}", it.checkpoint.commit), Tone::Faint);
        [cell(it.checkpoint.number), cell(age(now.since(it.at))), session, commit, cell(it.about())]
    };
    output::table(
        ["NUMBER", "AGE", "SESSION", "COMMIT", "PROMPT"],
        listed.iter().map(row).collect(),
    )
}

fn show(
    context: &Context,
    view: &View,
    workspace: &WorkspaceView,
    number: u32,
) -> Result<(), Problem> {
    let (id, listed) = (&workspace.workspace, context.client.checkpoints(workspace)?);
    let found = listed.iter().find(|it| it.checkpoint.number == number);
    let Some((found, repository)) = found.zip(view.overview.repositories.get(id.repository()))
    else {
        return Err(muster_events::no_checkpoint(id, number));
    };
    let patch = context::git().changes_of(&repository.path, &found.checkpoint)?;
    let mut value = json!(found);
    value["patch"] = json!(patch);
    context
        .print(&value, || format!("Checkpoint {number}: {}\n\n{}", found.about(), patch.trim_end()))
}
