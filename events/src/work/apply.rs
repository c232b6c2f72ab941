//! Moves what muster remembers about tasks on by one record, before the rest of State has it.

use std::sync::Arc;

use super::{FixAttempt, PendingMention, Policy, Switch, TaskLink, Trigger};
use crate::apply::{change_workspace, keep_last};
use crate::limits::{FIXES_REMEMBERED_MAX, MENTIONS_REMEMBERED_MAX, TURNS_REMEMBERED_MAX};
use crate::task::{Task, WriteAction};
use crate::{AgentState, Event, Origin, Record, State, TaskId};

pub fn apply(state: &mut State, record: &Record) {
    match &record.event {
        Event::WorkspaceLinked { task } => {
            let Some(id) = &record.workspace else { return };
            let link = TaskLink { task: task.clone(), start: None };
            change_workspace(state, id, |workspace| workspace.link = Some(link));
        }
        Event::WorkspaceFetched { start, base } => {
            let Some(id) = &record.workspace else { return };
            change_workspace(state, id, |workspace| {
                workspace.site.base = Some(base.clone());
                workspace.link.iter_mut().for_each(|link| link.start = Some(start.clone()));
            });
        }
        Event::TaskRenamed { task, to } => rename(state, task, to),
        Event::TaskJoined { task, pull_request: pull } => join(state, task, pull, record),
        Event::TaskParted { task } => change(state, task, |task| task.work.joined_to = None),
        Event::PolicyChanged { task, policy, switch } => change(state, task, |task| {
            *task.work.policies.of_mut(*policy) = *switch;
            task.work.policies_record = record.seq;
        }),
        Event::MentionAccepted { task, post, .. } => change(state, task, |task| {
            task.work.mentions.push(PendingMention { post: post.clone(), record: record.seq });
            judge(task, post, record);
        }),
        Event::MentionIgnored { task, post, .. } => {
            change(state, task, |task| judge(task, post, record))
        }
        Event::WorkAssigned { task, trigger, unattended, .. } => {
            change(state, task, |task| {
                task.work.refusal = None;
                trigger.iter().for_each(|it| spend(task, it, record));
            });
            if let Some(session) = record.session.and_then(|id| state.sessions.get_mut(&id)) {
                Arc::make_mut(session).unattended |= unattended;
            }
        }
        Event::WorkRefused { task, trigger, problem } => change(state, task, |task| {
            task.work.refusal = Some(problem.clone());
            spend(task, trigger, record);
        }),
        Event::TaskWriteRequested { task, action: WriteAction::Merge { .. } }
            if record.origin == Origin::Policy =>
        {
            change(state, task, |task| task.work.merge_record = record.seq);
        }
        Event::TaskBranchesChanged { task, branches } => change(state, task, |task| {
            let old =
                task.current_checks().filter(|it| it.head != branches.head && !it.seen.injected);
            if let Some(old) = old.filter(|old| !old.checks.is_empty()) {
                task.work.earlier_checks = old.checks.iter().map(|it| it.name.clone()).collect();
            }
        }),
        Event::SessionStateChanged(_)
        | Event::SessionLimitHit(_)
        | Event::SessionExited { .. }
        | Event::SessionFailed { .. } => end_turn(state, record),
        // A merge that failed for want of an answer is weighed again once GitHub gives one.
        Event::TaskStaleChanged { task, stale: false } => {
            change(state, task, |task| task.work.merge_record = 0)
        }
        Event::GithubReached { host, .. } => {
            let tried = state
                .inbox
                .tasks
                .values_mut()
                .filter(|it| it.id.host == *host && it.work.merge_record > 0);
            tried.for_each(|task| Arc::make_mut(task).work.merge_record = 0);
        }
        Event::LogImported {} | Event::LogRecovered { .. } => stand_down(state, record),
        _ => {}
    }
}

fn change(state: &mut State, id: &TaskId, change: impl FnOnce(&mut Task)) {
    state.inbox.tasks.get_mut(id).map(Arc::make_mut).map(change);
}

fn rename(state: &mut State, old: &TaskId, new: &TaskId) {
    for workspace in state.workspaces.values_mut().filter(|it| it.task() == Some(old)) {
        Arc::make_mut(workspace).link.iter_mut().for_each(|link| link.task = new.clone());
    }
    for task in state.inbox.tasks.values_mut().filter(|it| it.work.joined_to.as_ref() == Some(old))
    {
        Arc::make_mut(task).work.joined_to = Some(new.clone());
    }
}

/// The issue's choices carry over wherever the pull request has none.
fn join(state: &mut State, issue: &TaskId, pull: &TaskId, record: &Record) {
    let Some(mut chosen) = state.inbox.tasks.get(issue).map(|it| it.work.policies) else { return };
    change(state, issue, |issue| issue.work.joined_to = Some(pull.clone()));
    change(state, pull, |pull| {
        for policy in Policy::ALL {
            let (own, carried) = (pull.work.policies.of_mut(policy), *chosen.of_mut(policy));
            if *own == Switch::Default && carried != Switch::Default {
                (*own, pull.work.policies_record) = (carried, record.seq);
            }
        }
    });
}

/// A post that is gone cannot call again, so it is the first to be forgotten.
fn judge(task: &mut Task, post: &str, record: &Record) {
    let (posts, work) = (&task.posts, &mut task.work);
    if work.judged.len() >= MENTIONS_REMEMBERED_MAX {
        work.judged.retain(|node| posts.iter().any(|post| post.node == *node));
    }
    work.judged.push(post.to_owned());
    work.judged_at = record.at;
}

/// A refusal spends a trigger too, or it would be tried without end.
fn spend(task: &mut Task, trigger: &Trigger, record: &Record) {
    match trigger {
        Trigger::Mention(post) => task.work.mentions.retain(|mention| mention.post != *post),
        Trigger::Policy(policy) => {
            let head = task.head().unwrap_or_default().to_owned();
            task.work.fixes.push(FixAttempt { policy: *policy, head, at: record.at });
            keep_last(&mut task.work.fixes, FIXES_REMEMBERED_MAX);
        }
    }
}

fn end_turn(state: &mut State, record: &Record) {
    let session = record.session.and_then(|id| state.sessions.get(&id));
    let Some(session) =
        session.filter(|it| it.state() == AgentState::Working && it.program.agent().is_some())
    else {
        return;
    };
    let Some(id) = state.workspaces.get(&session.workspace).and_then(|it| it.task().cloned())
    else {
        return;
    };
    let turn = (session.since, record.at);
    change(state, &id, |task| {
        task.work.turns.retain(|(from, _)| *from != turn.0);
        task.work.turns.push(turn);
        keep_last(&mut task.work.turns, TURNS_REMEMBERED_MAX);
    });
}

/// Another home, or records that are lost, may have acted on all this already.
fn stand_down(state: &mut State, record: &Record) {
    state.inbox.hosts.values_mut().for_each(|host| host.since = record.at);
    for task in state.inbox.tasks.values_mut().map(Arc::make_mut) {
        task.work.mentions.clear();
        for policy in Policy::ALL {
            let switch = task.work.policies.of_mut(policy);
            if *switch == Switch::On {
                *switch = Switch::Default;
            }
        }
    }
}
