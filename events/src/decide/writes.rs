//! Rules for writes to GitHub: which may be asked for, and how each ends.

use super::{Batch, tasks};
use crate::limits::{POST_CHARS_MAX, QUEUED_WRITES_MAX};
use crate::task::{Post, Task, TaskId, TaskState, Write, WriteAction, WriteStatus};
use crate::{Event, Origin, Problem, Seq};

pub fn request(batch: &mut Batch, id: &TaskId, action: &WriteAction) -> Result<(), Problem> {
    let task = tasks::find(batch, id)?;
    let refuse = |problem| action.failure(&task.id, problem);
    if batch.origin() == Origin::Policy && task.has_injected_fact() {
        let hint = format!("`muster sync {}` replaces it with what GitHub says.", task.id);
        return Err(refuse(Problem::new("a script made up one of its facts").hint(hint)));
    }
    check(&task, action).map_err(refuse)?;
    let unfinished = || task.writes.iter().filter(|write| !write.is_finished());
    if unfinished().any(|write| write.action == *action) {
        return Err(refuse(Problem::new("the same write is already on its way")));
    }
    if unfinished().count() >= QUEUED_WRITES_MAX {
        let problem = Problem::new(format!("{QUEUED_WRITES_MAX} writes are waiting for it"));
        return Err(refuse(problem.hint("`muster sync` shows what holds them up.")));
    }
    batch.in_fleet(Event::TaskWriteRequested { task: task.id.clone(), action: action.clone() });
    Ok(())
}

fn check(task: &Task, action: &WriteAction) -> Result<(), Problem> {
    let is_thread = |node: &String| {
        task.posts.iter().any(|post| post.thread.as_ref().is_some_and(|it| it.node == *node))
    };
    let reason = match action {
        WriteAction::Comment { text, .. } | WriteAction::SubIssue { text, .. }
            if text.trim().is_empty() =>
        {
            "the text is empty".to_owned()
        }
        WriteAction::Comment { text, .. } | WriteAction::SubIssue { text, .. }
            if text.chars().count() > POST_CHARS_MAX =>
        {
            let problem =
                Problem::new(format!("the text is longer than {POST_CHARS_MAX} characters"));
            return Err(problem.hint("GitHub takes no more. Shorten it, or post it in parts."));
        }
        WriteAction::Comment { thread: Some(node), .. } if !is_thread(node) => {
            "it has no such thread".to_owned()
        }
        WriteAction::React { post } if task.post(post).is_none() => {
            "it has no such post".to_owned()
        }
        WriteAction::SubIssue { .. } if task.is_pull() => "it is a pull request".to_owned(),
        WriteAction::SubIssue { repository: Some(name), .. }
            if !matches!(TaskId::split_repository(name), Some((None, _))) =>
        {
            format!("{name:?} is not a repository, such as owner/repo")
        }
        WriteAction::Label { add, remove } if add.is_empty() && remove.is_empty() => {
            "no label is named".to_owned()
        }
        WriteAction::Label { add, remove }
            if add.iter().chain(remove).any(|name| name.trim_matches(['.', ' ']).is_empty()) =>
        {
            "a label has no name".to_owned()
        }
        WriteAction::Merge { head, .. } | WriteAction::UpdateBranch { head } => match task.head() {
            None => "it is an issue".to_owned(),
            Some(_) if !task.is_open() => format!("it is {}", task.state.name()),
            Some(tip) if tip != head => "its head has moved".to_owned(),
            Some(_) => return Ok(()),
        },
        _ => return Ok(()),
    };
    Err(Problem::new(reason))
}

fn unfinished(batch: &Batch, task: &TaskId, write: Seq) -> Option<(TaskId, WriteStatus)> {
    let task = batch.state().inbox.task(task)?;
    let write = task.writes.iter().find(|it| it.id == write && !it.is_finished())?;
    Some((task.id.clone(), write.status.clone()))
}

pub fn sending(batch: &mut Batch, task: &TaskId, write: Seq) {
    if let Some((task, WriteStatus::Queued)) = unfinished(batch, task, write) {
        batch.because_of(Some(write)).in_fleet(Event::TaskWriteSent { task, write });
    }
}

pub fn written(
    batch: &mut Batch,
    task: &TaskId,
    write: Seq,
    result: &Result<Option<TaskId>, Problem>,
) {
    let Some((task, _)) = unfinished(batch, task, write) else { return };
    batch.because_of(Some(write)).in_fleet(match result.clone() {
        Ok(created) => Event::TaskWriteDone { task, write, created },
        Err(problem) => Event::TaskWriteFailed { task, write, problem },
    });
}

/// The write of muster's own that this news from GitHub is the echo of.
pub fn cause_of(task: &Task, news: &Event) -> Option<Seq> {
    let is_cause = |write: &&Write| match (&write.action, news) {
        _ if matches!(write.status, WriteStatus::Queued | WriteStatus::Failed { .. }) => false,
        (WriteAction::Merge { .. }, Event::TaskStateChanged { state, .. }) => {
            *state == TaskState::Merged
        }
        (WriteAction::UpdateBranch { head }, Event::TaskBranchesChanged { .. }) => {
            task.head() == Some(head)
        }
        (WriteAction::Comment { .. }, Event::TaskPosted { post, .. }) => {
            task.post(&post.node).is_none() && post.text.contains(&write.mark())
        }
        (WriteAction::Label { add, remove }, Event::TaskLabelChanged { label, added, .. }) => {
            write.status == WriteStatus::Sent && if *added { add } else { remove }.contains(label)
        }
        _ => false,
    };
    task.writes.iter().rfind(is_cause).map(|write| write.id)
}

impl Write {
    /// The hidden line that ends its text, by which it is known again on GitHub.
    pub fn mark(&self) -> String {
        let author = if self.from_agent { "agent" } else { "user" };
        format!("{}{author} {}-{} -->", Post::MARK, self.at.0, self.id)
    }
}
