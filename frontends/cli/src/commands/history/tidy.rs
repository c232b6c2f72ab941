//! `history prune` and `history compact`: show a plan, ask, and carry it out.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal};
use std::time::Duration;

use clap::{ArgGroup, Args};
use muster_client::{Problem, WorkspaceState};
use muster_transcripts::Conversation;
use muster_transcripts::tidy::{Compaction, Job, Plan, Pruning, TIDIED_AGENTS, Wanted};
use serde_json::{Value, json};

use super::selection::{Filter, Selection, short_id, tilde};
use crate::context::Context;
use crate::input;
use crate::output::{self, cell, size};

const SPARED: &str = "\
Only the files of claude, codex, pi, grok and kimi are touched. A conversation is spared if a \
session or a parked workspace has it, if an agent has it open, or if it was written in the last 5 minutes.";

/// Delete conversations that are old, or whose folder is gone
#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true).multiple(true), after_help = format!("{SPARED}

Example:
  muster history prune --days 90 --orphaned --dry-run"))]
pub struct Prune {
    /// Those last written more than this many days ago
    #[arg(long, value_name = "N", group = "which", value_parser = clap::value_parser!(u32).range(1..))]
    days: Option<u32>,
    /// Those whose folder is gone, however new
    #[arg(long, group = "which")]
    orphaned: bool,
    #[command(flatten)]
    common: Common,
}

/// Shrink conversations by cutting images and long text, prompts too; they still resume
#[derive(Args)]
#[command(after_help = format!("{SPARED}

Example:
  muster history compact --days 7"))]
pub struct Compact {
    /// Only those last written more than this many days ago
    #[arg(long, value_name = "N")]
    days: Option<u32>,
    /// Cut strings that are longer than this
    #[arg(long, value_name = "KB", default_value_t = 10, value_parser = clap::value_parser!(u32).range(1..))]
    threshold_kb: u32,
    /// Leave smaller files alone
    #[arg(long, value_name = "KB", default_value_t = 512)]
    min_size_kb: u32,
    /// Do not keep each original as FILE.bak
    #[arg(long)]
    no_backup: bool,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    #[command(flatten)]
    filter: Filter,
    /// Only say what would be done, by folder
    #[arg(long)]
    dry_run: bool,
    /// Only say what would be done, by file
    #[arg(long)]
    dry_run_verbose: bool,
}

fn days(count: u32) -> Duration {
    Duration::from_secs(u64::from(count) * 24 * 60 * 60)
}

impl Prune {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let pruning = Pruning { older_than: self.days.map(days), orphaned: self.orphaned };
        let selection = self.common.read(context)?;
        let plan =
            pruning.plan(&selection.history, &selection.listed(), &wanted(context)?, selection.now);
        self.common.carry_out(context, &selection, plan, ("delete", "Deleted"), Pruning::carry_out)
    }
}

impl Compact {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let compaction = Compaction {
            older_than: self.days.map(days),
            threshold_bytes: self.threshold_kb as usize * 1024,
            file_bytes_min: u64::from(self.min_size_kb) * 1024,
            backs_up: !self.no_backup,
        };
        let (selection, wanted) = (self.common.read(context)?, wanted(context)?);
        let plan = output::patiently("Measuring…", || {
            compaction.plan(&selection.history, &selection.listed(), &wanted, selection.now)
        });
        let mut has_backups = false;
        self.common.carry_out(context, &selection, plan, ("compact", "Compacted"), |job| {
            compaction.carry_out(job).inspect(|_| has_backups = compaction.backs_up)
        })?;
        if has_backups {
            output::aside(
                "Each original is beside it as FILE.bak. The room is free once those go.",
            );
        }
        Ok(())
    }
}

/// Fails where the log cannot be read, since then nobody knows what is parked.
fn wanted(context: &Context) -> Result<Wanted, Problem> {
    let view = context.view_without_starting()?;
    let ids = view.sessions.values().filter_map(|session| session.conversation.clone());
    let ids = ids.chain(view.workspaces.values().flat_map(|it| it.conversations.clone()));
    let parked =
        view.workspaces.values().filter(|it| it.state != WorkspaceState::Live || it.missing);
    Ok(Wanted { ids: ids.collect(), folders: parked.map(|it| it.path.clone()).collect() })
}

impl Common {
    fn read(&self, context: &Context) -> Result<Selection, Problem> {
        let selection = Selection::read(context, &self.filter)?;
        let mut named = self.filter.agent.iter().map(|agent| muster_home::agent_id(agent));
        match named.find(|agent| *agent != "all" && !TIDIED_AGENTS.contains(agent)) {
            Some(agent) => Err(Problem::usage(format!("muster does not change {agent}'s files"))
                .hint(format!("It tidies those of {}.", TIDIED_AGENTS.join(", ")))),
            None => Ok(selection),
        }
    }

    fn carry_out(
        &self,
        context: &Context,
        selection: &Selection,
        Plan { mut jobs, mut spared }: Plan,
        (verb, past): (&str, &str),
        mut work: impl FnMut(&Job) -> Result<u64, Problem>,
    ) -> Result<(), Problem> {
        let is_dry = self.dry_run || self.dry_run_verbose;
        if !context.json {
            self.show(selection, &jobs)?;
        }
        let mut failures = Vec::new();
        if !is_dry && !jobs.is_empty() {
            if !context.yes {
                confirm(context, selection, &mut jobs, verb)?;
            }
            // A workspace may have been parked while the question stood.
            let (wanted, count) = (wanted(context)?, jobs.len());
            let mut numbers = 1..;
            jobs.retain_mut(|job| {
                output::progress(&format!("{} of {count}", numbers.next().unwrap_or_default()));
                if let Some(reason) = wanted.objection(job.conversation) {
                    spared.push((job.conversation, reason));
                    return false;
                }
                let done = work(job).map(|bytes| job.bytes = bytes);
                done.map_err(|problem| failures.push((job.conversation, problem))).is_ok()
            });
            output::progress("");
        }

        let bytes: u64 = jobs.iter().map(|job| job.bytes).sum();
        let with_reason = |it: &Conversation, reason: String| json!({"agent": it.root.agent, "conversation": it.id, "cwd": it.cwd, "reason": reason});
        let value = json!({
            "dry_run": is_dry,
            "bytes": bytes,
            "conversations": jobs.iter().map(listed).collect::<Vec<_>>(),
            "spared": spared.iter().map(|(it, why)| with_reason(it, (*why).to_owned())).collect::<Vec<_>>(),
            "failed": failures.iter().map(|(it, why)| with_reason(it, why.to_string())).collect::<Vec<_>>(),
        });
        context.print(&value, || {
            let mut reasons = BTreeMap::<_, usize>::new();
            spared.iter().for_each(|(_, reason)| *reasons.entry(reason).or_default() += 1);
            let spared =
                reasons.iter().map(|(reason, count)| format!("Spared {count}: {reason}.\n"));
            let what =
                format!("{}, {} less", output::count(jobs.len(), "conversation"), size(bytes));
            spared.collect::<String>()
                + &match (jobs.is_empty(), is_dry) {
                    (true, _) => format!("Nothing to {verb}."),
                    (_, true) => format!("Would {verb} {what}."),
                    _ => format!("{past} {what}."),
                }
        })?;
        if failures.is_empty() {
            return Ok(());
        }
        let failed = format!("Could not {verb} {}", output::count(failures.len(), "conversation"));
        let problem = Problem::new(failed).hint("Run this again once they are at rest.");
        Err(failures
            .iter()
            .fold(problem, |all, (it, why)| all.because(format!("{}: {why}", it.id))))
    }

    fn show(&self, selection: &Selection, jobs: &[Job]) -> Result<(), Problem> {
        if jobs.is_empty() {
            return Ok(());
        }
        if self.dry_run_verbose {
            let rows = jobs.iter().flat_map(|job| {
                let id = short_id(&job.conversation.id);
                job.paths.iter().map(move |path| [cell(id), cell(path.display())])
            });
            return output::table(["ID", "PATH"], rows.collect());
        }
        let row = |(((agent, folder), (count, bytes)), number): ((Group, (usize, u64)), usize)| {
            [cell(number), cell(agent), cell(count), cell(size(bytes)), cell(folder)]
        };
        let rows = groups(selection, jobs).into_iter().zip(1..).map(row).collect();
        output::table(["#", "AGENT", "CONVERSATIONS", "FREES", "FOLDER"], rows)
    }
}

/// An agent and a folder.
type Group = (String, String);

fn group(selection: &Selection, job: &Job) -> Group {
    (job.conversation.root.name(), tilde(&selection.home, job.conversation.cwd.as_deref()))
}

/// How many conversations each has, and how many bytes.
fn groups(selection: &Selection, jobs: &[Job]) -> BTreeMap<Group, (usize, u64)> {
    let mut groups = BTreeMap::<_, (usize, u64)>::new();
    for job in jobs {
        let (count, bytes) = groups.entry(group(selection, job)).or_default();
        (*count, *bytes) = (*count + 1, *bytes + job.bytes);
    }
    groups
}

/// Leaves the jobs that the person agrees to.
fn confirm(
    context: &Context,
    selection: &Selection,
    jobs: &mut Vec<Job>,
    verb: &str,
) -> Result<(), Problem> {
    if context.json || !io::stdin().is_terminal() {
        return Err(Problem::new("Nothing was done, since nobody confirmed it")
            .hint("Add --yes, or --dry-run to look first."));
    }
    let answer =
        input::answer_to(&format!("Type y to {verb} them all, or a row's number for just that: "));
    let row = answer.parse::<usize>().ok().and_then(|number| number.checked_sub(1));
    match row.and_then(|row| groups(selection, jobs).into_keys().nth(row)) {
        Some(chosen) => jobs.retain(|job| group(selection, job) == chosen),
        None if input::is_yes(&answer) => {}
        None => return Err(Problem::new("Nothing was done")),
    }
    Ok(())
}

fn listed(Job { conversation: it, paths, bytes, .. }: &Job) -> Value {
    json!({"agent": it.root.agent, "conversation": it.id, "cwd": it.cwd, "bytes": bytes, "paths": paths})
}
