//! Epics and blockers.

use muster_client::{
    Blocked, Blocker, BlockerKind, Command, Epic, EpicIssue, IssueStatus, Problem,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Effect, Tool, UNTRUSTED, names, tool, word};
use crate::page::{Page, page};

const CYCLES_SHOWN: usize = 10;

pub fn tools() -> Vec<Tool> {
    vec![
        tool(
            "epic_status",
            Effect::Reads,
            epic_status,
            "An epic's sub-issues in all repositories: what is done, who is on what, what waits for what, and any dependency cycle. Those with a reported blocker come first.",
        ),
        tool(
            "epic_ready",
            Effect::Reads,
            epic_ready,
            "The issues of an epic that are neither blocked nor claimed, best first: by the labels critical, now and high, then by how much each unblocks.",
        ),
        tool(
            "report_blocker",
            Effect::Writes,
            report_blocker,
            "Say what keeps your work from going on. The user and the coordinator see it until clear_blocker, and no worker is started on that issue. It replaces an earlier one.",
        ),
        tool(
            "clear_blocker",
            Effect::Writes,
            clear_blocker,
            "Lift a blocker that report_blocker set.",
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Reported {
    on: String,
    kind: String,
    reason: String,
    by: Option<String>,
    at: String,
}

impl Reported {
    pub fn of(blocker: &Blocker) -> Self {
        Self {
            on: blocker.on.to_string(),
            kind: word(blocker.kind),
            reason: blocker.reason.to_string(),
            by: blocker.by.map(|id| id.to_string()),
            at: blocker.at.to_string(),
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Issue {
    task: String,
    title: String,
    /// ready, claimed, in_review, blocked, done, abandoned, parent (its sub-issues are the work) or unknown (not fetched).
    status: String,
    priority: Option<&'static str>,
    /// Open issues only.
    blocked_by: Vec<String>,
    blocker: Option<Reported>,
    /// How many open issues wait for it, directly or not.
    unblocks: usize,
    workspace: Option<String>,
    claimed_by: Vec<String>,
    pull_requests: Vec<String>,
}

impl Issue {
    pub fn of(issue: &EpicIssue) -> Self {
        Self {
            task: issue.task.to_string(),
            title: issue.title.clone(),
            status: word(issue.status),
            priority: issue.priority,
            blocked_by: names(&issue.blocked_by),
            blocker: issue.blocker.as_ref().map(Reported::of),
            unblocks: issue.unblocks,
            workspace: issue.workspace.as_ref().map(ToString::to_string),
            claimed_by: names(&issue.claimed_by),
            pull_requests: names(&issue.pulls),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OfEpic {
    /// The parent issue, as owner/repo#12 or a URL. By default the epic of your task, or the only one.
    epic: Option<String>,
    /// The `next_cursor` of the page before.
    cursor: Option<String>,
    limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
struct Snapshot {
    untrusted: &'static str,
    epic: String,
    title: String,
    summary: String,
    /// Nothing in one can become ready until a person removes one of its links.
    cycles: Vec<String>,
    workers: Vec<String>,
    max_epic_workers: u64,
    issues: Vec<Issue>,
    #[serde(flatten)]
    page: Page,
    hint: Option<String>,
}

fn epic_status(call: &Call, asked: OfEpic) -> Result<Snapshot, Problem> {
    let epic = find(call, asked.epic.as_deref())?;
    let mut issues: Vec<_> = epic.issues.iter().collect();
    issues.sort_by_key(|issue| issue.blocker.is_none());
    snapshot(call, &epic, issues, &asked)
}

fn epic_ready(call: &Call, asked: OfEpic) -> Result<Snapshot, Problem> {
    let epic = find(call, asked.epic.as_deref())?;
    snapshot(call, &epic, epic.ready.iter().filter_map(|id| epic.issue(id)).collect(), &asked)
}

fn find(call: &Call, name: Option<&str>) -> Result<Epic, Problem> {
    if name.is_some() {
        return Ok(call.view.epic(call.task(name)?));
    }
    let own = call.task(None).map(|row| call.view.epic_around(row));
    if let Some(own) = own.ok().filter(|epic| !epic.issues.is_empty()) {
        return Ok(own);
    }
    <[Epic; 1]>::try_from(call.view.epics()).map(|[only]| only).map_err(|epics| {
        let known = names(epics.iter().map(|epic| &epic.epic)).join(", ");
        Problem::usage(format!("The inbox has {} epics", epics.len())).hint(
            match epics.is_empty() {
                true => "`muster epic OWNER/REPO#N` fetches one from GitHub.".to_owned(),
                false => format!("Name one in `epic`: {known}"),
            },
        )
    })
}

fn snapshot(
    call: &Call,
    epic: &Epic,
    issues: Vec<&EpicIssue>,
    asked: &OfEpic,
) -> Result<Snapshot, Problem> {
    let issues = issues.into_iter().map(Issue::of);
    let (issues, page) = page(issues, |it| it.task.clone(), asked.cursor.as_deref(), asked.limit)?;
    let is_partial = epic.issues.iter().any(|issue| issue.status == IssueStatus::Unknown);
    Ok(Snapshot {
        untrusted: UNTRUSTED,
        epic: epic.epic.to_string(),
        title: epic.title.clone(),
        summary: epic.summary(),
        cycles: epic.cycles_told().take(CYCLES_SHOWN).collect(),
        workers: names(&epic.workers),
        max_epic_workers: call.view.overview.max_epic_workers,
        issues,
        page,
        hint: is_partial
            .then(|| format!("`muster epic {}` fetches the unknown issues.", epic.epic)),
    })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ReportBlocker {
    /// What is needed and from whom, in up to 2 KiB.
    reason: String,
    /// decision, dependency, access, review or other, which is the default.
    kind: Option<String>,
    /// owner/repo#12 or a URL. By default your workspace's task, or else your workspace.
    task: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Changed {
    on: String,
    /// False if it already was so.
    changed: bool,
}

fn report_blocker(call: &Call, asked: ReportBlocker) -> Result<Changed, Problem> {
    let kind = asked.kind.as_deref().map(BlockerKind::named).transpose()?.unwrap_or_default();
    change(call, asked.task, |on| Command::ReportBlocker { on, kind, reason: asked.reason.into() })
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ClearBlocker {
    /// owner/repo#12 or a URL. By default your workspace's task, or else your workspace.
    task: Option<String>,
}

fn clear_blocker(call: &Call, asked: ClearBlocker) -> Result<Changed, Problem> {
    change(call, asked.task, |on| Command::ClearBlocker { on })
}

fn change(
    call: &Call,
    task: Option<String>,
    command: impl FnOnce(Blocked) -> Command,
) -> Result<Changed, Problem> {
    let own = call.caller().map(|session| session.workspace.to_string());
    let name = task
        .or(own)
        .ok_or_else(|| Problem::usage("You are in no workspace").hint("Name a task."))?;
    let on = call.view.find_blocked(&name)?;
    Ok(Changed { on: on.to_string(), changed: call.client.command(command(on))?.seq.is_some() })
}
