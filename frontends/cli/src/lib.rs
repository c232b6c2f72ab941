//! The command line. Internal to muster; its commands, flags, JSON and exit codes are the contract.

mod args;
mod commands;
mod context;
mod help;
mod input;
mod output;

use std::path::Path;
use std::process::ExitCode;

use muster_client::{Client, History, Home, Problem, ProblemKind, ReplayStart};
use muster_events::protocol::Startup;

/// What the command line starts without depending on it.
pub struct Parts {
    pub daemon: fn(Home, &Path, &mut dyn FnMut(Startup)),
    /// Takes the `muster` program, and a way to show progress. No thread is started before it.
    pub demo: Demo,
    pub mcp: fn(Client) -> Result<(), Problem>,
    pub replay: fn(&dyn History, &Home, &ReplayStart) -> Result<(), Problem>,
    pub tui: fn(Client) -> Result<(), Problem>,
    /// Takes the port and the token, where they are chosen, and announces the URL and the token.
    pub web: Web,
    pub web_openapi: fn() -> serde_json::Value,
}

type Demo = fn(&Path, fn(&str)) -> Result<(), Problem>;
type Web = fn(Client, Option<u16>, Option<String>, Announce) -> Result<(), Problem>;
type Announce<'a> = &'a dyn Fn(&str, &str) -> Result<(), Problem>;

pub fn run(parts: &Parts) -> ExitCode {
    let Err(problem) = args::Cli::read().run(parts) else { return ExitCode::SUCCESS };
    output::problem(&problem);
    ExitCode::from(match problem.kind {
        ProblemKind::Usage => 2,
        ProblemKind::TimedOut => 124,
        ProblemKind::Failed | ProblemKind::Unavailable => 1,
    })
}
