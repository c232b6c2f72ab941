//! The unattended work that waits for an agent. It is derived from State, so a crash loses none.

use super::{Policy, Trigger, Verdict, verdict};
use crate::task::Task;
use crate::{Seq, Session, State, TaskId, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Due {
    pub task: TaskId,
    pub trigger: Trigger,
}

/// Fewer agents are busy than `agent.max_concurrent` allows.
fn has_room(state: &State) -> bool {
    let busy = state.sessions.values().filter(|session| is_busy(session)).count();
    (busy as u64) < state.settings.automation.max_concurrent
}

/// What has waited longest, if it can start now.
pub fn next_due(state: &State, now: Timestamp) -> Option<Due> {
    let due = state.inbox.tasks.values().flat_map(|task| {
        let mentions = task.work.mentions.iter().map(|it| Trigger::Mention(it.post.clone()));
        // A rebase changes what CI runs on, so a conflict goes first.
        let mut fixes = [Policy::FixConflicts, Policy::FixCi].into_iter().map(Trigger::Policy);
        let with_cause =
            move |trigger| Some((cause_if_due(state, task, &trigger, now)?, task, trigger));
        mentions.filter_map(with_cause).chain(fixes.find_map(with_cause))
    });
    let (_, task, trigger) = due.min_by_key(|(cause, ..)| *cause)?;
    Some(Due { task: task.id.clone(), trigger })
}

/// The record from which this work follows, unless it must wait or is not wanted.
pub fn cause_if_due(state: &State, task: &Task, trigger: &Trigger, now: Timestamp) -> Option<Seq> {
    let cause = match trigger {
        Trigger::Mention(post) => task.work.mentions.iter().find(|it| it.post == *post)?.record,
        Trigger::Policy(policy) => {
            let Verdict::Due(cause) = verdict(state, task, *policy, now) else { return None };
            // A busy agent may be mending it already, and a person has put the other kind away.
            let workspaces = state.workspaces_of(&task.id);
            let is_taken = workspaces.first().is_some_and(|it| !it.state.is_open())
                || state.agents_in(&workspaces).into_iter().any(is_busy);
            (!is_taken).then_some(cause)?
        }
    };
    has_room(state).then_some(cause)
}

/// When a hold on one of these policies next ends by itself.
pub fn next_deadline(state: &State, policies: &[Policy], now: Timestamp) -> Option<Timestamp> {
    let ends = state.inbox.tasks.values().flat_map(|task| {
        policies.iter().filter_map(|policy| match verdict(state, task, *policy, now) {
            Verdict::Held(_, until) => until,
            _ => None,
        })
    });
    ends.min()
}

fn is_busy(session: &Session) -> bool {
    let has_work = !session.is_at_rest() || !session.queue.is_empty();
    session.program.agent().is_some() && !session.state().has_ended() && has_work
}
