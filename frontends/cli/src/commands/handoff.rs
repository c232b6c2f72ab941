//! `handoff`: send one agent's output to another.

use clap::Args;
use muster_client::{Command, Problem};

use super::send::{Patience, Sent, queued_by};
use crate::context::Context;
use crate::output;

/// Send what one agent shows to an agent in another workspace
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster handoff planner builder
  muster handoff planner builder --lines 200 --note \"Build step 2 of this plan\"")]
pub struct Handoff {
    from: String,
    to: String,
    /// Send this in place of the captured output
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, conflicts_with_all = ["lines", "note"])]
    text: Option<String>,
    /// Capture the last N lines, rather than the screen
    #[arg(long, value_name = "N")]
    lines: Option<usize>,
    /// Your own words, to go before the captured output
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    note: Option<String>,
    #[command(flatten)]
    patience: Patience,
}

impl Handoff {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let mut watch = context.client.watch()?;
        let (from, to) =
            (watch.view().find_session(&self.from)?, watch.view().find_session(&self.to)?);
        let text = match self.text {
            Some(text) => text,
            None => {
                let capture =
                    muster_terminal::read(&context.client.terminal_dir(from), self.lines)?;
                let note = self.note.map(|note| note + "\n\n").unwrap_or_default();
                note + &from.quoted(&capture)
            }
        };
        let answer = context.client.command(Command::Handoff {
            from: from.id,
            to: to.id,
            text: text.into(),
        })?;
        if !context.json {
            output::line(&format!("{} → {}", from.workspace, to.workspace))?;
        }
        self.patience.report(
            context,
            &mut watch,
            &[Sent { target: self.to, queued: queued_by(&answer) }],
        )
    }
}
