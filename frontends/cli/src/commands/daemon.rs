//! `daemon`: start, stop and look at the process that keeps the log.

use clap::{Args, Subcommand};
use muster_client::{Command, DaemonStatus, Problem};
use muster_events::protocol::Startup;
use serde_json::json;

use super::session::await_end;
use crate::context::Context;
use crate::{Parts, output};

/// Control the daemon. Commands start it when they need it, and sessions outlive it
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster daemon restart         After an upgrade; no agent notices
  muster daemon stop --all      End everything")]
pub struct Daemon {
    #[command(subcommand)]
    action: Action,
}

#[derive(Subcommand)]
enum Action {
    /// Start it, unless it runs
    Start,
    /// Stop it, and leave sessions running
    Stop {
        /// End every session too. Each can be restarted later
        #[arg(long)]
        all: bool,
    },
    /// Stop it and start it again, and leave sessions running
    Restart,
    /// Say whether it runs, without starting it
    Status,
    /// Run it in the foreground, as for a service manager
    Run {
        /// Report the start to the client that is waiting for it
        #[arg(long, hide = true)]
        background: bool,
    },
}

impl Daemon {
    pub fn run(self, mut context: Context, parts: &Parts) -> Result<(), Problem> {
        if matches!(
            self.action,
            Action::Start | Action::Restart | Action::Run { background: false }
        ) {
            context = context.with_config_checked()?;
        }
        let client = &context.client;
        let status = match self.action {
            Action::Run { background } => return serve(&context, parts, background),
            Action::Start => Some(client.start_daemon()?),
            Action::Status => client.daemon_status()?,
            Action::Restart => {
                client.stop_daemon()?;
                Some(client.start_daemon()?)
            }
            Action::Stop { all } => {
                if all {
                    stop_sessions(&context)?;
                }
                client.stop_daemon()?;
                None
            }
        };
        print(&context, status.as_ref())
    }
}

fn serve(context: &Context, parts: &Parts, background: bool) -> Result<(), Problem> {
    let mut outcome = Ok(());
    (parts.daemon)(context.client.home().clone(), &context.binary, &mut |startup| match startup {
        // The client that started this daemon may have gone, which is no reason to stop.
        startup if background => output::json_if_read(&startup),
        Startup::Ready => {
            output::aside("The daemon is running. Ctrl-C stops it, and sessions run on.")
        }
        Startup::Taken => {
            outcome = Err(Problem::new("A daemon is already running")
                .hint("Stop it first: muster daemon stop"));
        }
        Startup::Failed(problem) => outcome = Err(problem),
    });
    outcome
}

fn stop_sessions(context: &Context) -> Result<(), Problem> {
    let view = context.client.view()?;
    let mut live: Vec<_> = view.sessions.values().filter(|s| s.is_live()).map(|s| s.id).collect();
    // Stopping the session that this command runs in would end it before the others were asked.
    let own = context.client.own_session();
    live.sort_by_key(|id| Some(*id) == own);
    for &session in &live {
        let stopped = context.client.command(Command::Stop { session, close: false });
        // One that has closed by itself meanwhile needs no stopping.
        if stopped.is_err() && context.client.view()?.sessions.contains_key(&session) {
            return stopped.map(drop);
        }
    }
    await_end(context, &live)
}

fn print(context: &Context, status: Option<&DaemonStatus>) -> Result<(), Problem> {
    let diagnostics = context.client.home().diagnostic_log();
    let value = json!({
        "running": status.is_some(),
        "pid": status.map(|status| status.pid),
        "version": status.map(|status| &status.version),
        "seq": status.map(|status| status.seq),
        "problem": status.and_then(|status| status.problem.as_ref()),
        "diagnostic_log": diagnostics,
    });
    status.and_then(|status| status.problem.as_ref()).into_iter().for_each(output::warning);
    status.and_then(muster_client::version_advice).iter().for_each(output::warning);
    context.print(&value, || match status {
        Some(DaemonStatus { pid, version, seq, .. }) => {
            format!("The daemon is running: pid {pid}, version {version}, at record {seq}.\nDiagnostics: {}", diagnostics.display())
        }
        None => "The daemon is not running.".to_owned(),
    })
}
