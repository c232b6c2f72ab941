//! Rules for writes to GitHub: which may be asked for, and how each ends.

use super::{Batch, tasks};
use crate::limits::{POST_CHARS_MAX, QUEUED_WRITES_MAX};
use crate::task::{Task, TaskId, TaskState, Write, WriteAction, WriteStatus};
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
        let problem = Problem::new("the same write is already on its way");
        return Err(refuse(problem.hint("Wait for it. `muster sync` shows what holds it up.")));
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
    let refuse = |why: &str, hint: &str| Err(Problem::new(why).hint(hint));
    let show = format!("`muster inbox show {} --json` gives the node of each.", task.id);
    match action {
        WriteAction::Comment { text, .. } | WriteAction::SubIssue { text, .. }
            if text.trim().is_empty() =>
        {
            refuse("the text is empty", "Give the text to post.")
        }
        WriteAction::Comment { text, .. } | WriteAction::SubIssue { text, .. }
            if text.chars().count() > POST_CHARS_MAX =>
        {
            refuse(
                &format!("the text is longer than {POST_CHARS_MAX} characters"),
                "GitHub takes no more. Shorten it, or post it in parts.",
            )
        }
        WriteAction::Comment { thread: Some(node), .. } if !is_thread(node) => {
            refuse("it has no such thread", &show)
        }
        WriteAction::React { post } if task.post(post).is_none() => {
            refuse("it has no such post", &show)
        }
        WriteAction::SubIssue { .. } if task.is_pull() => {
            refuse("it is a pull request", "Name an issue.")
        }
        WriteAction::SubIssue { repository: Some(name), .. }
            if !matches!(TaskId::split_repository(name), Some((None, _))) =>
        {
            refuse(&format!("{name:?} is not a repository"), "Write it as owner/repo.")
        }
        WriteAction::Label { add, remove } if add.is_empty() && remove.is_empty() => {
            refuse("no label is named", "Name one to add or to remove.")
        }
        WriteAction::Label { add, remove }
            if add.iter().chain(remove).any(|name| name.trim_matches(['.', ' ']).is_empty()) =>
        {
            refuse("a label has no name", "Give each more than dots and spaces.")
        }
        WriteAction::Merge { head, .. } | WriteAction::UpdateBranch { head } => match task.head() {
            None => refuse("it is an issue", "Name a pull request."),
            Some(_) if !task.is_open() => refuse(
                &format!("it is {}", task.state.name()),
                "`muster inbox` lists those that are open.",
            ),
            Some(tip) if tip != head => {
                refuse("its head has moved", "Look at its new commits, then try again.")
            }
            Some(_) => Ok(()),
        },
        _ => Ok(()),
    }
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
