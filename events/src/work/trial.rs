//! What the policies would have done over real records, had they all been on.
//!
//! The same rules decide as in earnest. Only the switches and the attempts are imagined.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::policies::Case;
use super::{Automation, FixAttempt, Policy, Switch, TaskWork, Verdict};
use crate::limits::TRIAL_STEPS_MAX;
use crate::{Record, Seq, State, TaskId, Timestamp, apply};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trial {
    /// How many records were gone through.
    pub records: u64,
    /// Oldest first.
    pub steps: Vec<TrialStep>,
    /// Later steps that are not listed.
    pub omitted: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TrialStep {
    pub at: Timestamp,
    /// The record that it would have followed from.
    pub seq: Seq,
    pub task: TaskId,
    pub policy: Policy,
    /// The pull request's commit then.
    pub head: String,
    /// Why it would not have acted. Absent if it would.
    pub held: Option<String>,
}

pub struct Trier {
    state: State,
    settings: Automation,
    /// By the task's node, which outlasts a change of name.
    imagined: BTreeMap<String, Imagined>,
    /// The tasks to look at again, and when.
    pending: BTreeMap<TaskId, Timestamp>,
    trial: Trial,
}

#[derive(Default)]
struct Imagined {
    fixes: Vec<FixAttempt>,
    is_merged: bool,
    /// The commit and reason of each policy's last hold, which is not listed twice.
    holds: BTreeMap<Policy, (String, String)>,
}

impl Trier {
    /// Begins at `state`, with the budget and labels of `settings`.
    pub fn new(state: State, start: Timestamp, settings: &Automation) -> Self {
        let settings = Automation { auto_fix: Some(true), ..settings.clone() };
        let pending = state.inbox.tasks.keys().map(|id| (id.clone(), start)).collect();
        Self { state, settings, imagined: BTreeMap::new(), pending, trial: Trial::default() }
    }

    pub fn take(&mut self, record: &Record) {
        // The records of one look at GitHub share a time, and are judged together.
        self.look_before(record.at);
        apply(&mut self.state, record);
        self.trial.records += 1;
        if let Some(task) = record.event.task() {
            self.pending.insert(task.clone(), record.at);
        } else if let crate::Event::GithubReached { .. } = record.event {
            self.pending.extend(self.state.inbox.tasks.keys().map(|id| (id.clone(), record.at)));
        }
    }

    pub fn finish(mut self, now: Timestamp) -> Trial {
        self.look_before(Timestamp(now.max(self.state.at).0.saturating_add(1)));
        self.trial
    }

    fn look_before(&mut self, time: Timestamp) {
        while let Some((id, at)) =
            self.pending.iter().filter(|(_, at)| **at < time).min_by_key(|(_, at)| **at)
        {
            let (id, at) = (id.clone(), *at);
            self.pending.remove(&id);
            Policy::ALL.into_iter().for_each(|policy| self.look(&id, policy, at));
        }
    }

    fn look(&mut self, id: &TaskId, policy: Policy, now: Timestamp) {
        let Some(task) = self.state.inbox.tasks.get(id) else { return };
        let imagined = self.imagined.entry(task.identity.node.clone()).or_default();
        let mut work =
            TaskWork { fixes: imagined.fixes.clone(), merge_record: 0, ..task.work.clone() };
        if work.policies.merge_on_green == Switch::Default {
            work.policies.merge_on_green = Switch::On;
        }
        // What a policy really asked for in this same moment must not hide that it was due.
        let task = &crate::task::Task { writes: Vec::new(), ..crate::task::Task::clone(task) };
        let case = Case { state: &self.state, settings: &self.settings, task, work: &work, now };
        let head = task.head().unwrap_or_default().to_owned();
        let (seq, held) = match case.verdict(policy) {
            _ if imagined.is_merged => return,
            Verdict::Off(_) | Verdict::Idle(_) => return,
            Verdict::Held(reason, until) => {
                if let Some(until) = until {
                    let at = self.pending.entry(id.clone()).or_insert(until);
                    *at = until.min(*at);
                }
                let hold = (head.clone(), reason.clone());
                let was_tried = work.fixes.iter().any(|it| it.policy == policy && it.head == head);
                if was_tried || imagined.holds.insert(policy, hold.clone()) == Some(hold) {
                    return;
                }
                (self.state.seq, Some(reason))
            }
            Verdict::Due(cause) => {
                imagined.is_merged = policy == Policy::MergeOnGreen;
                imagined.fixes.push(FixAttempt { policy, head: head.clone(), at: now });
                (cause, None)
            }
        };
        match self.trial.steps.len() < TRIAL_STEPS_MAX {
            true => self.trial.steps.push(TrialStep {
                at: now,
                seq,
                task: id.clone(),
                policy,
                head,
                held,
            }),
            false => self.trial.omitted += 1,
        }
    }
}
