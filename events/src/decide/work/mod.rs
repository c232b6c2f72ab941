//! Rules for setting an agent to work: which brief, in which workspace, and to whom.

mod checkouts;
mod joins;
mod mentions;
mod policies;

use std::sync::Arc;

use super::{Batch, lifecycle, prompts, sessions, tasks, writes};
use crate::task::{Post, Task, WriteAction};
use crate::work::{
    Assignment, Brief, BriefKind, Policy, Trigger, WorkOutcome, cause_if_due, stranger_of,
};
use crate::{
    Event, Lookups, Origin, Problem, ProblemKind, PromptKind, Run, SessionId, SessionView, Start,
    State, TaskId, Workspace, WorkspaceId,
};
pub use checkouts::open;
pub use joins::join;
pub use policies::set_policy;

/// Returns the session that got the brief or was started. Nothing is started where the task's
/// trigger has lapsed, or where a workspace with no task already has an agent.
pub fn assign(
    batch: &mut Batch,
    work: &Assignment,
    lookups: &Lookups,
) -> Result<Option<SessionId>, Problem> {
    let workspace = work.workspace.as_ref().map(|id| batch.workspace(id)).transpose()?;
    let Some(id) = work.task.as_ref().or(workspace.as_ref().and_then(|it| it.task())) else {
        let workspace = workspace.ok_or_else(|| Problem::usage("Name a task or a workspace"))?;
        return start_plainly(batch, &workspace.id, work, lookups);
    };
    let named = tasks::find(batch, id)?;
    let trigger = lookups.work.trigger.as_ref();
    if let Some(trigger) = trigger {
        let Some(cause) = cause_if_due(batch.state(), &named, trigger, batch.now()) else {
            return Ok(None);
        };
        batch.because_of(Some(cause));
    }
    let task = tasks::find_lead(batch, id)?;
    let is_unattended = !matches!(batch.origin(), Origin::User | Origin::Script);
    check(batch.state(), &task, is_unattended)?;
    let request = match trigger {
        Some(Trigger::Mention(post)) => Some(mentions::confirm(batch.state(), &named, post)?),
        _ => None,
    };
    let kind = match trigger {
        Some(Trigger::Policy(Policy::FixCi)) => BriefKind::Ci,
        _ => BriefKind::of(batch.state(), &task, !work.posts.is_empty()),
    };
    let posts = match kind {
        BriefKind::Feedback => task.unread_posts().map(|post| &post.value).collect(),
        _ => selected(&[&task, &named], &work.posts)?,
    };
    let description = task.body().filter(|_| kind.quotes_description());
    let quoted_request =
        request.filter(|post| description.is_none_or(|body| body.node != post.node));
    let text = Brief {
        kind,
        task: &task,
        posts: &posts,
        request: quoted_request,
        note: work.note.as_deref(),
    }
    .text();

    // A workspace that only now becomes the task's may have an agent already.
    let workspace = open(batch, &task.id, lookups)?;
    let running = taker(batch.state(), &task.id, work, is_unattended)?;
    let session = match running {
        Some(session) => session,
        None => {
            let session = spawn(batch, &workspace, None, lookups)?;
            let routed = lookups.work.routing.clone().map(Event::WorkRouted);
            routed.into_iter().for_each(|event| batch.in_session(session, event));
            session
        }
    };
    let assigned = Event::WorkAssigned {
        task: if request.is_some() { &named.id } else { &task.id }.clone(),
        brief: kind,
        trigger: trigger.cloned(),
        unattended: is_unattended && running.is_none(),
    };
    batch.in_session(session, assigned);
    let cause = Some(batch.state().seq);
    prompts::queue(batch, session, &text.into(), PromptKind::Relayed, None)?;
    let addressed: Vec<_> = posts.iter().map(|post| post.node.clone()).collect();
    if !addressed.is_empty() {
        tasks::mark_read(batch.because_of(cause), &task.id, &addressed)?;
    }
    if let Some(post) = request.filter(|_| !named.has_injected_fact()) {
        // Only a courtesy, so the work goes ahead without it.
        let _ = writes::request(
            batch.because_of(cause),
            &named.id,
            &WriteAction::React { post: post.node.clone() },
        );
    }
    Ok(Some(session))
}

fn check(state: &State, task: &Task, is_unattended: bool) -> Result<(), Problem> {
    if !task.is_open() {
        let hint = match state.workspaces_of(&task.id).first() {
            Some(workspace) => format!("Put its workspace away: muster archive {}", workspace.id),
            None => {
                "It has no workspace to archive. To work on it, reopen it on GitHub.".to_owned()
            }
        };
        return Err(Problem::new(format!("{} is {}", task.id, task.state.name())).hint(hint));
    }
    if is_unattended { check_trusted(state, task) } else { Ok(()) }
}

/// An agent may no more start another on a stranger's fork by naming the workspace than the task.
pub fn check_spawn(batch: &Batch, workspace: &Workspace) -> Result<(), Problem> {
    let task = workspace.task().and_then(|id| batch.state().lead(id));
    task.filter(|_| batch.origin() == Origin::Agent)
        .map_or(Ok(()), |task| check_trusted(batch.state(), task))
}

fn check_trusted(state: &State, task: &Task) -> Result<(), Problem> {
    match stranger_of(state, task) {
        Some(reason) => Err(Problem::new(format!("Nothing unattended runs on {}", task.id))
            .because(reason)
            .hint(format!("Read its changes, then run `muster work {}` yourself.", task.id))),
        None => Ok(()),
    }
}

fn selected<'a>(tasks: &[&'a Arc<Task>], nodes: &[String]) -> Result<Vec<&'a Post>, Problem> {
    let find = |node: &String| {
        let post = tasks.iter().find_map(|task| task.post(node));
        post.map(|post| &post.value).ok_or_else(|| {
            Problem::new(format!("{} has no comment {node:?}", tasks[0].id))
                .hint(format!("`muster inbox show {} --json` gives the node of each.", tasks[0].id))
        })
    };
    nodes.iter().map(find).collect()
}

/// With nobody there to ask, the newest of several takes it.
fn taker(
    state: &State,
    task: &TaskId,
    work: &Assignment,
    is_unattended: bool,
) -> Result<Option<SessionId>, Problem> {
    let agents = work.candidates(state, Some(task));
    let described = agents.iter().map(|it| SessionView::of(it).described());
    let choices = described.collect::<Vec<_>>().join(", ");
    match work.session {
        Some(id) if agents.iter().any(|agent| agent.id == id) => Ok(Some(id)),
        Some(id) => Err(Problem::new(format!("Session {id} is not a running agent on {task}"))
            .hint(if agents.is_empty() {
                "Name no session, and one is started.".to_owned()
            } else {
                format!("These are: {choices}")
            })),
        None if agents.len() > 1 && !is_unattended => {
            Err(Problem::new(format!("Several agents are running on {task}"))
                .hint(format!("Say which with --session: {choices}")))
        }
        None => Ok(agents.last().map(|agent| agent.id)),
    }
}

fn start_plainly(
    batch: &mut Batch,
    id: &WorkspaceId,
    work: &Assignment,
    lookups: &Lookups,
) -> Result<Option<SessionId>, Problem> {
    batch.about(id);
    match (work.candidates(batch.state(), None).first(), &work.note) {
        (None, note) => spawn(batch, id, note.clone(), lookups).map(Some),
        (Some(_), None) => Ok(None),
        (Some(agent), Some(_)) => {
            Err(Problem::new(format!("Workspace {id} has no task to add a note to"))
                .hint(format!("Send it as a prompt: muster send {} --text TEXT", agent.id)))
        }
    }
}

fn spawn(
    batch: &mut Batch,
    id: &WorkspaceId,
    prompt: Option<crate::Text>,
    lookups: &Lookups,
) -> Result<SessionId, Problem> {
    if lookups.program.is_none() {
        return Err(overtaken());
    }
    lifecycle::reopen(batch, id)?;
    let start = Start { run: Run::Agent { agent: None, tier: None, profile: None }, prompt };
    sessions::spawn(batch, id, &start, None, lookups)
}

/// The look-ups counted on an agent or a workspace that has gone since.
fn overtaken() -> Problem {
    Problem::new("The task's agent or workspace has just gone")
        .of_kind(ProblemKind::Unavailable)
        .hint("Try again, and a new one is made.")
}

/// Adds what follows at once from the news in this batch.
pub fn follow(batch: &mut Batch) {
    let concerns_rows = |event: &Event| {
        matches!(
            event,
            Event::TaskFound { .. }
                | Event::TaskLinksChanged { .. }
                | Event::TaskBranchesChanged { .. }
                | Event::TaskStateChanged { .. }
                | Event::TaskDropped { .. }
        )
    };
    if batch.records().iter().any(|record| concerns_rows(&record.event)) {
        checkouts::link_own_pulls(batch);
        joins::follow(batch);
    }
    mentions::follow(batch);
}

pub fn outcome(batch: &mut Batch, outcome: &WorkOutcome) {
    match outcome {
        WorkOutcome::Fetched { workspace, start, base } => {
            checkouts::fetched(batch, workspace, start, base)
        }
        WorkOutcome::Unfetched { workspace, problem, has_clone } => {
            checkouts::unfetched(batch, workspace, problem, *has_clone)
        }
        WorkOutcome::Refused { due, problem } => {
            let Ok(task) = tasks::find(batch, &due.task) else { return };
            if let Some(cause) = cause_if_due(batch.state(), &task, &due.trigger, batch.now()) {
                let (task, trigger, problem) =
                    (task.id.clone(), due.trigger.clone(), problem.clone());
                batch.because_of(Some(cause)).in_fleet(Event::WorkRefused {
                    task,
                    trigger,
                    problem,
                });
            }
        }
        WorkOutcome::MergeDue { task } => policies::merge(batch, task),
    }
}
