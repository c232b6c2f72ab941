//! `digest`: what happened meanwhile.

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{Highlight, HighlightKind, History, Problem, Since};

use crate::context::Context;
use crate::input;
use crate::output;

/// Sum up each workspace and task: what finished, failed, hit a limit or needs you
#[derive(Args)]
#[command(
    after_help = "Examples:\n  muster digest --since 18:00\n  muster digest --since 2h --json"
)]
pub struct Digest {
    /// A record's number, a time, or an age
    #[arg(long, value_name = "SEQ|TIME", default_value = "24h", value_parser = input::since)]
    since: Since,
}

impl Digest {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let digest = output::patiently("Reading the log…", || context.client.digest(self.since))?;
        if context.json {
            return output::json(&digest);
        }
        let zone = TimeZone::system();
        let since = digest.since.date_and_clock(&zone);
        if digest.workspaces.is_empty() && digest.tasks.is_empty() {
            return output::line(&format!(
                "Since {since} nothing has finished or failed, and nothing needs you."
            ));
        }
        output::line(&format!("Since {since}:"))?;
        let show = |Highlight { kind, seq, at, session, text }: &Highlight| {
            let mark = match kind {
                HighlightKind::Finished => '✓',
                HighlightKind::Failed => '✗',
                HighlightKind::Limit => '~',
                HighlightKind::NeedsYou => '!',
                HighlightKind::News => '·',
            };
            let session = session.map(|id| format!("{id} ")).unwrap_or_default();
            output::line(&format!("  {mark} {seq:>5} {} {session}{text}", at.date_and_clock(&zone)))
        };
        for workspace in &digest.workspaces {
            output::line(&format!("\n{}: {}", workspace.workspace, workspace.summary()))?;
            workspace.needs_you.iter().chain(&workspace.highlights).try_for_each(show)?;
        }
        for task in &digest.tasks {
            output::line(&format!("\n{}: {}", task.task, task.title))?;
            task.highlights.iter().try_for_each(show)?;
        }
        output::aside("\n`muster why NUMBER` explains any line.");
        Ok(())
    }
}
