//! An epic in words, the same in every frontend.

use std::fmt::Display;

use super::{Epic, EpicIssue, IssueStatus};
use crate::limits::PREVIEW_CHARS_MAX;
use crate::{SessionView, TaskId, View, one_line};

impl Epic {
    /// `1 of 5 done, 2 ready, 2 blocked`.
    pub fn summary(&self) -> String {
        use IssueStatus::{Blocked, Claimed, InReview, Parent, Ready, Unknown};
        let work = || self.issues.iter().map(|issue| issue.status).filter(|it| *it != Parent);
        let done = work().filter(|status| status.is_over()).count();
        let mut parts = vec![format!("{done} of {} done", work().count())];
        for status in [Claimed, InReview, Ready, Blocked, Unknown] {
            let count = work().filter(|it| *it == status).count();
            parts.extend((count > 0).then(|| format!("{count} {}", status.name())));
        }
        parts.extend((!self.cycles.is_empty()).then(|| "a cycle".to_owned()));
        parts.extend(self.stale.then(|| "stale".to_owned()));
        parts.join(", ")
    }

    pub fn cycles_told(&self) -> impl Iterator<Item = String> {
        let told = |cycle: &Vec<TaskId>| joined(cycle.iter().chain(cycle.first()), " waits for ");
        self.cycles.iter().map(told)
    }

    pub fn issue(&self, id: &TaskId) -> Option<&EpicIssue> {
        self.issues.iter().find(|issue| issue.task == *id)
    }

    /// The lines of the tree that lead to each issue, in their order.
    pub fn branches(&self) -> Vec<String> {
        // From the last up, it is known at each depth whether more follows.
        let mut goes_on: Vec<bool> = Vec::new();
        let branches = self.issues.iter().rev().map(|issue| {
            goes_on.resize(issue.depth + 1, false);
            let own =
                if std::mem::replace(&mut goes_on[issue.depth], true) { "├ " } else { "└ " };
            let above = goes_on[..issue.depth].iter().map(|it| if *it { "│ " } else { "  " });
            above.chain([own]).collect()
        });
        let mut branches: Vec<_> = branches.collect();
        branches.reverse();
        branches
    }
}

impl EpicIssue {
    /// Who is on it, and what it waits for or holds up.
    pub fn remark(&self, view: &View) -> String {
        let agents = self.claimed_by.iter().filter_map(|id| view.sessions.get(id));
        let mut parts: Vec<_> = agents.map(SessionView::described).collect();
        parts.extend(self.blocker.as_ref().map(|it| one_line(&it.to_string(), PREVIEW_CHARS_MAX)));
        for (words, tasks) in [("waits for", &self.blocked_by), ("pull request", &self.pulls)] {
            parts.extend((!tasks.is_empty()).then(|| format!("{words} {}", joined(tasks, ", "))));
        }
        match self.status {
            IssueStatus::Unknown => parts.push("not fetched yet".to_owned()),
            IssueStatus::Ready => {
                parts.extend(self.priority.map(str::to_owned));
                parts.extend((self.unblocks > 0).then(|| format!("unblocks {}", self.unblocks)));
            }
            _ => {}
        }
        parts.join("; ")
    }
}

fn joined(items: impl IntoIterator<Item = impl Display>, between: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(between)
}
