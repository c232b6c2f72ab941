//! Rules for the inbox: what of GitHub's answers is news, and a person's marks on a row.

use std::sync::Arc;

use super::{Batch, writes};
use crate::limits::{CLOCK_SKEW_MAX, CLOSED_TASK_AGE_MAX, TASKS_MAX};
use crate::task::{
    GithubOutcome, Known, Post, PullReport, Task, TaskId, TaskReport, Write, no_task,
};
use crate::{Event, Problem, Seq, State, Timestamp};

pub fn find(batch: &Batch, id: &TaskId) -> Result<Arc<Task>, Problem> {
    batch.state().inbox.task(id).cloned().ok_or_else(|| no_task(id))
}

/// The pull request that this issue has joined, or else the task itself.
pub fn find_lead(batch: &Batch, id: &TaskId) -> Result<Arc<Task>, Problem> {
    batch.state().lead(id).cloned().ok_or_else(|| no_task(id))
}

/// All of them, where `posts` names none.
pub fn mark_read(batch: &mut Batch, id: &TaskId, posts: &[String]) -> Result<(), Problem> {
    let task = find(batch, id)?;
    let is_meant = |post: &&String| posts.is_empty() || posts.contains(post);
    let posts: Vec<_> = task.unread.iter().filter(is_meant).cloned().collect();
    if !posts.is_empty() {
        batch.in_fleet(Event::TaskRead { task: task.id.clone(), posts });
    }
    Ok(())
}

pub fn snooze(batch: &mut Batch, id: &TaskId, until: Option<Timestamp>) -> Result<(), Problem> {
    let task = find(batch, id)?;
    if until.is_some_and(|until| until <= batch.now()) {
        return Err(Problem::usage("That time has passed").hint("Snooze until a later one."));
    }
    if task.snoozed_until != until {
        batch.in_fleet(Event::TaskSnoozed { task: task.id.clone(), until });
    }
    Ok(())
}

pub fn watch(batch: &mut Batch, id: &TaskId, watched: bool) -> Result<(), Problem> {
    let task = find(batch, id)?;
    if task.watched != watched {
        batch.in_fleet(Event::TaskWatched { task: task.id.clone(), watched });
    }
    Ok(())
}

pub fn inject(batch: &mut Batch, event: &Event) -> Result<(), Problem> {
    event.task().map(|id| find(batch, id)).transpose()?;
    let mut event = event.clone();
    if let Event::TaskPosted { post, .. } = &mut event
        && post.created_at == Timestamp::default()
    {
        post.created_at = batch.now();
    }
    batch.in_fleet(event);
    Ok(())
}

pub fn outcome(batch: &mut Batch, outcome: &GithubOutcome) {
    let inbox = &batch.state().inbox;
    let event = match outcome {
        GithubOutcome::Reached { host, login, lists } => {
            let known = inbox.hosts.get(host).cloned().unwrap_or_default();
            let lists = lists.as_ref().unwrap_or(&known.lists).clone();
            let is_news = known.problem.is_some()
                || known.login.as_ref() != Some(login)
                || known.lists != lists;
            is_news.then(|| Event::GithubReached {
                host: host.clone(),
                login: login.clone(),
                lists,
            })
        }
        GithubOutcome::Stalled { host, problem, paused_until } => {
            let known = inbox.hosts.get(host).cloned().unwrap_or_default();
            let is_news = known.paused_until != *paused_until
                || known.problem.is_none_or(|known| known.message != problem.message);
            let (host, problem, paused_until) = (host.clone(), problem.clone(), *paused_until);
            is_news.then_some(Event::GithubStalled { host, problem, paused_until })
        }
        GithubOutcome::Read { report, backlog, watch } => {
            return read(batch, report, *backlog, *watch);
        }
        GithubOutcome::Stale { task, stale } => {
            let task = inbox.task(task).filter(|task| task.stale != *stale);
            task.map(|task| Event::TaskStaleChanged { task: task.id.clone(), stale: *stale })
        }
        GithubOutcome::Unlisted { task } => {
            let task = inbox.task(task).filter(|task| !stays(batch.state(), task, batch.now()));
            task.map(|task| Event::TaskDropped { task: task.id.clone(), gone: false })
        }
        GithubOutcome::Gone { task } => match inbox.task(task) {
            Some(task) if is_held(batch.state(), task) => (!task.stale)
                .then(|| Event::TaskStaleChanged { task: task.id.clone(), stale: true }),
            task => task.map(|task| Event::TaskDropped { task: task.id.clone(), gone: true }),
        },
        GithubOutcome::Sending { task, write } => return writes::sending(batch, task, *write),
        GithubOutcome::Written { task, write, result } => {
            return writes::written(batch, task, *write, result);
        }
    };
    event.into_iter().for_each(|event| batch.in_fleet(event));
}

/// Something of muster's own depends on the task.
fn is_held(state: &State, task: &Task) -> bool {
    !task.writes.iter().all(Write::is_finished) || state.work_holds(task)
}

/// Whether a task that no search finds keeps its row.
fn stays(state: &State, task: &Task, now: Timestamp) -> bool {
    let parent = task.links.parent.as_ref().and_then(|parent| state.inbox.task(&parent.task));
    is_held(state, task)
        || parent.is_some_and(|parent| parent.watched && parent.is_open())
        || if task.is_open() {
            task.watched
        } else {
            now.since(task.state.seen.at) < CLOSED_TASK_AGE_MAX
        }
}

fn read(batch: &mut Batch, report: &TaskReport, backlog: bool, watch: bool) {
    let id = &report.id;
    let tasks = &batch.state().inbox.tasks;
    let is_it =
        |task: &&Arc<Task>| task.identity.node == report.identity.node && task.id.host == id.host;
    let known = tasks.get(id).filter(is_it).or_else(|| tasks.values().find(is_it));
    let found = match known.map(|task| task.id.clone()) {
        Some(task) if task == *id => None,
        Some(task) => {
            batch.in_fleet(Event::TaskRenamed { task, to: id.clone() });
            None
        }
        None if tasks.len() >= TASKS_MAX && !watch => return,
        None => {
            batch.in_fleet(Event::TaskFound {
                task: id.clone(),
                identity: report.identity.clone(),
                title: report.title.clone(),
                state: report.state,
                updated_at: report.updated_at,
                backlog,
            });
            Some(batch.state().seq)
        }
    };
    let Ok(task) = find(batch, id) else { return };
    let since = batch.state().inbox.hosts.get(&id.host).map_or(batch.now(), |host| host.since);
    let is_old = |post: &Post| {
        (backlog && found.is_some()) || post.written_at().plus(CLOCK_SKEW_MAX) < since
    };
    let mut news = differences(&task, report);
    news.extend(post_differences(&task, &report.posts, is_old));
    // Last, so that whoever acts on a closing sees the rest as it was then.
    if differs(Some(&task.state), &report.state) {
        news.push(Event::TaskStateChanged { task: id.clone(), state: report.state });
    }
    news.extend(task.stale.then(|| Event::TaskStaleChanged { task: id.clone(), stale: false }));
    if watch && !task.watched {
        news.push(Event::TaskWatched { task: id.clone(), watched: true });
    }
    for event in news {
        let cause: Option<Seq> = found.or_else(|| writes::cause_of(&task, &event));
        batch.because_of(cause).in_fleet(event);
    }
}

/// What a script made up is news even when GitHub says the same, since it is then a real fact.
fn differs<T: PartialEq>(known: Option<&Known<T>>, now: &T) -> bool {
    known.is_none_or(|known| known.seen.injected || known.value != *now)
}

fn differences(known: &Task, report: &TaskReport) -> Vec<Event> {
    let task = || known.id.clone();
    let mut news = Vec::new();
    // An empty title is one that `log forget` erased.
    if known.title != report.title && !known.title.is_empty() {
        news.push(Event::TaskRetitled { task: task(), title: report.title.clone() });
    }
    for old in known.labels.iter().filter(|old| report.labels.iter().all(|it| it.name != old.name))
    {
        let label = old.name.clone();
        news.push(Event::TaskLabelChanged { task: task(), label, added: false, added_by: None });
    }
    for new in &report.labels {
        if !known.labels.iter().any(|old| old.name == new.name && !old.seen.injected) {
            let (label, added_by) = (new.name.clone(), new.added_by.clone());
            news.push(Event::TaskLabelChanged { task: task(), label, added: true, added_by });
        }
    }
    if differs(Some(&known.assignees), &report.assignees) {
        news.push(Event::TaskAssigneesChanged {
            task: task(),
            assignees: report.assignees.clone(),
        });
    }
    if differs(Some(&known.links), &report.links) {
        news.push(Event::TaskLinksChanged { task: task(), links: report.links.clone() });
    }
    let Some(PullReport { branches, checks, mergeability, review }) = report.pull.clone() else {
        return news;
    };
    if differs(known.branches.as_ref(), &branches) {
        news.push(Event::TaskBranchesChanged { task: task(), branches });
    }
    if differs(known.checks.as_ref(), &checks) {
        news.push(Event::TaskChecksChanged { task: task(), checks });
    }
    if let Some(mergeability) = mergeability.filter(|it| differs(known.mergeability.as_ref(), it)) {
        news.push(Event::TaskMergeabilityChanged { task: task(), mergeability });
    }
    if differs(known.review.as_ref(), &review) {
        news.push(Event::TaskReviewChanged { task: task(), review });
    }
    news
}

fn post_differences(known: &Task, posts: &[Post], is_old: impl Fn(&Post) -> bool) -> Vec<Event> {
    let task = || known.id.clone();
    let gone = known.posts.iter().filter(|old| posts.iter().all(|post| post.node != old.node));
    let mut news: Vec<_> =
        gone.map(|old| Event::TaskPostRemoved { task: task(), post: old.node.clone() }).collect();
    for post in posts {
        let old = known.post(&post.node);
        let is_same_text = old.is_some_and(|old| old.edited_at == post.edited_at);
        let mut post = post.clone();
        // Text that `log forget` erased stays out of the log until someone edits it.
        if is_same_text && old.is_some_and(|old| old.text.is_empty() && !old.seen.injected) {
            post.text = Default::default();
        }
        if differs(old, &post) {
            let was_old = is_same_text && old.is_some_and(|old| old.seen.backlog);
            news.push(Event::TaskPosted { task: task(), backlog: was_old || is_old(&post), post });
        }
    }
    news
}
