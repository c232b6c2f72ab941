//! `usage`: what the agents have spent.

mod reaped;

use std::path::Path;

use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;
use muster_client::{Problem, Since, Timestamp, View};
use muster_home::files::real;
use muster_transcripts::{By, Conversation, Spend};
use serde_json::json;

use self::reaped::Reaped;
use super::history::selection::{self, Filter, Selection, money};
use crate::context::Context;
use crate::output::{self, Cell, cell};

/// Add up every agent's tokens and their cost
#[derive(Args)]
#[command(after_help = "\
On a subscription, the cost is what the API would have charged.

Examples:
  muster usage --since 7d
  muster usage --by workspace --since 2026-12-01 --until 2026-12-08")]
pub struct Usage {
    /// What each row is
    #[arg(long, value_enum, default_value = "day")]
    by: Grouping,
    /// From this date, time or age
    #[arg(long, value_name = "TIME", value_parser = time)]
    since: Option<Timestamp>,
    /// Up to this date, time or age, which is left out
    #[arg(long, value_name = "TIME", value_parser = time)]
    until: Option<Timestamp>,
    #[command(flatten)]
    filter: Filter,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Grouping {
    Day,
    Model,
    Agent,
    Profile,
    Workspace,
    Task,
}

fn time(text: &str) -> Result<Timestamp, String> {
    match crate::input::since(text) {
        Ok(Since::Time(time)) => Ok(time),
        _ => {
            Err("give a date such as 2026-12-01, a time such as 09:30, or an age such as 7d"
                .to_owned())
        }
    }
}

impl Usage {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let selection = Selection::read(context, &self.filter)?;
        let needs_fleet = matches!(self.by, Grouping::Workspace | Grouping::Task);
        let view = if needs_fleet { context.view_without_starting()? } else { View::default() };
        let needs_past = self.by == Grouping::Task;
        let reaped = if needs_past { Reaped::read(context)? } else { Reaped::default() };
        let worktrees = selection.home.worktrees_dir();
        let worktrees = real(worktrees);
        let label = |it: &Conversation| match self.by {
            Grouping::Profile => it.root.profile.clone(),
            Grouping::Workspace => workspace_of(&view, &worktrees, it),
            Grouping::Task => task_of(&view, &reaped, it),
            _ => Some(it.root.agent.clone()),
        };
        let by = match self.by {
            Grouping::Day => By::Day(TimeZone::system()),
            Grouping::Model => By::Model,
            _ => By::Label(&label),
        };
        let all = muster_transcripts::Usage::ALL_TIME;
        let during = self.since.unwrap_or(all.start)..self.until.unwrap_or(all.end);
        let usage = muster_transcripts::Usage::of(selection.chosen(), &by, during.clone());
        let name =
            self.by.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        if context.json {
            let mut value = json!(usage);
            (value["by"], value["prices_dated"]) =
                (json!(name), json!(selection.library.prices.dated));
            value["bytes_read"] = json!(selection.history.bytes_read);
            return output::json(&value);
        }
        if usage.rows.is_empty() {
            let none = "No usage in that time.".to_owned();
            return output::line(&if during == all { selection.nothing("usage") } else { none });
        }
        let muster_transcripts::Usage { total: tokens, cost_usd, turns, unpriced_turns, .. } =
            usage;
        let total = Spend { tokens, cost_usd, turns, unpriced_turns };
        let rows =
            usage.rows.iter().map(|it| row(it.key.as_deref().unwrap_or("(none)"), &it.spend));
        let headings =
            [&name.to_uppercase(), "INPUT", "OUTPUT", "CACHE READ", "CACHE WRITE", "COST"];
        output::table(headings, rows.chain([row("Total", &total)]).collect())?;
        if !usage.unpriced_models.is_empty() {
            let models = Vec::from_iter(usage.unpriced_models).join(", ");
            output::line(&format!(
                "No price is known for {models}. Add one under `prices` in config.yaml."
            ))?;
        }
        selection::mention_skipped(usage.skipped_lines);
        Ok(())
    }
}

/// A worktree that has been reaped is still known by where it was.
fn workspace_of(view: &View, worktrees: &Path, conversation: &Conversation) -> Option<String> {
    let cwd = conversation.cwd.as_deref()?;
    let reaped = || {
        let mut names = cwd.strip_prefix(worktrees).ok()?.iter().map(|name| name.to_string_lossy());
        Some(format!("{}/{}", names.next()?, names.next()?))
    };
    let known = view
        .workspace_around(cwd)
        .filter(|it| !worktrees.starts_with(&it.path) || !cwd.starts_with(worktrees));
    known.map(|it| it.workspace.to_string()).or_else(reaped)
}

/// An issue that has joined a pull request counts as that.
fn task_of(view: &View, reaped: &Reaped, conversation: &Conversation) -> Option<String> {
    let task = match reaped.around(conversation) {
        Some(worktree) => worktree.task.as_ref(),
        None => view.workspace_around(conversation.cwd.as_deref()?)?.task.as_ref(),
    }?;
    Some(view.lead(task).map_or(task, |row| &row.task).to_string())
}

fn row(key: &str, spend: &Spend) -> [Cell; 6] {
    let Spend { tokens, .. } = spend;
    let number = |count: u64| {
        let digits = count.to_string();
        let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
        cell(format!("{:>11}", groups.collect::<Vec<_>>().join(",")))
    };
    let [input, output, read, write] =
        [tokens.input, tokens.output, tokens.cache_read, tokens.cache_write].map(number);
    [cell(key), input, output, read, write, cell(format!("{:>9}", money(spend)))]
}
