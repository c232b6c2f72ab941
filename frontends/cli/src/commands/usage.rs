//! `usage` and `limits`: what the agents have spent, and how much of their allowance is left.

use std::path::Path;

use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;
use muster_client::{Problem, Since, Timestamp, View};
use muster_events::age;
use muster_transcripts::{By, Conversation, Limit, Spend};
use serde_json::json;

use super::history::reaped::Reaped;
use super::history::shelf::{self, Filter, Shelf, money};
use crate::context::Context;
use crate::output::{self, Cell, Tone, cell, toned};

const LIMITED_AGENTS: [&str; 2] = ["claude", "codex"];
const HOW_LIMITS_COME: &str = "Codex records them with each turn. Claude Code tells only its status \
    line, so set that to `muster statusline`. Both need a subscription.";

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
        let shelf = Shelf::read(context, &self.filter)?;
        let needs_fleet = matches!(self.by, Grouping::Workspace | Grouping::Task);
        let view = if needs_fleet { shelf::fleet(context)? } else { View::default() };
        let needs_past = self.by == Grouping::Task;
        let reaped = if needs_past { Reaped::read(context)? } else { Reaped::default() };
        let worktrees = shelf.home.worktrees_dir();
        let worktrees = worktrees.canonicalize().unwrap_or(worktrees);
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
        let usage = muster_transcripts::Usage::of(shelf.chosen(), &by, during.clone());
        let name =
            self.by.to_possible_value().map(|it| it.get_name().to_owned()).unwrap_or_default();
        if context.json {
            let mut value = json!(usage);
            (value["by"], value["prices_dated"]) = (json!(name), json!(shelf.library.prices.dated));
            value["bytes_read"] = json!(shelf.history.bytes_read);
            return output::json(&value);
        }
        if usage.rows.is_empty() {
            let none = "No usage in that time.".to_owned();
            return output::line(&if during == all { shelf.nothing("usage") } else { none });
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
        shelf::mention_skipped(usage.skipped_lines);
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

/// Show how much of each usage window is gone, and at what pace
#[derive(Args)]
#[command(after_help = "\
It covers Claude Code and Codex, from what they leave on this machine, so it is as old as their \
last turn. muster reads no login. Pace is use over elapsed time: above 1, the allowance runs out \
before the reset.")]
pub struct Limits {
    /// Only this agent
    #[arg(long, value_name = "ID", value_parser = ["all", "claude", "codex"])]
    agent: Option<String>,
    /// Add the plan and the time of each reset
    #[arg(long)]
    detailed: bool,
}

impl Limits {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let named = self.agent.filter(|agent| agent != "all");
        let agents = named.clone().map_or(LIMITED_AGENTS.map(str::to_owned).into(), |it| vec![it]);
        let shelf = Shelf::read(context, &Filter::agents(agents))?;
        let limits = shelf.library.limits(&shelf.history, shelf.now);
        if let Some(agent) = named.filter(|_| limits.is_empty()) {
            return Err(Problem::new(format!("No limit of {agent} is known")).hint(HOW_LIMITS_COME));
        }
        if context.json {
            return output::json(&limits);
        }
        if limits.is_empty() {
            return output::line(&format!("No limits are known yet. {HOW_LIMITS_COME}"));
        }
        let rows = limits.iter().map(|limit| limit_row(limit, shelf.now, self.detailed)).collect();
        output::table(["AGENT", "WINDOW", "USED", "ELAPSED", "PACE", "RESETS", "SEEN"], rows)
    }
}

fn limit_row(limit: &Limit, now: Timestamp, is_detailed: bool) -> [Cell; 7] {
    let Limit { agent, profile, window, has_reset, elapsed_percent, pace, verdict } = limit;
    let words = |words: [Option<String>; 3]| {
        cell(words.into_iter().flatten().collect::<Vec<_>>().join(" "))
    };
    let percent = |it: Option<f64>| cell(it.map_or("-".to_owned(), |it| format!("{it:.0}%")));
    let tone = if *verdict == Some("high") { Tone::NeedsYou } else { Tone::Plain };
    let pace =
        pace.zip(*verdict).map_or("-".to_owned(), |(pace, word)| format!("{pace:.2} {word}"));
    let left = |at: Timestamp| {
        if *has_reset { "done".to_owned() } else { format!("in {}", age(at.since(now))) }
    };
    let clock =
        window.resets_at.filter(|_| is_detailed).map(|at| output::clock(at, &TimeZone::system()));
    [
        words([Some(agent.clone()), profile.clone(), window.plan.clone().filter(|_| is_detailed)]),
        words([window.length(), window.name.clone(), None]),
        percent(Some(window.used_percent).filter(|_| !has_reset)),
        percent(*elapsed_percent),
        toned(pace, tone),
        words([window.resets_at.map(left), clock, None]),
        cell(format!("{} ago", age(now.since(window.seen_at)))),
    ]
}
