//! What a digest tells of tasks: the changes that concern the user, and what muster did unasked.

use super::{CheckState, PostKind, Task, TaskId, TaskState};
use crate::work::Trigger;
use crate::{Event, HighlightKind, State};

/// The task that an event may be news of.
pub fn subject(event: &Event) -> Option<&TaskId> {
    match event {
        Event::WorkAssigned { task, .. }
        | Event::WorkRefused { task, .. }
        | Event::MentionIgnored { task, .. } => Some(task),
        other => other.task(),
    }
}

/// `state` has had the event, and `before` has not.
pub fn of(state: &State, before: &Task, event: &Event) -> Option<(HighlightKind, String)> {
    let task = state.inbox.tasks.get(&before.id)?;
    Some(match event {
        Event::WorkAssigned { brief, trigger: Some(trigger), .. } => {
            let (what, _) = brief.described();
            (HighlightKind::News, format!("was told by {} to {what}", name(trigger)))
        }
        Event::WorkRefused { trigger, problem, .. } => {
            (HighlightKind::Failed, format!("{} started nothing: {problem}", name(trigger)))
        }
        Event::TaskWriteFailed { problem, .. } => (HighlightKind::Failed, problem.to_string()),
        _ if !concerns_you(state, task) => return None,
        Event::MentionIgnored { post, reason, .. } if !task.post(post)?.seen.backlog => {
            (HighlightKind::News, format!("a mention started nothing: {reason}"))
        }
        _ => return from_github(state, before, task, event),
    })
}

fn name(trigger: &Trigger) -> &'static str {
    match trigger {
        Trigger::Mention(_) => "a mention",
        Trigger::Policy(_) => "auto-fix",
    }
}

/// A followed repository has many tasks that do not.
fn concerns_you(state: &State, task: &Task) -> bool {
    state.inbox.is_yours(task)
        || state.inbox.is_assigned_to_you(task)
        || task.awaits_your_review()
        || task.watched
        || !state.workspaces_of(&task.id).is_empty()
}

fn from_github(
    state: &State,
    before: &Task,
    task: &Task,
    event: &Event,
) -> Option<(HighlightKind, String)> {
    let became = |holds: &dyn Fn(&Task) -> bool| holds(task) && !holds(before);
    let (seen, kind, text) = match event {
        Event::TaskStateChanged { state: now, .. } => {
            let (kind, word) = match now {
                TaskState::Open => (HighlightKind::News, "reopened"),
                TaskState::Abandoned => (HighlightKind::News, now.name()),
                TaskState::Closed if task.is_pull() => (HighlightKind::News, now.name()),
                TaskState::Closed | TaskState::Merged => (HighlightKind::Finished, now.name()),
            };
            (task.state.seen, kind, format!("was {word}"))
        }
        Event::TaskChecksChanged { checks, .. }
            if became(&|it| it.ci() == Some(CheckState::Failing)) =>
        {
            let names: Vec<_> = checks.in_state(CheckState::Failing).map(|it| &*it.name).collect();
            (
                task.checks.as_ref()?.seen,
                HighlightKind::Failed,
                format!("failed {}", names.join(", ")),
            )
        }
        Event::TaskChecksChanged { .. } if became(&|it| it.ci() == Some(CheckState::Passing)) => {
            (task.checks.as_ref()?.seen, HighlightKind::Finished, "passed its checks".to_owned())
        }
        Event::TaskMergeabilityChanged { .. } if became(&Task::conflicts) => {
            let seen = task.mergeability.as_ref()?.seen;
            (seen, HighlightKind::Failed, "conflicts with its base".to_owned())
        }
        Event::TaskReviewChanged { .. } if became(&Task::awaits_your_review) => {
            (task.review.as_ref()?.seen, HighlightKind::NeedsYou, "asks for your review".to_owned())
        }
        Event::TaskAssigneesChanged { .. } if became(&|it| state.inbox.is_assigned_to_you(it)) => {
            (task.assignees.seen, HighlightKind::News, "was assigned to you".to_owned())
        }
        Event::TaskPosted { post, .. } if became(&|it| it.unread.contains(&post.node)) => {
            let kind = match post.kind {
                PostKind::ChangeRequest => HighlightKind::NeedsYou,
                _ => HighlightKind::News,
            };
            (task.post(&post.node)?.seen, kind, post.heading())
        }
        _ => return None,
    };
    (!seen.backlog).then_some((kind, text))
}
