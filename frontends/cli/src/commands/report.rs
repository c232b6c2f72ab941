//! `report` and `hook`: an agent's own word on its state, told straight to its holder.
//!
//! Agents run these from hooks, where a failure can block a prompt. So they need no daemon, read
//! no config, and fail only where a deployed guard objects.

use std::io::{Read, Write};
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use muster_client::{Problem, Source};
use muster_events::limits::{FRAME_BYTES_MAX, JOB_INPUT_BYTES_MAX};
use muster_events::printable;
use muster_home::vocabulary::HookEvent;
use muster_terminal::protocol::{self, Reported, Request};

use crate::output;

/// Tell muster an agent's state, from one of its hooks
#[derive(Args)]
#[command(after_help = "\
Outside a muster session this does nothing, and still exits 0.

Example:
  muster report waiting --message \"Allow the edit?\"")]
pub struct Report {
    state: State,
    /// The reporting agent's name. muster already knows it, from the session
    agent: Option<String>,
    /// What it is waiting for, or working on
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    message: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum State {
    Working,
    /// It needs a person
    Waiting,
    Idle,
    /// Withdraw the last report, so that the screen decides again
    Remove,
}

impl Report {
    pub fn run(self) {
        let state = match self.state {
            State::Working => Reported::Working,
            State::Waiting => Reported::Blocked,
            State::Idle => Reported::Idle,
            State::Remove => Reported::Clear,
        };
        tell(&Request::Report(protocol::Report {
            state,
            source: Source::Report,
            kind: None,
            message: self.message,
        }));
    }
}

/// Pass an agent's hook payload to its session, or to the hooks that were deployed
#[derive(Args)]
pub struct Hook {
    /// The profile's config folder
    #[arg(long, value_name = "DIR", requires = "event")]
    deployed_to: Option<PathBuf>,
    // Not an enum: a usage error exits 2, which an agent takes for a refusal.
    #[arg(long)]
    event: Option<String>,
}

impl Hook {
    pub fn run(self) -> Result<(), Problem> {
        let Some((folder, name)) = self.deployed_to.zip(self.event) else {
            forward_hook();
            return Ok(());
        };
        let event = HookEvent::named(&name).ok_or_else(|| {
            Problem::new(format!("There is no hook event {name:?}")).hint("Run `muster deploy`.")
        })?;
        // What is cut short or missing is not JSON, and the runner deals with that.
        let mut payload = Vec::new();
        let _ = std::io::stdin().take(JOB_INPUT_BYTES_MAX).read_to_end(&mut payload);
        let reply = muster_deploy::run_hooks(&folder, event, &payload);
        let _ = std::io::stdout().write_all(reply.stdout.as_bytes());
        let _ = write!(std::io::stderr(), "{}", printable(&reply.stderr));
        std::process::exit(reply.code.into())
    }
}

fn forward_hook() {
    // Half a frame leaves room for the message around it.
    let payload = serde_json::from_reader(std::io::stdin().lock().take(FRAME_BYTES_MAX as u64 / 2));
    if let Ok(payload) = payload {
        tell(&Request::Hook(payload));
    }
}

fn tell(request: &Request) {
    let told = std::env::var_os(muster_terminal::FOLDER_VARIABLE)
        .map(|dir| muster_terminal::tell(&PathBuf::from(dir), request));
    if !matches!(told, Some(Ok(()))) {
        output::aside("This is not a running muster session, so nothing was reported.");
    }
}
