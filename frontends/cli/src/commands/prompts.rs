//! `prompts`: receipts, and what a person can do about a held prompt.

use clap::{Args, Subcommand};
use muster_client::{Command, Problem, PromptId, PromptStatus, Receipt, ReceiptsOf};
use muster_events::one_line;

use crate::context::{Context, any_session};
use crate::output::{self, Tone, cell, toned};

const TEXT_CHARS_MAX: usize = 50;

/// Show what became of each prompt; release or cancel a held one
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
Examples:
  muster prompts fix-login
  muster prompts release p7
  muster prompts show p7 | muster send other-workspace"
)]
pub struct Prompts {
    /// Every prompt of this session, even one that has closed [default: the latest of all]
    session: Option<String>,
    /// How many of the latest to show, besides every unfinished one
    #[arg(long, short = 'n', value_name = "N", default_value_t = 1000, conflicts_with = "session")]
    limit: u64,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Send it over a draft, an unknown screen or a limit. A dialog is never overridden
    Release { id: PromptId },
    /// Withdraw a prompt that has not been written yet
    Cancel { id: PromptId },
    /// Print a prompt's whole text
    Show { id: PromptId },
}

impl Prompts {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (id, command) = match self.action {
            None => return self.list(context),
            Some(Action::Release { id }) => (id, Some(Command::Release { prompt: id })),
            Some(Action::Cancel { id }) => (id, Some(Command::Cancel { prompt: id })),
            Some(Action::Show { id }) => (id, None),
        };
        let answer = command.map(|command| context.client.command(command)).transpose()?;
        let receipt = context.client.receipts(ReceiptsOf::Prompt(id))?.pop().ok_or_else(|| {
            Problem::new(format!("There is no prompt {id}"))
                .hint("`muster prompts` lists the receipts.")
        })?;
        context.print(&receipt, || match answer {
            Some(_) => format!("{id} {}", describe(&receipt)),
            None => receipt.text.clone(),
        })
    }

    fn list(&self, context: &Context) -> Result<(), Problem> {
        let of = match &self.session {
            Some(target) => ReceiptsOf::Session(any_session(context, target)?),
            None => ReceiptsOf::Latest(self.limit),
        };
        let receipts = context.client.receipts(of)?;
        if context.json {
            return output::json(&receipts);
        }
        if receipts.is_empty() {
            return output::line("No prompts yet. Send one with: muster send SESSION --text TEXT");
        }
        let row = |receipt: &Receipt| {
            let text = one_line(&receipt.text, TEXT_CHARS_MAX);
            [
                cell(receipt.prompt),
                cell(receipt.session),
                cell(text),
                toned(describe(receipt), tone(receipt)),
            ]
        };
        output::table(["PROMPT", "SESSION", "TEXT", "STATUS"], receipts.iter().map(row).collect())
    }
}

pub fn describe(receipt: &Receipt) -> String {
    match (receipt.hold, &receipt.reason) {
        (Some(hold), _) => format!("held ({}): {}", hold.name(), hold.explanation()),
        (None, Some(reason)) => format!("{}: {reason}", receipt.status),
        (None, None) => receipt.status.to_string(),
    }
}

fn tone(receipt: &Receipt) -> Tone {
    match receipt.status {
        PromptStatus::Answered => Tone::Good,
        PromptStatus::Failed => Tone::Bad,
        PromptStatus::Cancelled => Tone::Faint,
        PromptStatus::Unconfirmed => Tone::NeedsYou,
        _ if receipt.hold.is_some_and(|hold| hold.needs_you()) => Tone::NeedsYou,
        _ => Tone::Plain,
    }
}
