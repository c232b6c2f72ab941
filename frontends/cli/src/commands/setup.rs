//! `setup`: see what makes a workspace ready, approve its repository's config, and run set-up.

use std::io::IsTerminal;

use clap::Args;
use muster_client::{
    Chore, Command, Filter, Problem, PublicRecord, Seq, SessionId, SetupPlan, Since, View,
    WorkspaceId, WorkspaceView,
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
        context.client.command(command)?;
        let records = context.client.records(Since::Seq(view.seq), of_workspace(id), false);
        let attempt = Attempt::latest(&view, id, &records.collect::<Result<Vec<_>, _>>()?);
        if let Some(attempt @ Attempt { session, .. }) = attempt.filter(|_| self.wait) {
            output::patiently(&format!("Setting up in {session}…"), || {
                attempt.await_success(context)
            })
            .map_err(|problem| problem.hint(format!("See why with `muster read {session}`.")))?;
        }
        let session = attempt.map(|it| it.session);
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

/// One run of set-up.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Attempt {
    session: SessionId,
    /// It had not ended by this record.
    seq: Seq,
}

impl Attempt {
    /// The one under way in `view`, or else begun by the workspace's `later` records. A set-up that
    /// failed stays in the View, and counts only once it is restarted.
    fn latest(view: &View, id: &WorkspaceId, later: &[PublicRecord]) -> Option<Self> {
        let listed = view.chore_in(id, Chore::Setup);
        let begins = |record: &&PublicRecord| match record.event() {
            Some(Event::SessionRequested { program, .. }) => program.chore() == Some(Chore::Setup),
            Some(Event::SessionRestartRequested { .. }) => record.session == listed.map(|it| it.id),
            _ => false,
        };
        match later.iter().rfind(begins) {
            Some(record) => Some(Self { session: record.session?, seq: record.seq }),
            None => {
                listed.filter(|it| it.is_live()).map(|it| Self { session: it.id, seq: view.seq })
            }
        }
    }

    fn await_success(self, context: &Context) -> Result<(), Problem> {
        let filter = Filter { session: Some(self.session), ..Filter::default() };
        for record in context.client.records(Since::Seq(self.seq), filter, true) {
            match record?.event() {
                Some(Event::SessionExited { ending: Ending::Clean, .. }) => break,
                Some(Event::SessionExited { exit_code: code, .. }) => {
                    let how =
                        code.map_or("a signal".to_owned(), |code| format!("exit code {code}"));
                    return Err(Problem::new(format!("Set-up ended with {how}")));
                }
                Some(Event::SessionFailed { problem, .. }) => return Err(problem),
                _ => {}
            }
        }
        Ok(())
    }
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

#[cfg(test)]
mod tests {
    use muster_events::{
        Origin, Placement, Program, Purpose, Record, Site, SiteKind, State, Timestamp, apply,
    };

    use super::*;

    #[test]
    fn a_failed_set_up_is_not_waited_for_until_it_is_restarted() {
        let (id, session) = (WorkspaceId::new("api", "one"), SessionId(1));
        let (kind, path) = (SiteKind::Worktree, "/api/one".into());
        let site = Site { kind, path, branch: None, base: None, base_branch: None };
        let program = Program::Chore(Chore::Setup);
        let problem = Problem::new("There is no shell");
        let events = [
            Event::WorkspaceRequested { site, purpose: Purpose::Work },
            Event::SessionRequested { program, placement: Placement::Tab },
            Event::SessionFailed { ending: Ending::FailedToStart, problem },
            Event::SessionRestartRequested { profile: None },
        ];
        let record = |(event, seq)| Record {
            seq,
            at: Timestamp::default(),
            origin: Origin::User,
            by: None,
            cause: None,
            key: None,
            ends_batch: true,
            workspace: Some(id.clone()),
            session: (seq > 1).then_some(session),
            event,
        };
        let log: Vec<_> = events.into_iter().zip(1..).map(record).collect();
        let latest = |seen: usize, logged: usize| {
            let mut state = State::default();
            log[..seen].iter().for_each(|record| apply(&mut state, record));
            let later: Vec<_> = log[seen..logged].iter().map(PublicRecord::from).collect();
            Attempt::latest(&View::of(&state), &id, &later)
        };
        assert_eq!(latest(1, 3), Some(Attempt { session, seq: 2 }));
        assert_eq!(latest(2, 2), Some(Attempt { session, seq: 2 }));
        assert_eq!(latest(3, 3), None);
        assert_eq!(latest(3, 4), Some(Attempt { session, seq: 4 }));
    }
}
