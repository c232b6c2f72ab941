//! `demo`: the TUI on a throwaway fleet.

use clap::Args;
use muster_client::Problem;

use crate::{Parts, context, output};

/// Try the TUI on scripted agents, with no account, agent or network. Leaves nothing behind
#[derive(Args)]
#[command(after_help = "\
The repositories, the daemon and its log are real, and live in a temporary folder.
Your own config, agents and sessions are neither read nor changed.

Things to try:
  enter, 1, ]]q     Approve the waiting agent's command, and go back to the sidebar
  L, ctrl-k         Go to the agent at its limit, and tell it to carry on
  n                 Start one more on a task of your own
  ?                 List the keys; q q quits")]
pub struct Demo {}

impl Demo {
    pub fn run(self, parts: &Parts) -> Result<(), Problem> {
        if !context::is_interactive() {
            return Err(Problem::usage("The demo needs a terminal")
                .hint("Run `muster demo` in one, with neither input nor output redirected."));
        }
        (parts.demo)(&context::own_binary()?, output::progress)
    }
}
