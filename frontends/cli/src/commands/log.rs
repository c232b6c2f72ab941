//! `log`: the records, as lines to read or as JSON.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use muster_client::{Filter, Origin, Problem, Since};

use super::prompts::any_session;
use crate::context::Context;
use crate::{input, output};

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
    #[arg(long, value_name = "W")]
    workspace: Option<String>,
    /// Only this session's
    #[arg(long, value_name = "S")]
    session: Option<String>,
    /// Only what came from here
    #[arg(long, value_name = "O", value_parser = origins())]
    origin: Option<Origin>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Check every record against the hash chain, and every snapshot against a replay
    Verify,
}

fn origins() -> impl TypedValueParser<Value = Origin> {
    PossibleValuesParser::new(Origin::ALL.map(Origin::name)).try_map(|name| {
        Origin::ALL.into_iter().find(|origin| origin.name() == name).ok_or("no such origin")
    })
}

impl Log {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        if let Some(Action::Verify) = self.action {
            return verify(context);
        }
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
    let verified = context
        .client
        .verify(|done, total| output::progress(&format!("Checked {done} of {total} records")));
    output::progress("");
    let verified = verified?;
    context.print(&verified, || {
        let (records, snapshots) = (verified.records as usize, verified.snapshots);
        format!(
            "The log is intact: {}, {}.",
            output::count(records, "record"),
            output::count(snapshots, "snapshot")
        )
    })
}
