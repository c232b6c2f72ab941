//! Starting a worker. Who may, and on what, is decided by the daemon, so a race has one winner.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use muster_client::task::{TaskState, TaskView, WriteAction, WriteStatus};
use muster_client::work::Assignment;
use muster_client::{AgentState, Command, Problem, TaskId, View};
use muster_events::limits::BUS_MESSAGE_BYTES_MAX;
use muster_events::one_line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Effect, Tool, tool};

/// Most worktrees are made by then, so that a failure is in the result.
const START_WAIT: Duration = Duration::from_secs(10);

/// Held from the search for an issue until the new one is in the inbox, where a rival finds it.
static OPENING: Mutex<()> = Mutex::new(());

pub fn tools() -> Vec<Tool> {
    vec![tool(
        "spawn_worker",
        Effect::Writes,
        spawn_worker,
        "As a coordinator, start an agent on a ready issue of an epic, in that issue's own workspace. Give `task`; or give `epic` and `title`, which first opens a sub-issue on GitHub. The issue is claimed until it closes or its worker ends.",
    )]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SpawnWorker {
    /// The issue, as owner/repo#12 or a URL.
    task: Option<String>,
    /// The parent of the issue to open.
    epic: Option<String>,
    /// The title of the issue to open. An open sub-issue with this title is used instead.
    title: Option<String>,
    /// Its description.
    body: Option<String>,
    /// Where to open it, as owner/repo. By default the epic's repository.
    repository: Option<String>,
    /// Added to the worker's brief.
    note: Option<String>,
    /// Such as claude or codex. By default the user's default.
    agent: Option<String>,
    /// An alias from that agent's menu of models, such as S, M or L.
    tier: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Started {
    task: String,
    session: String,
    workspace: String,
    /// The prompt that carries its brief.
    prompt: Option<String>,
    state: String,
}

fn spawn_worker(call: &Call, asked: SpawnWorker) -> Result<Started, Problem> {
    let task = match (&asked.task, &asked.epic, &asked.title) {
        (Some(task), _, None) => call.task(Some(task))?.task.clone(),
        (None, Some(epic), Some(title)) => {
            sub_issue(call, &call.task(Some(epic))?.task, title, &asked)?
        }
        _ => {
            return Err(Problem::usage("It is not clear which issue is meant")
                .hint("Give `task`, or else both `epic` and `title`."));
        }
    };
    let SpawnWorker { note, agent, tier, .. } = asked;
    let work = Assignment {
        task: Some(task.clone()),
        note: note.map(Into::into),
        agent,
        tier,
        ..Assignment::default()
    };
    let failed = |problem: Problem| match asked.title {
        Some(_) => problem.context(format!("{task} exists, but no worker was started on it")),
        None => problem,
    };
    let answer = call.client.command(Command::SpawnWorker(work)).map_err(failed)?;
    let (session, workspace) = (answer.session.zip(answer.workspace.clone()))
        .ok_or_else(|| Problem::new("No worker was started").hint("task_status shows why."))?;
    let view = call.view_when(START_WAIT, |view| {
        view.sessions.get(&session).is_none_or(|it| it.pid.is_some() || !it.is_live())
    })?;
    let state = view.sessions.get(&session).map_or(AgentState::Exited, |it| it.state);
    if state.has_ended() {
        call.client.started(&answer).map_err(failed)?;
    }
    Ok(Started {
        task: task.to_string(),
        session: session.to_string(),
        workspace: workspace.to_string(),
        prompt: answer.prompt.map(|id| id.to_string()),
        state: state.to_string(),
    })
}

/// Nothing is opened for a caller that could start no worker, and nothing twice.
fn sub_issue(
    call: &Call,
    parent: &TaskId,
    title: &str,
    asked: &SpawnWorker,
) -> Result<TaskId, Problem> {
    let _alone = OPENING.lock().unwrap_or_else(PoisonError::into_inner);
    let (view, parent) = (view_with_opened(call, parent)?, parent.to_string());
    let parent = view.find_task(&parent)?;
    view.check_worker(call.client.own_session(), &view.epic_around(parent))?;
    if asked.note.as_ref().is_some_and(|note| note.len() > BUS_MESSAGE_BYTES_MAX) {
        let why = format!("The note is longer than {} KiB", BUS_MESSAGE_BYTES_MAX >> 10);
        return Err(Problem::new(why).hint("Sum it up, or put it in `body`."));
    }
    let title = one_line(title, usize::MAX);
    if title.is_empty() {
        return Err(Problem::usage("The title is empty").hint("Say in a line what is to be built."));
    }
    let repository = asked.repository.as_ref().unwrap_or(&parent.task.repository);
    let is_same = |row: &&TaskView| {
        row.parent.as_ref() == Some(&parent.task)
            && row.state == TaskState::Open
            && row.task.repository.eq_ignore_ascii_case(repository)
            && row.title.eq_ignore_ascii_case(&title)
    };
    if let Some(existing) = view.tasks.values().find(is_same) {
        return Ok(existing.task.clone());
    }
    check_parent(&view, parent)
        .map_err(|problem| problem.context(format!("No issue was opened in {}", parent.task)))?;
    let text = format!("{title}\n\n{}", asked.body.as_deref().unwrap_or_default());
    let action =
        WriteAction::SubIssue { text: text.trim().into(), repository: asked.repository.clone() };
    let created = call.client.write(&parent.task, action)?;
    let created = created.ok_or_else(|| {
        Problem::new("GitHub did not name the new issue")
            .hint("Do not open it again; get_issue on the epic lists its sub-issues.")
    })?;
    // No search finds it yet.
    call.client.sync(vec![created.clone()], |_| {})?;
    Ok(created)
}

/// The View now, with the issues of earlier calls that ended before they had fetched them.
fn view_with_opened(call: &Call, parent: &TaskId) -> Result<View, Problem> {
    let view = call.client.view()?;
    let Some(parent) = view.tasks.get(parent) else { return Ok(view) };
    let is_over = |id: &TaskId| {
        parent.sub_issues.iter().any(|link| link.task == *id && link.state != TaskState::Open)
    };
    let opened = parent.writes.iter().filter_map(|write| match &write.status {
        WriteStatus::Done { created } => created.clone(),
        _ => None,
    });
    let missing: Vec<_> =
        opened.filter(|id| !view.tasks.contains_key(id) && !is_over(id)).collect();
    if missing.is_empty() {
        return Ok(view);
    }
    // One may have been deleted since.
    let _ = call.client.sync(missing, |_| {});
    call.client.view()
}

/// Whether a new sub-issue would be ready, and is sure to be no copy.
fn check_parent(view: &View, parent: &TaskView) -> Result<(), Problem> {
    let (id, own, around) = (&parent.task, view.epic(parent), view.epic_around(parent));
    if parent.state != TaskState::Open {
        return Err(Problem::new(format!("it is {}", parent.state.name()))
            .hint("Choose an epic that is open."));
    }
    let mut unfinished = parent.writes.iter().filter(|write| !write.is_finished());
    if unfinished.any(|write| matches!(write.action, WriteAction::SubIssue { .. })) {
        return Err(Problem::new("another is still on its way to GitHub, and may be the same")
            .hint("Try again in a minute."));
    }
    let links = parent.blocked_by.iter().filter(|link| link.state == TaskState::Open);
    let inherited = around.issue(id).into_iter().flat_map(|issue| &issue.blocked_by);
    let mut awaited = links.map(|link| &link.task).chain(inherited);
    let blocker = around.issue(id).map_or(view.blocker_of(id), |issue| issue.blocker.as_ref());
    if blocker.is_some() || awaited.any(|other| own.issue(other).is_none()) {
        return Err(Problem::new("it is blocked, so no worker could start on a part of it")
            .hint(format!("task_status and get_issue show what blocks {id}.")));
    }
    Ok(())
}
