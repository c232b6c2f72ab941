//! `log forget` and `log archive`: the two ways in which something leaves the log.

use clap::Args;
use muster_client::{Forgotten, Problem, Since, Unwanted};
use muster_events::limits::PROMPT_BYTES_MAX;

use super::counting;
use crate::context::Context;
use crate::input;
use crate::output::{self, listed};

/// Erase a text, such as a pasted secret, from the log, its archives and terminals' recordings
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster log forget p7                 A prompt, and whatever repeats or quotes it
  muster log forget 41                 The text of a record
  muster log forget                    Type or pipe the text, which keeps it out of shell history
  muster log forget p7 --dry-run

Each text that holds it is erased whole. This cannot be undone. A secret that an agent has read has
left this machine: revoke it too.")]
pub struct Forget {
    /// The record or the prompt that has it
    #[arg(value_name = "SEQ|PROMPT", value_parser = record_or_prompt)]
    target: Option<Unwanted>,
    /// The text to search for. Without this or a target, it is read from standard input
    #[arg(long, conflicts_with = "target", allow_hyphen_values = true)]
    text: Option<String>,
    /// Only say what would be erased
    #[arg(long)]
    dry_run: bool,
}

fn record_or_prompt(text: &str) -> Result<Unwanted, &'static str> {
    let unwanted =
        text.parse().map(Unwanted::Record).or_else(|_| text.parse().map(Unwanted::Prompt));
    unwanted.map_err(|_| "give a record number or a prompt id such as p7; for a text, use --text")
}

impl Forget {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let unwanted = match (self.target, self.text) {
            (Some(target), _) => target,
            (_, Some(text)) => Unwanted::Text(text.into()),
            _ => Unwanted::Text(
                input::text_from(None, "text to forget", PROMPT_BYTES_MAX, "Give a part of it.")?
                    .into(),
            ),
        };
        let forget = |verb, dry_run| {
            counting(verb, |progress| context.client.forget(unwanted.clone(), dry_run, progress))
        };
        let mut forgotten = forget("Searched", true)?;
        if !self.dry_run {
            if has_found_any(&forgotten) {
                context.confirm(&format!("{}\nGo ahead?", describe(&forgotten, true)))?;
            }
            forgotten = forget("Went through", false)?;
        }
        context.print(&forgotten, || describe(&forgotten, self.dry_run))
    }
}

fn has_found_any(forgotten: &Forgotten) -> bool {
    forgotten.texts > 0 || !forgotten.terminals.is_empty()
}

fn describe(forgotten: &Forgotten, is_plan: bool) -> String {
    let Forgotten { texts, records, cancelled, archives, terminals, remains } = forgotten;
    let paths =
        |paths: &mut dyn Iterator<Item = &std::path::PathBuf>| listed(paths.map(|it| it.display()));
    let heading = match (has_found_any(forgotten), is_plan) {
        (false, _) => "Found nothing to erase.".to_owned(),
        (true, true) => {
            format!("This erases {} from the log.", output::count(*texts as usize, "text"))
        }
        (true, false) => format!("Erased {} from the log.", output::count(*texts as usize, "text")),
    };
    let parts = [
        ("  Records: ", listed(records), ""),
        ("  Archives: ", paths(&mut archives.iter()), ""),
        ("  Waiting prompts, cancelled: ", listed(cancelled), ""),
        ("  Recordings and saved screens of: ", listed(terminals), ""),
        (
            "Still running, and may show it and save it again: ",
            listed(&remains.sessions),
            ". Use `muster stop`, then this command again.",
        ),
        (
            "Named after the prompt, in the log and as folder and branch: ",
            listed(&remains.workspaces),
            ". Names cannot be erased.",
        ),
        (
            "In a name, path or command line, which cannot be erased: records ",
            listed(&remains.records),
            ".",
        ),
        (
            "May be in the agent's own transcript, which muster does not change: ",
            paths(&mut remains.transcripts.iter()),
            "",
        ),
        ("Still found in: ", paths(&mut remains.files.iter()), ""),
    ];
    let lines = parts.into_iter().filter(|(_, list, _)| !list.is_empty());
    let lines = lines.map(|(before, list, after)| format!("{before}{list}{after}"));
    let elsewhere =
        "Worktrees, exports, backups and agents' own files are not searched.".to_owned();
    [heading].into_iter().chain(lines).chain([elsewhere]).collect::<Vec<_>>().join("\n")
}

/// Move older records to a file that still replays, and shrink the log
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster log archive --before 30d
  muster log archive --before 50000
  muster replay --from FILE")]
pub struct Archive {
    /// The first record or time to keep, such as 50000, 2026-12-01 or 30d
    #[arg(long, value_name = "SEQ|TIME", value_parser = input::since)]
    before: Since,
}

impl Archive {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        context.confirm("Move the records before that point out of the log, into a file?")?;
        let archived =
            counting("Copied", |progress| context.client.archive_log(self.before, progress))?;
        context.print(&archived, || match &archived.file {
            Some(file) => format!(
                "Moved {} to {}.\nThe log now begins at record {}.",
                output::count(archived.records as usize, "record"),
                file.display(),
                archived.through + 1
            ),
            None => "The log has no record before that point.".to_owned(),
        })
    }
}
