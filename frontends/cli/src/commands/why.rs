//! `why`: the chain of causes that led to a record, and what followed from it.

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{History, Problem, PublicRecord, Seq};

use crate::context::Context;
use crate::output::{self, record_line};

/// Explain a record: its first cause, the steps between, and what followed
#[derive(Args)]
#[command(
    after_help = "Example:\n  muster log --type prompt.queued     Find the record's number\n  muster why 41"
)]
pub struct Why {
    /// The record's number, as `muster log` shows it
    #[arg(value_parser = record_number)]
    seq: Seq,
    /// With --json, list what followed instead of what led to it
    #[arg(long)]
    effects: bool,
}

fn record_number(text: &str) -> Result<Seq, &'static str> {
    text.parse().map_err(|_| "give a record's number, from the first column of `muster log`")
}

impl Why {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let why = context.client.why(self.seq)?;
        if context.json {
            return output::json(if self.effects { &why.effects } else { &why.chain });
        }
        let zone = TimeZone::system();
        let show = |record: &PublicRecord| {
            let mark = if record.seq == self.seq { ">" } else { " " };
            output::line(&format!("{mark}{}", record_line(record, &zone)))
        };
        if let Some(first) = why.chain.first() {
            output::line(&format!("It began with {}:", first.first_cause()))?;
        }
        why.chain.iter().try_for_each(show)?;
        if let Some(evidence) = why.chain.last().and_then(PublicRecord::evidence) {
            output::line(&format!("\nEvidence, {evidence}"))?;
        }
        output::line(if why.effects.is_empty() {
            "\nNothing followed from it."
        } else {
            "\nWhat followed:"
        })?;
        why.effects.iter().try_for_each(show)?;
        match why.effects.last().filter(|_| why.has_more_effects) {
            Some(last) => {
                output::line(&format!("…and more. See `muster log --since {}`.", last.seq))
            }
            None => Ok(()),
        }
    }
}
