//! Moves the inbox on by one record.

use std::sync::Arc;

use super::{Host, Inbox, Known, Label, Post, PostKind, Seen, Task, TaskId, Write, WriteStatus};
use crate::limits::RECENT_WRITES_MAX;
use crate::{Event, Origin, Record};

pub fn apply(inbox: &mut Inbox, record: &Record) {
    let seen = Seen {
        record: record.seq,
        at: record.at,
        backlog: false,
        injected: record.origin == Origin::Script,
    };
    match &record.event {
        Event::GithubReached { host, login, lists } => {
            let host = host_of(inbox, host, record);
            (host.login, host.lists) = (Some(login.clone()), lists.clone());
            (host.problem, host.paused_until) = (None, None);
        }
        Event::GithubStalled { host, problem, paused_until } => {
            let host = host_of(inbox, host, record);
            (host.problem, host.paused_until) = (Some(problem.clone()), *paused_until);
        }
        Event::TaskFound { task, identity, title, state, updated_at, backlog } => {
            let seen = Seen { backlog: *backlog, ..seen };
            let found = Task {
                id: task.clone(),
                former_ids: Vec::new(),
                identity: identity.clone(),
                found: seen,
                active_at: *updated_at,
                title: title.clone(),
                state: Known { value: *state, seen },
                labels: Vec::new(),
                assignees: Known { value: Vec::new(), seen },
                posts: Vec::new(),
                unread: Vec::new(),
                links: Known { value: Default::default(), seen },
                branches: None,
                checks: None,
                mergeability: None,
                review: None,
                watched: false,
                snoozed_until: None,
                stale: false,
                writes: Vec::new(),
                work: Default::default(),
            };
            inbox.tasks.insert(task.clone(), Arc::new(found));
        }
        Event::TaskRenamed { task, to } => {
            let Some(mut renamed) = inbox.tasks.remove(task) else { return };
            let it = Arc::make_mut(&mut renamed);
            it.former_ids.retain(|id| id != to);
            it.former_ids.push(std::mem::replace(&mut it.id, to.clone()));
            inbox.tasks.insert(to.clone(), renamed);
        }
        Event::TaskDropped { task, .. } => drop(inbox.tasks.remove(task)),
        event => {
            let Some(id) = event.task() else { return };
            let login = inbox.login(&id.host).map(str::to_owned);
            if let Some(task) = inbox.tasks.get_mut(id) {
                change(Arc::make_mut(task), record, seen, login.as_deref());
            }
        }
    }
}

fn host_of<'a>(inbox: &'a mut Inbox, name: &str, record: &Record) -> &'a mut Host {
    let new = Host { since: record.at, ..Host::default() };
    inbox.hosts.entry(name.to_owned()).or_insert(new)
}

fn change(task: &mut Task, record: &Record, seen: Seen, login: Option<&str>) {
    fn known<T: Clone>(value: &T, seen: Seen) -> Known<T> {
        Known { value: value.clone(), seen }
    }
    // Each record of the batch that found the task is caused by `task.found`.
    let is_first = record.cause == Some(task.found.record) && record.at == task.found.at;
    let seen = Seen { backlog: is_first && task.found.backlog, ..seen };
    match &record.event {
        Event::TaskRetitled { title, .. } => task.title = title.clone(),
        Event::TaskStateChanged { state, .. } => task.state = known(state, seen),
        Event::TaskLabelChanged { label, added, added_by, .. } => {
            task.labels.retain(|it| it.name != *label);
            let value = Label { name: label.clone(), added_by: added_by.clone() };
            task.labels.extend(added.then_some(Known { value, seen }));
            task.labels.sort_by(|a, b| a.name.cmp(&b.name));
        }
        Event::TaskAssigneesChanged { assignees, .. } => task.assignees = known(assignees, seen),
        Event::TaskPosted { post, backlog, .. } => {
            add_post(task, known(post, Seen { backlog: *backlog, ..seen }), login);
        }
        Event::TaskPostRemoved { post, .. } => {
            task.posts.retain(|it| it.node != *post);
            task.unread.retain(|it| it != post);
        }
        Event::TaskLinksChanged { links, .. } => task.links = known(links, seen),
        Event::TaskBranchesChanged { branches, .. } => task.branches = Some(known(branches, seen)),
        Event::TaskChecksChanged { checks, .. } => task.checks = Some(known(checks, seen)),
        Event::TaskMergeabilityChanged { mergeability, .. } => {
            task.mergeability = Some(known(mergeability, seen));
        }
        Event::TaskReviewChanged { review, .. } => task.review = Some(known(review, seen)),
        _ => return change_locally(task, record),
    }
    if !is_first {
        task.active_at = record.at;
    }
}

fn add_post(task: &mut Task, post: Known<Post>, login: Option<&str>) {
    if let Some(known) = task.posts.iter_mut().find(|it| it.node == post.node) {
        *known = post;
        return;
    }
    let is_yours = login.is_some() && post.author.as_deref() == login;
    if is_yours && post.seen.backlog {
        // Whoever answered had read what came before.
        task.unread.clear();
    } else if !is_yours && post.kind != PostKind::Body {
        task.unread.push(post.node.clone());
    }
    task.posts.push(post);
    task.posts.sort_by_key(|post| (post.kind != PostKind::Body, post.created_at));
}

/// The changes that are muster's own rather than news from GitHub.
fn change_locally(task: &mut Task, record: &Record) {
    let (id, status) = match &record.event {
        Event::TaskWriteRequested { action, .. } => {
            return task.writes.push(Write {
                id: record.seq,
                at: record.at,
                action: action.clone(),
                from_agent: record.origin == Origin::Agent,
                status: WriteStatus::Queued,
            });
        }
        Event::TaskStaleChanged { stale, .. } => return task.stale = *stale,
        Event::TaskWatched { watched, .. } => return task.watched = *watched,
        Event::TaskSnoozed { until, .. } => return task.snoozed_until = *until,
        Event::TaskRead { posts, .. } => return task.unread.retain(|it| !posts.contains(it)),
        Event::TaskWriteSent { write, .. } => (write, WriteStatus::Sent),
        Event::TaskWriteDone { write, created, .. } => {
            (write, WriteStatus::Done { created: created.clone() })
        }
        Event::TaskWriteFailed { write, problem, .. } => {
            (write, WriteStatus::Failed { problem: problem.clone() })
        }
        _ => return,
    };
    if let Some(write) = task.writes.iter_mut().find(|write| write.id == *id) {
        write.status = status;
    }
    if task.writes.iter().filter(|write| write.is_finished()).count() > RECENT_WRITES_MAX
        && let Some(oldest) = task.writes.iter().position(Write::is_finished)
    {
        task.writes.remove(oldest);
    }
}

impl Event {
    /// Nobody asked for it: it only mirrors GitHub.
    pub fn is_from_polling(&self) -> bool {
        match self {
            Self::GithubReached { .. } | Self::GithubStalled { .. } => true,
            Self::TaskWatched { .. }
            | Self::TaskRead { .. }
            | Self::TaskSnoozed { .. }
            | Self::TaskWriteRequested { .. } => false,
            other => other.task().is_some(),
        }
    }

    /// The task whose row this event changes.
    pub fn task(&self) -> Option<&TaskId> {
        match self {
            Self::TaskFound { task, .. }
            | Self::TaskRenamed { task, .. }
            | Self::TaskRetitled { task, .. }
            | Self::TaskStateChanged { task, .. }
            | Self::TaskLabelChanged { task, .. }
            | Self::TaskAssigneesChanged { task, .. }
            | Self::TaskPosted { task, .. }
            | Self::TaskPostRemoved { task, .. }
            | Self::TaskLinksChanged { task, .. }
            | Self::TaskBranchesChanged { task, .. }
            | Self::TaskChecksChanged { task, .. }
            | Self::TaskMergeabilityChanged { task, .. }
            | Self::TaskReviewChanged { task, .. }
            | Self::TaskStaleChanged { task, .. }
            | Self::TaskWatched { task, .. }
            | Self::TaskRead { task, .. }
            | Self::TaskSnoozed { task, .. }
            | Self::TaskDropped { task, .. }
            | Self::TaskWriteRequested { task, .. }
            | Self::TaskWriteSent { task, .. }
            | Self::TaskWriteDone { task, .. }
            | Self::TaskWriteFailed { task, .. } => Some(task),
            _ => None,
        }
    }
}
