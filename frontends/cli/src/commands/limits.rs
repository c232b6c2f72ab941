//! `limits`: how much of the agents' allowance is left.

use clap::Args;
use jiff::tz::TimeZone;
use muster_client::{Problem, Timestamp};
use muster_events::age;
use muster_transcripts::Limit;

use super::history::selection::{Filter, Selection};
use crate::context::Context;
use crate::output::{self, Cell, Tone, cell, toned};

const LIMITED_AGENTS: [&str; 2] = ["claude", "codex"];
const HOW_LIMITS_COME: &str = "Codex records them with each turn. Claude Code tells only its status \
    line, so set that to `muster statusline`. Both need a subscription.";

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
        let selection = Selection::read(context, &Filter::agents(agents))?;
        let limits = selection.library.limits(&selection.history, selection.now);
        if let Some(agent) = named.filter(|_| limits.is_empty()) {
            return Err(Problem::new(format!("No limit of {agent} is known")).hint(HOW_LIMITS_COME));
        }
        if context.json {
            return output::json(&limits);
        }
        if limits.is_empty() {
            return output::line(&format!("No limits are known yet. {HOW_LIMITS_COME}"));
        }
        let rows =
            limits.iter().map(|limit| limit_row(limit, selection.now, self.detailed)).collect();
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
        window.resets_at.filter(|_| is_detailed).map(|at| at.date_and_clock(&TimeZone::system()));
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
