//! Tasks as people read them, the same in every frontend.

use super::{Link, Post, PostKind, ReviewDecision, Task, TaskState, TaskView, Thread, WriteAction};
use crate::{Timestamp, one_line};

impl TaskView {
    pub fn is_open(&self) -> bool {
        self.state == TaskState::Open
    }

    /// It is shown without being asked for.
    pub fn is_due(&self, now: Timestamp) -> bool {
        !self.is_snoozed(now) && (self.is_open() || self.unread > 0)
    }

    pub fn review_word(&self) -> Option<&'static str> {
        Some(match self.review {
            _ if !self.is_open() => return None,
            _ if self.review_requested => "your review",
            Some(ReviewDecision::Approved) => "approved",
            Some(ReviewDecision::ChangesRequested) => "changes requested",
            Some(ReviewDecision::Required) => "review required",
            None => return None,
        })
    }

    /// What is worth saying beside its checks and its review.
    pub fn remarks(&self, now: Timestamp) -> Vec<&'static str> {
        let (open, conflict) = (self.is_open(), self.conflict == Some(true));
        let remarks = [
            (!open, self.state.name()),
            (open && conflict, "conflict"),
            (open && self.behind && !conflict, "behind"),
            (open && self.draft, "draft"),
            (open && self.auto_merge, "auto-merge"),
            (self.is_snoozed(now), "snoozed"),
            (self.writes.iter().any(|write| !write.is_finished()), "sending"),
            (self.injected, "injected"),
            (self.stale, "stale"),
        ];
        let remarks = remarks.into_iter().filter_map(|(holds, word)| holds.then_some(word));
        remarks.chain(self.work.remarks().filter(|_| open)).collect()
    }

    /// The write that brings its branch up to date, or why there is none.
    pub fn branch_update(&self) -> Result<WriteAction, &'static str> {
        match &self.head {
            None => Err("not a pull request"),
            Some(_) if !self.is_open() => Err(self.state.name()),
            Some(_) if self.conflict == Some(true) => Err("conflicts with its base"),
            Some(head) if self.behind => Ok(WriteAction::UpdateBranch { head: head.clone() }),
            Some(_) if self.conflict.is_none() => Err("GitHub is still comparing it with its base"),
            Some(_) => Err("up to date"),
        }
    }

    pub fn merge_question(&self) -> String {
        let head: String = self.head.iter().flat_map(|head| head.chars()).take(7).collect();
        let ci = self.ci.map_or("no checks".to_owned(), |ci| format!("checks {}", ci.name()));
        let review = self.review_word().map(|word| format!(", {word}")).unwrap_or_default();
        format!("Merge {} at {head} ({ci}{review})?", self.task)
    }
}

impl Task {
    /// Names and printable values of what it has beside its row, its checks and its posts.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let linked = |links: &[Link]| {
            let each = links.iter().map(|link| match link.state {
                TaskState::Open => link.task.to_string(),
                state => format!("{} ({})", link.task, state.name()),
            });
            each.collect::<Vec<_>>().join(", ")
        };
        let branch = self.branches.as_ref().map(|it| {
            let fork = it.head_repository.as_deref().unwrap_or("a deleted fork");
            let fork = if it.fork { format!(" of {fork}") } else { String::new() };
            format!("{}{fork} into {}", it.head_branch, it.base_branch)
        });
        let labels: Vec<_> = self.labels.iter().map(|label| label.name.as_str()).collect();
        let facts = [
            ("Branch", branch.unwrap_or_default()),
            ("Labels", labels.join(", ")),
            ("Assignees", self.assignees.join(", ")),
            (
                "Reviewers",
                self.review.as_ref().map(|it| it.requested.join(", ")).unwrap_or_default(),
            ),
            ("Closes", linked(&self.links.closes)),
            ("Part of", linked(self.links.parent.as_slice())),
            ("Sub-issues", linked(&self.links.sub_issues)),
            ("Blocked by", linked(&self.links.blocked_by)),
        ];
        let said = facts.into_iter().filter(|(_, value)| !value.is_empty());
        said.map(|(name, value)| (name, one_line(&value, usize::MAX))).collect()
    }
}

impl Thread {
    /// `path:line`, or the path alone.
    pub(crate) fn place(&self) -> String {
        self.line.map_or_else(|| self.path.clone(), |line| format!("{}:{line}", self.path))
    }
}

impl Post {
    pub(crate) fn author_name(&self) -> &str {
        self.author.as_deref().unwrap_or("a deleted account")
    }

    /// Who did what, on one printable line.
    pub fn heading(&self) -> String {
        let author = self.author_name();
        let deed = match (self.kind, &self.thread) {
            (_, Some(thread)) => {
                let resolved = if thread.resolved { ", resolved" } else { "" };
                format!("on {}{resolved}", thread.place())
            }
            (PostKind::Body, _) => "opened it".to_owned(),
            (PostKind::Approval, _) => "approved".to_owned(),
            (PostKind::ChangeRequest, _) => "requested changes".to_owned(),
            (PostKind::Review, _) => "reviewed".to_owned(),
            (PostKind::Comment | PostKind::ReviewComment, _) => "commented".to_owned(),
        };
        let agent = if self.is_from_agent() { " (agent)" } else { "" };
        let edited = if self.edited_at.is_some() { ", edited" } else { "" };
        one_line(&format!("{author}{agent} {deed}{edited}"), usize::MAX)
    }

    /// Its text, without the line by which muster knows its own.
    pub fn words(&self) -> &str {
        let marked = self.text.rsplit_once(Self::MARK).filter(|(_, mark)| !mark.contains('\n'));
        marked.map_or(&*self.text, |(words, _)| words).trim_end()
    }
}
