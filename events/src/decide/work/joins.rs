//! Rules for when an issue and the pull request that closes it are one row.

use super::super::{Batch, tasks};
use crate::task::{Task, TaskState};
use crate::work::stranger_of;
use crate::{Event, Problem, State, TaskId};

pub fn follow(batch: &mut Batch) {
    let state = batch.state();
    let issues = state.inbox.tasks.values().filter(|task| !task.is_pull());
    let pulls: Vec<_> =
        state.inbox.tasks.values().filter(|it| !it.links.closes.is_empty()).collect();
    let changes = issues.filter_map(|issue| {
        let pull = issue.work.joined_to.as_ref().map(|id| state.inbox.task(id));
        if pull.flatten().is_some_and(|pull| closes(state, pull, issue)) {
            return None;
        }
        let task = issue.id.clone();
        match pulls.iter().find(|pull| closes(state, pull, issue) && is_welcome(state, pull, issue))
        {
            Some(pull) => Some((
                pull.links.seen.record,
                Event::TaskJoined { task, pull_request: pull.id.clone() },
            )),
            None => pull.map(|_| (state.seq, Event::TaskParted { task })),
        }
    });
    for (cause, event) in changes.collect::<Vec<_>>() {
        batch.because_of(Some(cause)).in_fleet(event);
    }
}

/// For a pull request that does not join by itself.
pub fn join(batch: &mut Batch, id: &TaskId) -> Result<(), Problem> {
    let (named, state) = (tasks::find(batch, id)?, batch.state());
    let pair = |other| if named.is_pull() { (&named, other) } else { (other, &named) };
    let pairs =
        state.inbox.tasks.values().map(pair).filter(|(pull, issue)| closes(state, pull, issue));
    let pairs: Vec<_> = pairs.map(|(pull, issue)| (pull.id.clone(), issue.clone())).collect();
    match pairs.len() {
        0 => Err(Problem::new(format!("Nothing in the inbox closes {id}, or is closed by it"))
            .hint("A pull request's description must say so, as in \"Closes #12\".")),
        2.. if !named.is_pull() => Err(Problem::new(format!("Several pull requests close {id}"))
            .hint(format!("Name one of them instead, such as {}.", pairs[0].0))),
        _ => {
            for (pull, issue) in pairs {
                if issue.work.joined_to.as_ref() != Some(&pull) {
                    batch
                        .in_fleet(Event::TaskJoined { task: issue.id.clone(), pull_request: pull });
                }
            }
            Ok(())
        }
    }
}

/// An issue that is reopened after the merge is work of its own again.
fn closes(state: &State, pull: &Task, issue: &Task) -> bool {
    let is_reopened = issue.is_open() && issue.state.seen.record > pull.state.seen.record;
    let is_named = |id: &TaskId| state.inbox.task(id).is_some_and(|it| it.id == issue.id);
    (pull.is_open() || (*pull.state == TaskState::Merged && !is_reopened))
        && pull
            .links
            .closes
            .iter()
            .any(|link| link.task.number == issue.id.number && is_named(&link.task))
}

/// Anyone can write "Closes #12", and must not take over the user's row or workspace by it.
fn is_welcome(state: &State, pull: &Task, issue: &Task) -> bool {
    let workspaces = state.workspaces_of(&issue.id);
    state.inbox.is_yours(pull)
        || (stranger_of(state, pull).is_none() && workspaces.iter().all(|it| pull.is_from(it)))
}
