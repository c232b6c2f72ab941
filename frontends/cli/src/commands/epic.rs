//! `epic`: an issue's sub-issues, what waits for what, and who is on which.

use clap::{Args, Subcommand};
use muster_client::{BlockerKind, Command, EpicIssue, IssueStatus, Problem, TaskId, View};
use muster_events::one_line;
use serde_json::json;

use crate::context::Context;
use crate::output::{self, Cell, Tone, cell, toned};

const TITLE_CHARS_MAX: usize = 48;

/// Show the epics, or one epic's issues: what waits for what, and who is on which
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
An epic is an issue with sub-issues. One that you name is fetched if need be, and followed.

Examples:
  muster epic
  muster epic acme/api#10
  muster epic acme/api#10 --ready
  muster epic block acme/api#12 \"Which provider?\" --kind decision
  muster epic unblock acme/api#12"
)]
pub struct Epic {
    #[command(subcommand)]
    action: Option<Action>,
    /// The parent issue: owner/repo#12, or its URL
    task: Option<String>,
    /// Only the issues that can be started, best first
    #[arg(long, requires = "task")]
    ready: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Report what keeps a task or a workspace from going on
    Block {
        target: String,
        reason: String,
        #[arg(long, default_value = "other", value_parser = BlockerKind::ALL.map(BlockerKind::name))]
        kind: String,
    },
    /// Clear the blocker of a task or a workspace
    Unblock { target: String },
}

impl Epic {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let (on, command, said) = match (self.action, self.task) {
            (None, None) => return list(context, &view),
            (None, Some(task)) => return show(context, view, &task, self.ready),
            (Some(Action::Block { target, reason, kind }), _) => {
                let (on, kind) = (view.find_blocked(&target)?, BlockerKind::named(&kind)?);
                (
                    on.to_string(),
                    Command::ReportBlocker { on, kind, reason: reason.into() },
                    "is blocked",
                )
            }
            (Some(Action::Unblock { target }), _) => {
                let on = view.find_blocked(&target)?;
                (on.to_string(), Command::ClearBlocker { on }, "has no reported blocker")
            }
        };
        let changed = context.client.command(command)?.seq.is_some();
        context.print(&json!({"on": on, "changed": changed}), || format!("{on} {said}."))
    }
}

fn list(context: &Context, view: &View) -> Result<(), Problem> {
    let (epics, blockers) = (view.epics(), &view.overview.blockers);
    if context.json {
        return output::json(&json!({"epics": epics, "blockers": blockers}));
    }
    for blocker in blockers {
        output::line(&one_line(&format!("Blocked: {} ({blocker})", blocker.on), usize::MAX))?;
    }
    if epics.is_empty() {
        return output::line(
            "The inbox has no issue with sub-issues. Name one: muster epic OWNER/REPO#N",
        );
    }
    let rows = epics.iter().map(|it| [cell(&it.epic), title(&it.title), cell(it.summary())]);
    output::table(["EPIC", "TITLE", "ISSUES"], rows.collect())
}

fn show(context: &Context, view: View, name: &str, only_ready: bool) -> Result<(), Problem> {
    let view = completed(context, view, name)?;
    let epic = view.epic(view.find_task(name)?);
    // Its later sub-issues then come by themselves.
    let parents =
        epic.issues.iter().filter(|it| it.status == IssueStatus::Parent).map(|it| &it.task);
    for task in parents.chain([&epic.epic]).filter(|_| !epic.issues.is_empty()) {
        context.client.command(Command::Watch { task: task.clone(), watched: true })?;
    }
    let ready: Vec<_> = epic.ready.iter().filter_map(|id| epic.issue(id)).collect();
    if context.json {
        return if only_ready { output::json(&ready) } else { output::json(&epic) };
    }
    if epic.issues.is_empty() {
        return output::line(&format!(
            "{} has no sub-issues. Add some on GitHub, then run `muster sync`.",
            epic.epic
        ));
    }
    output::line(&format!("{} {}\n{}", epic.epic, epic.title, epic.summary()))?;
    epic.cycles_told().try_for_each(|cycle| output::line(&format!("Cycle: {cycle}")))?;
    let row = |branch: &str, issue: &EpicIssue| {
        let status = toned(issue.status.name(), tone(issue));
        [
            cell(format!("{branch}{}", issue.task)),
            status,
            title(&issue.title),
            cell(issue.remark(&view)),
        ]
    };
    let rows: Vec<_> = match only_ready {
        true => ready.iter().map(|issue| row("", issue)).collect(),
        false => {
            epic.branches().iter().zip(&epic.issues).map(|(branch, it)| row(branch, it)).collect()
        }
    };
    if rows.is_empty() {
        return output::line("Nothing is ready.");
    }
    output::line("")?;
    output::table(["ISSUE", "STATUS", "TITLE", "WHO AND WHY"], rows)
}

/// The View once the epic and its open issues are in the inbox, or else as many as can be.
fn completed(context: &Context, mut view: View, name: &str) -> Result<View, Problem> {
    let mut asked: Vec<TaskId> = Vec::new();
    loop {
        let missing: Vec<_> = match view.find_task(name) {
            Ok(row) => {
                let issues = view.epic(row).issues.into_iter();
                issues.filter(|it| it.status == IssueStatus::Unknown).map(|it| it.task).collect()
            }
            Err(problem) => vec![name.parse().map_err(|_| problem)?],
        };
        let missing: Vec<_> = missing.into_iter().filter(|id| !asked.contains(id)).collect();
        if missing.is_empty() {
            return Ok(view);
        }
        asked.extend(missing.clone());
        let synced =
            output::patiently("Fetching its issues…", || context.client.sync(missing, |_| {}));
        view = context.client.view()?;
        match synced {
            Err(problem) if view.find_task(name).is_err() => return Err(problem),
            Err(problem) => output::warning(&problem),
            Ok(_) => {}
        }
    }
}

fn title(text: &str) -> Cell {
    cell(one_line(text, TITLE_CHARS_MAX))
}

fn tone(issue: &EpicIssue) -> Tone {
    match issue.status {
        _ if issue.blocker.is_some() => Tone::NeedsYou,
        IssueStatus::Ready => Tone::Good,
        IssueStatus::Claimed | IssueStatus::InReview => Tone::Busy,
        IssueStatus::Done | IssueStatus::Abandoned | IssueStatus::Parent => Tone::Faint,
        IssueStatus::Blocked | IssueStatus::Unknown => Tone::Plain,
    }
}
