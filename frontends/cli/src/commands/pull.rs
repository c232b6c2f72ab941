//! `merge` and `update-branch`: writes to pull requests, each pinned to the commit that was seen.

use clap::{Args, ValueEnum};
use muster_client::Problem;
use muster_client::task::{MergeMethod, TaskView, WriteAction};
use serde::Serialize;

use super::inbox::{fresh_row, row, write};
use crate::context::Context;
use crate::output::{self, Tone, cell, toned};

/// Merge a pull request on GitHub, unless its head has moved since the inbox showed it
#[derive(Args)]
#[command(
    after_help = "Examples:\n  muster merge acme/api#12\n  muster merge 12 --method rebase --only-green --yes"
)]
pub struct Merge {
    /// owner/repo#12, or a URL
    task: String,
    /// [default: the one that GitHub would offer you]
    #[arg(long)]
    method: Option<Method>,
    /// Refuse unless every check passes and no reviewer asks for changes
    #[arg(long)]
    only_green: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Method {
    Merge,
    Squash,
    Rebase,
}

impl Merge {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let shown = row(context, &self.task)?;
        let method = self.method.map(|method| match method {
            Method::Merge => MergeMethod::Merge,
            Method::Squash => MergeMethod::Squash,
            Method::Rebase => MergeMethod::Rebase,
        });
        let head = shown.head.clone().unwrap_or_default();
        if shown.head.is_some() && shown.is_open() {
            context.confirm(&shown.merge_question())?;
        }
        write(
            context,
            &shown.task,
            WriteAction::Merge { head, method, only_green: self.only_green },
        )?;
        let after = row(context, &shown.task.to_string())?;
        context.print(&after, || format!("Merged {}.", after.task))
    }
}

/// Merge the base into each pull request that is behind it, and skip the others
#[derive(Args)]
#[command(after_help = "Examples:\n  muster update-branch acme/api#12 acme/api#15\n  \
    muster update-branch $(muster inbox --json | jq -r '.[] | select(.yours) | .task')")]
pub struct UpdateBranch {
    /// owner/repo#12, or a URL
    #[arg(value_name = "TASK", required = true)]
    tasks: Vec<String>,
}

#[derive(Serialize)]
struct Outcome {
    task: String,
    /// `updated`, `skipped` or `failed`.
    status: &'static str,
    reason: Option<String>,
}

impl UpdateBranch {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let update = |row: TaskView| {
            let (status, reason) = match row.branch_update().map(|it| write(context, &row.task, it))
            {
                Ok(Ok(())) => ("updated", None),
                Ok(Err(problem)) => ("failed", Some(problem.causes.join(": "))),
                Err(reason) => ("skipped", Some(reason.to_owned())),
            };
            Outcome { task: row.task.to_string(), status, reason }
        };
        // Every name is checked before anything is written.
        let mut rows = Vec::<TaskView>::new();
        for name in &self.tasks {
            let row = fresh_row(context, name)?;
            rows.retain(|other| other.task != row.task);
            rows.push(row);
        }
        let outcomes: Vec<_> = rows.into_iter().map(update).collect();
        let count = |status| outcomes.iter().filter(|it| it.status == status).count();
        if context.json {
            output::json(&outcomes)?;
        } else {
            let cells = outcomes.iter().map(|it| {
                let tone = if it.status == "failed" { Tone::Bad } else { Tone::Plain };
                [
                    cell(&it.task),
                    toned(it.status, tone),
                    cell(it.reason.as_deref().unwrap_or_default()),
                ]
            });
            output::table(["TASK", "STATUS", "REASON"], cells.collect())?;
            output::line(&format!("{} updated, {} skipped.", count("updated"), count("skipped")))?;
        }
        match count("failed") {
            0 => Ok(()),
            failed => Err(Problem::new(format!("{} failed", output::count(failed, "update")))
                .hint("Each has its reason beside it. A second run skips what is up to date.")),
        }
    }
}
