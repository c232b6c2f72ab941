//! Auto-fix and merge on green: whether each is on for a pull request, and what it would do now.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Automation, TaskWork, stranger_of};
use crate::limits::{EARLIER_CHECKS_WAIT, PREVIEW_CHARS_MAX};
use crate::task::{CheckState, PullReport, Task, Write};
use crate::{Seq, State, TaskId, Timestamp, age, one_line};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum Policy {
    FixConflicts,
    FixCi,
    MergeOnGreen,
}

impl Policy {
    pub const ALL: [Self; 3] = [Self::FixConflicts, Self::FixCi, Self::MergeOnGreen];

    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, strum::IntoStaticStr,
)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Switch {
    /// As the config says.
    #[default]
    Default,
    On,
    Off,
}

impl Switch {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Policies {
    pub fix_conflicts: Switch,
    pub fix_ci: Switch,
    pub merge_on_green: Switch,
}

impl Policies {
    pub fn of(mut self, policy: Policy) -> Switch {
        *self.of_mut(policy)
    }

    pub(super) fn of_mut(&mut self, policy: Policy) -> &mut Switch {
        match policy {
            Policy::FixConflicts => &mut self.fix_conflicts,
            Policy::FixCi => &mut self.fix_ci,
            Policy::MergeOnGreen => &mut self.merge_on_green,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FixAttempt {
    pub policy: Policy,
    /// The commit that had the trouble.
    pub head: String,
    pub at: Timestamp,
}

/// How one policy stands for one task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PolicyStanding {
    pub task: TaskId,
    pub policy: Policy,
    /// What was chosen for this task.
    pub switch: Switch,
    /// The effect of that, the config and the labels.
    pub on: bool,
    /// Why it is off, or what it waits for.
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Off(&'static str),
    /// It has nothing to act on.
    Idle(&'static str),
    /// It would act, but for this. Some holds end by themselves.
    Held(String, Option<Timestamp>),
    /// With the record that made it so.
    Due(Seq),
}

/// A policy with what it goes by, which a trial makes up.
#[derive(Clone, Copy)]
pub(super) struct Case<'a> {
    pub state: &'a State,
    pub settings: &'a Automation,
    pub task: &'a Task,
    pub work: &'a TaskWork,
    pub now: Timestamp,
}

pub fn verdict(state: &State, task: &Task, policy: Policy, now: Timestamp) -> Verdict {
    Case { state, settings: &state.settings.automation, task, work: &task.work, now }
        .verdict(policy)
}

pub fn merges_due(state: &State, now: Timestamp) -> impl Iterator<Item = &TaskId> {
    let is_due = move |task: &Task| {
        matches!(verdict(state, task, Policy::MergeOnGreen, now), Verdict::Due(_))
    };
    state.inbox.tasks.values().filter(move |task| is_due(task)).map(|task| &task.id)
}

/// For one task, or else for each of the user's open pull requests and each task with a choice.
pub fn standings(state: &State, only: Option<&TaskId>, now: Timestamp) -> Vec<PolicyStanding> {
    let only = only.map(|id| state.lead(id).map(|task| &task.id));
    let is_shown = |task: &Task| match only {
        Some(only) => only == Some(&task.id),
        None => {
            let is_yours = task.is_pull() && state.inbox.is_yours(task);
            task.is_open()
                && task.work.joined_to.is_none()
                && (is_yours || task.work.policies != Policies::default())
        }
    };
    let standing = |task: &Task, policy| {
        let (on, reason) = match verdict(state, task, policy, now) {
            Verdict::Off(reason) => (false, reason.to_owned()),
            Verdict::Idle(reason) => (true, reason.to_owned()),
            Verdict::Held(reason, None) => (true, reason),
            Verdict::Held(reason, Some(until)) => {
                (true, format!("{reason}; {} to go", age(until.since(now))))
            }
            Verdict::Due(_) => (true, "it acts as soon as an agent is free".to_owned()),
        };
        PolicyStanding {
            task: task.id.clone(),
            policy,
            switch: task.work.policies.of(policy),
            on,
            reason,
        }
    };
    let shown = state.inbox.tasks.values().filter(|task| is_shown(task));
    shown.flat_map(|task| Policy::ALL.map(|policy| standing(task, policy))).collect()
}

impl Case<'_> {
    pub fn verdict(&self, policy: Policy) -> Verdict {
        let Self { state, task, .. } = *self;
        if let Some(reason) = self.why_off(policy) {
            return Verdict::Off(reason);
        }
        let verdict = match policy {
            _ if !task.is_open() => return Verdict::Idle("it is no longer open"),
            _ if !task.is_pull() => return Verdict::Idle("it waits for a pull request"),
            _ if !state.inbox.is_yours(task) => {
                return Verdict::Off("it is not your pull request");
            }
            Policy::MergeOnGreen => self.merge(),
            Policy::FixCi => {
                match task.current_checks().filter(|it| it.state() == Some(CheckState::Failing)) {
                    Some(checks) => self.fix(policy, checks.seen.record),
                    None => Verdict::Idle("no check is failing"),
                }
            }
            Policy::FixConflicts => match task.current_mergeability().filter(|it| it.conflict) {
                Some(mergeability) => self.fix(policy, mergeability.seen.record),
                None => Verdict::Idle("there is no conflict"),
            },
        };
        match (verdict, stranger_of(state, task)) {
            (Verdict::Due(_), Some(reason)) => Verdict::Held(reason, None),
            (Verdict::Due(_), _) if state.inbox.is_stale(task) => held("its row is stale"),
            (verdict, _) => verdict,
        }
    }

    fn why_off(&self, policy: Policy) -> Option<&'static str> {
        let opts_out =
            || self.settings.opt_out_labels.iter().any(|label| self.task.has_label(label));
        Some(match (self.work.policies.of(policy), policy, self.settings.auto_fix) {
            (Switch::Off, ..) => "it is turned off here",
            (Switch::On, Policy::MergeOnGreen, _) | (Switch::On, _, None | Some(true)) => {
                return None;
            }
            (_, Policy::MergeOnGreen, _) | (_, _, None) => "it has not been turned on",
            (_, _, Some(false)) => "auto_fix.enabled is false",
            _ if opts_out() => "a label opts out",
            _ => return None,
        })
    }

    /// One commit gets one attempt, so a check that is run again and again nudges once.
    fn fix(&self, policy: Policy, cause: Seq) -> Verdict {
        let attempts: Vec<_> = self.work.fixes.iter().filter(|it| it.policy == policy).collect();
        if attempts.iter().any(|attempt| Some(attempt.head.as_str()) == self.task.head()) {
            return held("this commit has had its attempt");
        }
        let Automation { fix_max_attempts, fix_window_seconds, fix_cooldown_seconds, .. } =
            *self.settings;
        let Some(back) = usize::try_from(fix_max_attempts).unwrap_or(usize::MAX).checked_sub(1)
        else {
            return held("auto_fix.max_attempts is 0");
        };
        let end = |back, secs| {
            let attempt = attempts.iter().nth_back(back)?;
            Some(attempt.at.plus(Duration::from_secs(secs))).filter(|end| *end > self.now)
        };
        match (end(back, fix_window_seconds), end(0, fix_cooldown_seconds)) {
            (Some(end), _) => {
                Verdict::Held(format!("its {fix_max_attempts} attempts are spent"), Some(end))
            }
            (_, Some(end)) => {
                Verdict::Held("the last attempt was too recent".to_owned(), Some(end))
            }
            _ => Verdict::Due(cause),
        }
    }

    fn merge(&self) -> Verdict {
        let Self { task, work, .. } = *self;
        let (Some(branches), Some(checks), Some(review)) =
            (&task.branches, &task.checks, &task.review)
        else {
            return Verdict::Idle("no check has reported");
        };
        let mergeability = task.current_mergeability();
        let report = PullReport {
            branches: branches.value.clone(),
            checks: checks.value.clone(),
            mergeability: mergeability.map(|it| it.value.clone()),
            review: review.value.clone(),
        };
        if let Some(reason) = report.objection() {
            let is_green = task.ci() == Some(CheckState::Passing);
            return if is_green { held(reason) } else { Verdict::Idle(reason) };
        }
        let facts = [branches.seen, checks.seen, review.seen]
            .into_iter()
            .chain(mergeability.map(|it| it.seen));
        let latest = facts.map(|seen| seen.record).fold(work.policies_record, Seq::max);
        let patience = branches.seen.at.plus(EARLIER_CHECKS_WAIT);
        let is_absent = |name: &&String| checks.checks.iter().all(|check| check.name != **name);
        match work.earlier_checks.iter().find(is_absent).filter(|_| self.now < patience) {
            _ if task.has_injected_fact() => held("a script made up one of its facts"),
            Some(name) => {
                let name = one_line(name, PREVIEW_CHARS_MAX);
                Verdict::Held(
                    format!("the check {name} has yet to report on this commit"),
                    Some(patience),
                )
            }
            _ if !task.writes.iter().all(Write::is_finished) => {
                Verdict::Idle("a write is on its way")
            }
            _ if latest < work.merge_record => {
                Verdict::Idle("it has tried, and nothing has changed since")
            }
            _ => Verdict::Due(latest),
        }
    }
}

fn held(reason: &str) -> Verdict {
    Verdict::Held(reason.to_owned(), None)
}
