//! `log`: the records, as lines to read or as JSON; and what can be done to the log.

mod recover;
mod transfer;
mod trim;

use std::fmt::Display;
use std::time::{Duration, Instant};

use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use muster_client::{Filter, Origin, Problem, Seq, Since};
use muster_home::Lock;

use crate::context::{Context, any_session};
use crate::{input, output};

const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
/// How long other clients may keep starting daemons before a command that needs none gives up.
const LOCK_WAIT: Duration = Duration::from_secs(60);
const LOCK_PAUSE: Duration = Duration::from_millis(20);

/// Print what has happened, one event a line
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  muster log --follow
  muster log --since 10m --type 'prompt.*'
  muster log --session s3 --json
  muster log verify"
)]
pub struct Log {
    /// Keep printing new records, across restarts of the daemon
    #[arg(long, short)]
    follow: bool,
    /// Only records after this number or time, such as 41, 09:30 or 10m
    #[arg(long, value_name = "SEQ|TIME", value_parser = input::since)]
    since: Option<Since>,
    /// Only these types, such as 'session.*'
    #[arg(long = "type", value_name = "GLOB", value_delimiter = ',')]
    types: Vec<String>,
    /// Only this workspace's
    #[arg(long, value_name = "WORKSPACE")]
    workspace: Option<String>,
    /// Only this session's
    #[arg(long, value_name = "SESSION")]
    session: Option<String>,
    /// Only what came from here
    #[arg(long, value_name = "ORIGIN", value_parser = input::one_of(&Origin::ALL, Origin::name))]
    origin: Option<Origin>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Check every record against the hash chain, and every snapshot against a replay
    #[command(after_help = "Example:\n  muster log verify --json")]
    Verify,
    Export(transfer::Export),
    Import(transfer::Import),
    Recover(recover::Recover),
    Forget(trim::Forget),
    Archive(trim::Archive),
}

impl Log {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        match self.action {
            Some(Action::Verify) => verify(context),
            Some(Action::Export(export)) => export.run(context),
            Some(Action::Import(import)) => import.run(context),
            Some(Action::Recover(recover)) => recover.run(context),
            Some(Action::Forget(forget)) => forget.run(context),
            Some(Action::Archive(archive)) => archive.run(context),
            None => self.print(context),
        }
    }

    fn print(self, context: &Context) -> Result<(), Problem> {
        let session = self.session.map(|target| any_session(context, &target)).transpose()?;
        let filter =
            Filter { types: self.types, workspace: self.workspace, session, origin: self.origin };
        let zone = (!context.json).then(TimeZone::system);
        let mut is_empty = true;
        for record in context.client.records(self.since.unwrap_or_default(), filter, self.follow) {
            is_empty = false;
            match &zone {
                Some(zone) => output::line(&output::record_line(&record?, zone))?,
                None => output::json(&record?)?,
            }
        }
        if is_empty {
            output::aside("No record matches.");
        }
        Ok(())
    }
}

fn verify(context: &Context) -> Result<(), Problem> {
    let verified = counting("Checked", |progress| context.client.verify(progress))?;
    context.print(&verified, || {
        let (records, snapshots) = (verified.records as usize, verified.snapshots);
        format!(
            "The log is intact: {}, {}.",
            output::count(records, "record"),
            output::count(snapshots, "snapshot")
        )
    })
}

/// Shows on a terminal how many records `work` has been through.
pub fn counting<T>(verb: &str, work: impl FnOnce(&mut dyn FnMut(Seq, Seq)) -> T) -> T {
    let mut shown_at = None::<Instant>;
    let result = work(&mut |done, total| {
        if shown_at.is_none_or(|at| at.elapsed() >= PROGRESS_INTERVAL) {
            shown_at = Some(Instant::now());
            output::progress(&format!("{verb} {done} of {total} records"));
        }
    });
    output::progress("");
    result
}

/// Keeps daemons away from the log during `work`. One that was running is started again.
fn without_daemon<T>(
    context: &Context,
    work: impl FnOnce() -> Result<T, Problem>,
) -> Result<T, Problem> {
    let (client, path) = (&context.client, context.client.home().daemon_lock());
    client.home().create()?;
    let (deadline, mut was_running) = (Instant::now() + LOCK_WAIT, false);
    let refuse = |cause: &dyn Display| {
        Problem::new(format!("Cannot lock {}", path.display()))
            .because(cause)
            .hint("Close whatever else is using muster, and try again.")
    };
    let lock = loop {
        was_running |= client.stop_daemon()?.is_some();
        match Lock::try_acquire(&path).map_err(|error| refuse(&error))? {
            Some(lock) => break lock,
            None if Instant::now() > deadline => return Err(refuse(&"another process holds it")),
            None => std::thread::sleep(LOCK_PAUSE),
        }
    };
    let result = work();
    drop(lock);
    if was_running && let Err(problem) = client.start_daemon() {
        output::warning(&problem);
    }
    result
}
