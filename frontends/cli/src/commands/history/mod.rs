//! `history`: every agent's conversations, read from the agents' own files and with no daemon.

mod resume;
mod search;
pub mod selection;
mod tidy;

use clap::{Args, Subcommand};
use jiff::tz::TimeZone;
use muster_client::Problem;
use muster_events::{age, one_line};
use muster_transcripts::{Activity, Conversation, Role};
use serde_json::json;

use self::selection::{Filter, Selection, money, short_id, tilde};
use crate::context::Context;
use crate::output::{self, Cell, Tone, cell, toned};

const ROWS: usize = 30;
const TITLE_CHARS_MAX: usize = 48;
const TOOL_CHARS_MAX: usize = 160;

/// List, search, resume or tidy every agent's conversations, whoever started them
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster history --dir .                 What was said about this folder
  muster history search login timeout
  muster history resume 3f9c21ab
  muster history prune --days 90 --dry-run")]
pub struct History {
    #[command(flatten)]
    filter: Filter,
    /// Show this many, the newest [default: 30, and all with --json]
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    Show(Show),
    Search(search::Search),
    Resume(resume::Resume),
    Prune(tidy::Prune),
    Compact(tidy::Compact),
}

/// Print a conversation
#[derive(Args)]
struct Show {
    /// Its id, or a start or an end of that
    conversation: String,
    /// Print thinking, and tools' calls and results whole
    #[arg(long)]
    full: bool,
}

impl History {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        // To ignore a filter would be to prune more than was meant.
        if self.action.is_some() && (self.filter != Filter::default() || self.limit.is_some()) {
            return Err(Problem::usage("Options go after the subcommand")
                .hint("As in `muster history prune --agent codex --days 90`."));
        }
        match self.action {
            None => self.list(context),
            Some(Action::Show(command)) => command.run(context),
            Some(Action::Search(command)) => command.run(context),
            Some(Action::Resume(command)) => command.run(context),
            Some(Action::Prune(command)) => command.run(context),
            Some(Action::Compact(command)) => command.run(context),
        }
    }

    fn list(self, context: &Context) -> Result<(), Problem> {
        let selection = Selection::read(context, &self.filter)?;
        let all = selection.listed();
        let limit = self.limit.unwrap_or(if context.json { usize::MAX } else { ROWS });
        let shown = &all[..all.len().min(limit)];
        if context.json {
            return output::json(
                &shown.iter().map(|it| it.listing(selection.now)).collect::<Vec<_>>(),
            );
        }
        if all.is_empty() {
            return output::line(&selection.nothing("conversations"));
        }
        table(&selection, shown, |it| cell(short_id(&it.id)))?;
        if shown.len() < all.len() {
            output::aside(&format!(
                "The newest {} of {}. --limit shows more.",
                shown.len(),
                all.len()
            ));
        }
        selection::mention_skipped(all.iter().map(|it| it.skipped_lines).sum());
        Ok(())
    }
}

/// `name` gives the first column.
fn table(
    selection: &Selection,
    conversations: &[&Conversation],
    mut name: impl FnMut(&Conversation) -> Cell,
) -> Result<(), Problem> {
    let row = |it: &&Conversation| {
        let activity = it.activity(selection.now);
        let tone = match activity {
            Activity::Idle => Tone::Faint,
            Activity::Waiting => Tone::Good,
            _ => Tone::Busy,
        };
        [
            name(it),
            cell(it.root.name()),
            toned(activity.name(), tone),
            cell(age(selection.now.since(it.updated))),
            cell(it.prompts + it.answers),
            cell(money(&it.spend())),
            cell(tilde(&selection.home, it.cwd.as_deref())),
            cell(one_line(&it.title, TITLE_CHARS_MAX)),
        ]
    };
    let headings = ["ID", "AGENT", "ACTIVITY", "AGE", "MSGS", "COST", "FOLDER", "TITLE"];
    output::table(headings, conversations.iter().map(row).collect())
}

impl Show {
    fn run(self, context: &Context) -> Result<(), Problem> {
        let selection = Selection::read(context, &Filter::default())?;
        let conversation = selection.history.find(&self.conversation)?;
        let entries = conversation.entries()?;
        if context.json {
            let mut value = json!(conversation.listing(selection.now));
            value["entries"] = json!(entries);
            return output::json(&value);
        }
        let zone = TimeZone::system();
        for entry in entries.iter().filter(|entry| self.full || entry.role != Role::Thinking) {
            let label = entry.label(&conversation.root.agent);
            if self.full || matches!(entry.role, Role::User | Role::Assistant) {
                let time = entry.at.map(|at| at.date_and_clock(&zone)).unwrap_or_default();
                output::spans([
                    (&*label, Tone::Heading),
                    (" ", Tone::Plain),
                    (&time, Tone::Faint),
                ])?;
                output::line(&format!("{}\n", entry.text.trim_end()))?;
            } else {
                let line = format!("  {label} {}", one_line(&entry.text, TOOL_CHARS_MAX));
                output::spans([(&*line, Tone::Faint)])?;
            }
        }
        Ok(())
    }
}
