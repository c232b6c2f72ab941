//! Starting a worker. Who may, and on what, is decided by the daemon, so a race has one winner.

use muster_client::task::{TaskState, TaskView, WriteAction};
use muster_client::work::Assignment;
use muster_client::{AgentState, Command, Problem, TaskId};
use muster_events::one_line;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Effect, Tool, tool, wait_of};

/// Most worktrees are made by then, so that a failure is in the result.
const START_WAIT_SECONDS: u64 = 10;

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
        (None, Some(epic), Some(title)) => sub_issue(call, call.task(Some(epic))?, title, &asked)?,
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
    let view = call.view_when(wait_of(START_WAIT_SECONDS), |view| {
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
    parent: &TaskView,
    title: &str,
    asked: &SpawnWorker,
) -> Result<TaskId, Problem> {
    call.view.check_worker(call.client.own_session(), &call.view.epic_around(parent))?;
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
    if let Some(existing) = call.view.tasks.values().find(is_same) {
        return Ok(existing.task.clone());
    }
    let text = format!("{title}\n\n{}", asked.body.as_deref().unwrap_or_default());
    let action =
        WriteAction::SubIssue { text: text.trim().into(), repository: asked.repository.clone() };
    let created = call.client.write(&parent.task, action)?;
    let created = created.ok_or_else(|| Problem::new("GitHub did not name the new issue"))?;
    // No search finds it yet.
    call.client.sync(vec![created.clone()], |_| {})?;
    Ok(created)
}
