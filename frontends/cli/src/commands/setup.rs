//! `setup`: see what makes a workspace ready, approve its repository's config, and run set-up.

use std::io::IsTerminal;

use clap::Args;
use muster_client::{
    Answer, Chore, Command, Filter, Problem, SetupPlan, Since, View, WorkspaceId, WorkspaceView,
};
use muster_events::{Ending, Event};
use serde_json::json;

use crate::context::{self, Context};
use crate::output;

/// Put a workspace's links, scripts and copied files in place, and run its set-up commands
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster setup --dry-run                 What the config gives this workspace
  muster setup fix-login --wait          Run set-up again, and fail if it fails
  muster setup --approve                 Read the repository's .muster/config.yaml, and allow it")]
pub struct Setup {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    /// Only show what would be done
    #[arg(long, conflicts_with_all = ["approve", "revoke", "wait"])]
    dry_run: bool,
    /// Allow the repository's own config file, exactly as it is now
    #[arg(long)]
    approve: bool,
    /// Withdraw every approval of the repository's file
    #[arg(long, conflicts_with_all = ["approve", "wait"])]
    revoke: bool,
    /// Return once set-up has ended. One that is under way is not started again
    #[arg(long)]
    wait: bool,
}

impl Setup {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let id = &context::workspace(&view, self.workspace.as_deref())?.workspace;
        if self.revoke {
            let repository = id.repository().to_owned();
            let value = json!({"repository": repository});
            context.client.command(Command::Revoke { repository })?;
            return context.print(&value, || {
                format!("The config file of {} no longer counts.", id.repository())
            });
        }
        let plan = context.client.setup_plan(id.clone())?;
        if self.dry_run {
            return context.print(&plan, || describe(&plan));
        }
        let command = match self.approve {
            true => approval(context, &plan)?,
            false => Command::SetUp { workspace: id.clone() },
        };
        let Answer { seq, .. } = context.client.command(command)?;
        let since = seq.map_or(view.seq, |seq| seq - 1);
        let mut session = view.chore_in(id, Chore::Setup).map(|it| it.id);
        for record in context.client.records(Since::Seq(since), of_workspace(id), false) {
            let record = record?;
            if let Some(Event::SessionRequested { program, .. }) = record.event() {
                session = record.session.filter(|_| program.chore().is_some()).or(session);
            }
        }
        if let Some(session) = session.filter(|_| self.wait) {
            let filter = Filter { session: Some(session), ..Filter::default() };
            output::patiently(&format!("Setting up in {session}…"), || {
                await_success(context, since, filter)
            })
            .map_err(|problem| problem.hint(format!("See why with `muster read {session}`.")))?;
        }
        context.client.view()?.workspaces.get(id).filter(|_| self.wait).inspect(|it| warn(it));
        if plan.file.as_ref().is_some_and(|file| !file.approved) && !self.approve && !self.wait {
            warn_of_unapproved(id);
        }
        context.print(&json!({"workspace": id, "session": session}), || match session {
            Some(_) if self.wait => format!("{id} is set up."),
            Some(session) => {
                format!("Setting up {id} in {session}. See it with `muster attach {session}`.")
            }
            None => format!("Approved. `muster setup {id}` runs it."),
        })
    }
}

fn of_workspace(id: &WorkspaceId) -> Filter {
    Filter { workspace: Some(id.to_string()), ..Filter::default() }
}

fn await_success(context: &Context, since: u64, filter: Filter) -> Result<(), Problem> {
    for record in context.client.records(Since::Seq(since), filter, true) {
        match record?.event() {
            Some(Event::SessionExited { ending: Ending::Clean, .. }) => break,
            Some(Event::SessionExited { exit_code: code, .. }) => {
                let how = code.map_or("a signal".to_owned(), |code| format!("exit code {code}"));
                return Err(Problem::new(format!("Set-up ended with {how}")));
            }
            Some(Event::SessionFailed { problem, .. }) => return Err(problem),
            _ => {}
        }
    }
    Ok(())
}

/// Unlike other questions, this one is never answered by there being nobody to ask.
fn approval(context: &Context, plan: &SetupPlan) -> Result<Command, Problem> {
    let file = plan.file.as_ref().ok_or_else(|| {
        Problem::new(format!("{} has no .muster/config.yaml to approve", plan.workspace))
            .hint("Your own config.yaml needs no approval.")
    })?;
    plan.warnings.iter().for_each(output::warning);
    if !file.approved && !context.yes {
        if !std::io::stdin().is_terminal() || !std::io::stderr().is_terminal() {
            return Err(Problem::new("Approving needs a terminal, or --yes")
                .hint("Read the file first: `muster setup --dry-run` prints it."));
        }
        output::ask(&format!("{}:\n\n{}\n\n", file.path.display(), file.shown()));
        context.confirm("Let this run as you, in every worktree that has exactly this file?")?;
    }
    let repository = plan.workspace.repository().to_owned();
    Ok(Command::Approve { repository, digest: file.digest.clone() })
}

fn describe(plan: &SetupPlan) -> String {
    let mut lines = plan.summary();
    if let Some(file) = plan.file.as_ref().filter(|file| !file.approved) {
        lines.push(format!(
            "\n{} is left out until you run `muster setup {} --approve`:\n\n{}",
            file.path.display(),
            plan.workspace,
            file.shown()
        ));
    }
    lines.join("\n")
}

/// Tells what a workspace lacks.
pub fn warn(workspace: &WorkspaceView) {
    workspace.readiness.warnings.iter().for_each(output::warning);
    if workspace.readiness.unapproved.is_some() {
        warn_of_unapproved(&workspace.workspace);
    }
}

fn warn_of_unapproved(id: &WorkspaceId) {
    output::warning(&format!(
        "The repository's .muster/config.yaml is not approved, so none of it was used. Read and \
         approve it with `muster setup {id} --approve`."
    ));
}

/// A line for `new`, while set-up runs.
pub fn under_way(view: &View, workspace: &WorkspaceId) -> Option<String> {
    let setup = view.chore_in(workspace, Chore::Setup).filter(|it| it.is_live())?;
    Some(format!("Set-up runs in {0}. See it with `muster attach {0}`.", setup.id))
}
