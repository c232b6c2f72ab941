//! Redacts what muster did about tasks. Briefs' kinds, tiers and choices of policy stay.

use muster_events::Event;
use muster_events::work::{
    Automation, FixAttempt, PendingMention, Routing, TaskLink, TaskWork, Trigger,
};

use super::{Redactor, problem, words};

impl Redactor {
    pub(super) fn work_event(&mut self, event: &mut Event) {
        let task = match event {
            Event::WorkspaceFetched { start, base } => return self.names("commit", [start, base]),
            Event::WorkRouted(Routing { reason, warnings, agent: _, tier: _ }) => {
                return warnings.iter_mut().chain([reason]).for_each(words);
            }
            Event::TaskJoined { task, pull_request: pull } => {
                self.task_id(pull);
                task
            }
            Event::MentionAccepted { task, post, author } => {
                self.names("node", [post]);
                self.names("login", [author]);
                task
            }
            Event::MentionIgnored { task, post, reason } => {
                self.names("node", [post]);
                words(reason);
                task
            }
            Event::WorkAssigned { task, trigger, brief: _, unattended: _ } => {
                trigger.iter_mut().for_each(|it| self.trigger(it));
                task
            }
            Event::WorkRefused { task, trigger, problem: it } => {
                self.trigger(trigger);
                problem(it);
                task
            }
            Event::WorkspaceLinked { task }
            | Event::TaskParted { task }
            | Event::PolicyChanged { task, policy: _, switch: _ } => task,
            _ => return,
        };
        self.task_id(task);
    }

    pub(super) fn task_link(&mut self, TaskLink { task, start }: &mut TaskLink) {
        self.task_id(task);
        self.names("commit", start);
    }

    pub(super) fn task_work(&mut self, work: &mut TaskWork) {
        let TaskWork {
            joined_to,
            fixes,
            earlier_checks,
            mentions,
            judged,
            refusal,
            policies: _,
            policies_record: _,
            merge_record: _,
            judged_at: _,
            turns: _,
        } = work;
        joined_to.iter_mut().for_each(|pull| self.task_id(pull));
        self.names("commit", fixes.iter_mut().map(|FixAttempt { head, policy: _, at: _ }| head));
        self.names("check", earlier_checks);
        self.names("node", mentions.iter_mut().map(|PendingMention { post, record: _ }| post));
        self.names("node", judged);
        refusal.iter_mut().for_each(problem);
    }

    fn trigger(&mut self, trigger: &mut Trigger) {
        match trigger {
            Trigger::Mention(post) => self.names("node", [post]),
            Trigger::Policy(_) => {}
        }
    }
}

pub(super) fn automation(automation: &mut Automation) {
    let Automation {
        handle,
        allowed_logins,
        opt_out_labels,
        max_concurrent: _,
        max_epic_workers: _,
        auto_fix: _,
        fix_max_attempts: _,
        fix_window_seconds: _,
        fix_cooldown_seconds: _,
    } = automation;
    allowed_logins.iter_mut().chain(opt_out_labels).chain([handle]).for_each(words);
}
