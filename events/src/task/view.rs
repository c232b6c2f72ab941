//! A task as a row of the inbox. Its posts are too large for the View, and are asked for apart.

use serde::{Deserialize, Serialize};

use super::{CheckState, Inbox, ReviewDecision, Task, TaskId, TaskKind, TaskState, Write};
use crate::limits::PREVIEW_CHARS_MAX;
use crate::{Change, Problem, Timestamp, View, differences, one_line};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TaskView {
    pub task: TaskId,
    pub former_ids: Vec<TaskId>,
    pub kind: TaskKind,
    pub title: String,
    pub state: TaskState,
    pub labels: Vec<String>,
    pub url: String,
    pub author: Option<String>,
    pub assignees: Vec<String>,
    pub yours: bool,
    pub assigned_to_you: bool,
    pub review_requested: bool,
    pub draft: bool,
    pub head: Option<String>,
    /// `None` where no check has reported.
    pub ci: Option<CheckState>,
    pub review: Option<ReviewDecision>,
    /// `None` until GitHub has first worked it out; then the last value that it gave.
    pub conflict: Option<bool>,
    pub behind: bool,
    /// GitHub will merge it by itself.
    pub auto_merge: bool,
    pub closes: Vec<TaskId>,
    pub parent: Option<TaskId>,
    pub sub_issues: Vec<super::Link>,
    /// Closed ones included.
    pub blocked_by: Vec<super::Link>,
    pub unread: usize,
    pub active_at: Timestamp,
    pub snoozed_until: Option<Timestamp>,
    pub watched: bool,
    pub stale: bool,
    /// A script made up one of its facts.
    pub injected: bool,
    /// The unfinished writes and the last few finished, with their texts cut short.
    pub writes: Vec<Write>,
    pub work: crate::work::WorkView,
}

impl TaskView {
    pub fn of(task: &Task, inbox: &Inbox) -> Self {
        let review = task.review.as_deref().cloned().unwrap_or_default();
        let mut writes = task.writes.clone();
        for text in writes.iter_mut().filter_map(|write| write.action.text_mut()) {
            *text = one_line(text, PREVIEW_CHARS_MAX).into();
        }
        Self {
            task: task.id.clone(),
            former_ids: task.former_ids.clone(),
            kind: task.identity.kind,
            title: one_line(&task.title, usize::MAX),
            state: *task.state,
            labels: task.labels.iter().map(|label| one_line(&label.name, usize::MAX)).collect(),
            url: task.url(),
            author: task.identity.author.clone(),
            assignees: task.assignees.value.clone(),
            yours: inbox.is_yours(task),
            assigned_to_you: inbox.is_assigned_to_you(task),
            review_requested: review.requested_of_you,
            draft: review.draft,
            head: task.head().map(str::to_owned),
            ci: task.ci(),
            review: review.decision,
            conflict: task.mergeability.as_ref().map(|it| it.conflict),
            behind: task.current_mergeability().is_some_and(|it| it.behind),
            auto_merge: review.auto_merge,
            closes: task.links.closes.iter().map(|link| link.task.clone()).collect(),
            parent: task.links.parent.as_ref().map(|link| link.task.clone()),
            sub_issues: task.links.sub_issues.clone(),
            blocked_by: task.links.blocked_by.clone(),
            unread: task.unread.len(),
            active_at: task.active_at,
            snoozed_until: task.snoozed_until,
            watched: task.watched,
            stale: inbox.is_stale(task),
            injected: task.has_injected_fact(),
            writes,
            work: crate::work::WorkView::of(&task.work),
        }
    }

    pub fn is_snoozed(&self, now: Timestamp) -> bool {
        self.snoozed_until.is_some_and(|until| until > now)
    }
}

impl Task {
    /// Its page on the web.
    pub fn url(&self) -> String {
        let TaskId { host, repository, number } = &self.id;
        let kind = if self.is_pull() { "pull" } else { "issues" };
        format!("https://{host}/{repository}/{kind}/{number}")
    }
}

impl Inbox {
    pub(crate) fn changes_since(&self, before: &Self) -> Vec<Change> {
        let row = |task: &Task| Change::Task(Box::new(TaskView::of(task, self)));
        // A row shows its host's login and trouble too.
        let all = self.hosts != before.hosts;
        let changed = differences(&before.tasks, &self.tasks).filter_map(|(id, task)| match task {
            Some(task) => (!all).then(|| row(task)),
            None => Some(Change::TaskGone { task: id.clone() }),
        });
        changed.chain(self.tasks.values().filter(|_| all).map(|task| row(task))).collect()
    }
}

impl View {
    /// Every search of some host has been read to its end once.
    pub fn has_read_github(&self) -> bool {
        self.overview.hosts.values().any(|host| !host.lists.is_empty())
    }

    /// Open tasks first, and the latest news first among them. An issue that has joined a pull
    /// request is part of that row.
    pub fn inbox(&self) -> Vec<&TaskView> {
        let is_own_row = |row: &&TaskView| row.work.joined_to.is_none();
        let mut rows: Vec<_> = self.tasks.values().filter(is_own_row).collect();
        rows.sort_by_key(|row| (!row.is_open(), -row.active_at.0));
        rows
    }

    /// By id or URL, in any case and by any name that it has had. `repo#12`, `#12` or `12` will do
    /// where only one row fits.
    pub fn find_task(&self, name: &str) -> Result<&TaskView, Problem> {
        let full = name.parse::<TaskId>();
        let ending = format!("/{}", name.to_lowercase());
        let is_exact = |row: &&TaskView| {
            let is_it = |id: &TaskId| row.former_ids.iter().chain([&row.task]).any(|it| it.is(id));
            full.as_ref().is_ok_and(is_it)
        };
        if let Some(row) = self.tasks.values().find(is_exact) {
            return Ok(row);
        }
        let fits = |row: &&TaskView| {
            name.trim_start_matches('#') == row.task.number.to_string()
                || row.task.to_string().to_lowercase().ends_with(&ending)
        };
        match self.tasks.values().filter(fits).collect::<Vec<_>>()[..] {
            [row] => Ok(row),
            [] => Err(no_task(&full?)),
            [first, second, ..] => Err(Problem::usage(format!("{name:?} fits more than one task"))
                .hint(format!("Say which, such as {} or {}.", first.task, second.task))),
        }
    }
}

pub fn no_task(id: &TaskId) -> Problem {
    Problem::new(format!("{id} is not in the inbox"))
        .hint(format!("`muster sync {id}` fetches it, and follows it from then on."))
}
