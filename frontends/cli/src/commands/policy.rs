//! `policy`: what muster does unasked for a pull request, and what it would have done.

use clap::{Args, Subcommand, ValueEnum};
use jiff::tz::TimeZone;
use muster_client::work::{self, Switch, TrialStep};
use muster_client::{Command, History, Problem, Since};
use muster_events::TaskId;

use super::work::task;
use crate::context::Context;
use crate::input;
use crate::output::{self, Tone, cell, count, toned};

/// Show or change auto-fix and merge on green, or try them on the past
#[derive(Args)]
#[command(
    args_conflicts_with_subcommands = true,
    after_help = "\
All are off until you turn them on, and act only on your own pull requests.

Examples:
  muster policy                                How they stand, and what each waits for
  muster policy on merge-on-green acme/api#31
  muster policy off auto-fix fix-login         For that workspace, whatever the config says
  muster policy test --since 7d                What they would have done"
)]
pub struct Policy {
    #[command(subcommand)]
    action: Option<Action>,
    /// owner/repo#12, a URL or a workspace [default: all of your pull requests]
    #[arg(value_name = "TASK")]
    target: Option<String>,
}

#[derive(Subcommand)]
enum Action {
    /// Turn one on, even where a label opts out
    On(Choice),
    /// Turn one off, whatever the config says
    Off(Choice),
    /// Leave one to the config
    Default(Choice),
    /// Show what they would have done over the log, had they all been on; nothing is changed
    Test {
        /// A record's number, a time, or an age
        #[arg(long, value_name = "SEQ|TIME", default_value = "7d", value_parser = input::since)]
        since: Since,
    },
}

#[derive(Args)]
struct Choice {
    policy: Name,
    /// owner/repo#12, a URL or a workspace [default: the workspace that this folder is in]
    #[arg(value_name = "TASK")]
    target: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Name {
    /// Both fix-ci and fix-conflicts
    AutoFix,
    FixCi,
    FixConflicts,
    MergeOnGreen,
}

impl Policy {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let shown = match self.action {
            None => self.target.map(|name| task(context, Some(&name))).transpose()?,
            Some(Action::On(choice)) => Some(choice.make(context, Switch::On)?),
            Some(Action::Off(choice)) => Some(choice.make(context, Switch::Off)?),
            Some(Action::Default(choice)) => Some(choice.make(context, Switch::Default)?),
            Some(Action::Test { since }) => return test(context, since),
        };
        let standings = context.client.policies(shown)?;
        if context.json {
            return output::json(&standings);
        }
        if standings.is_empty() {
            return output::line(
                "You have no open pull request in the inbox for a policy to act on.",
            );
        }
        let rows = standings.iter().map(|it| {
            let state = if it.on { toned("on", Tone::Good) } else { toned("off", Tone::Faint) };
            [cell(&it.task), cell(it.policy.name()), state, cell(&it.reason)]
        });
        output::table(["TASK", "POLICY", "STATE", "NOW"], rows.collect())
    }
}

impl Choice {
    fn make(self, context: &Context, switch: Switch) -> Result<TaskId, Problem> {
        let task = task(context, self.target.as_deref())?;
        let policies: &[_] = match self.policy {
            Name::AutoFix => &[work::Policy::FixConflicts, work::Policy::FixCi],
            Name::FixCi => &[work::Policy::FixCi],
            Name::FixConflicts => &[work::Policy::FixConflicts],
            Name::MergeOnGreen => &[work::Policy::MergeOnGreen],
        };
        for &policy in policies {
            context.client.command(Command::SetPolicy { task: task.clone(), policy, switch })?;
        }
        Ok(task)
    }
}

fn test(context: &Context, since: Since) -> Result<(), Problem> {
    let trial = output::patiently("Reading the log…", || context.client.trial(since))?;
    if context.json {
        return output::json(&trial);
    }
    let records = count(usize::try_from(trial.records).unwrap_or(usize::MAX), "record");
    if trial.steps.is_empty() {
        return output::line(&format!("Over {records}, no policy would have done anything."));
    }
    let zone = TimeZone::system();
    let row = |TrialStep { at, seq, task, policy, head, held }: &TrialStep| {
        let head: String = head.chars().take(7).collect();
        let deed = match (held, policy) {
            (Some(reason), _) => toned(format!("hold back: {reason}"), Tone::Faint),
            (None, work::Policy::MergeOnGreen) => toned(format!("merge {head}"), Tone::Good),
            (None, _) => toned(format!("brief an agent on {head}"), Tone::Busy),
        };
        [cell(seq), cell(at.date_and_clock(&zone)), cell(task), cell(policy.name()), deed]
    };
    output::table(
        ["RECORD", "WHEN", "TASK", "POLICY", "WOULD"],
        trial.steps.iter().map(row).collect(),
    )?;
    if trial.omitted > 0 {
        output::line(&format!("…and {} more. Give a later --since.", trial.omitted))?;
    }
    output::aside(&format!(
        "\nOver {records}, as if every policy had been on. Nothing was changed."
    ));
    Ok(())
}
