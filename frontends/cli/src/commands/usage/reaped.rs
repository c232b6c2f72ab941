//! The tasks of worktrees that have been reaped, which only the log remembers.

use std::collections::HashMap;
use std::path::PathBuf;

use muster_client::{Filter, Problem, Since, TaskId, Timestamp, WorkspaceId};
use muster_events::Event;
use muster_home::Lock;
use muster_transcripts::Conversation;

use crate::context::Context;

const TYPES: [&str; 6] = [
    "workspace.requested",
    "workspace.linked",
    "workspace.reaped",
    "task.joined",
    "task.parted",
    "task.renamed",
];

#[derive(Default)]
pub struct Reaped {
    /// Each with the time of its reaping, oldest first.
    gone: Vec<(Timestamp, Worktree)>,
    /// The latest of each name. A reaped one stays, since `undo` may bring it back.
    latest: HashMap<WorkspaceId, Worktree>,
    /// The pull request that each issue is part of.
    joined: HashMap<TaskId, TaskId>,
}

#[derive(Clone)]
pub struct Worktree {
    path: PathBuf,
    pub task: Option<TaskId>,
}

impl Reaped {
    /// Starts no daemon.
    pub fn read(context: &Context) -> Result<Self, Problem> {
        let (home, mut reaped) = (context.client.home(), Self::default());
        if !home.log_dir().exists() {
            return Ok(reaped);
        }
        if let Ok(Some(_lock)) = Lock::try_acquire(&home.daemon_lock()) {
            muster_replay::each_record(&home.log_dir(), |it| {
                reaped.take(it.at, it.workspace, it.event)
            })?;
            return Ok(reaped);
        }
        let filter = Filter { types: TYPES.map(str::to_owned).into(), ..Filter::default() };
        for record in context.client.records(Since::Seq(0), filter, false) {
            let record = record?;
            if let Some(event) = record.event() {
                reaped.take(record.at, record.workspace, event);
            }
        }
        Ok(reaped)
    }

    /// The one that the conversation began in. A later workspace may have the same folder.
    pub fn around(&self, conversation: &Conversation) -> Option<&Worktree> {
        let cwd = conversation.cwd.as_deref()?;
        let later = self.gone.iter().filter(|(at, _)| conversation.started <= *at);
        later.map(|(_, worktree)| worktree).find(|it| cwd.starts_with(&it.path))
    }

    fn take(&mut self, at: Timestamp, workspace: Option<WorkspaceId>, event: Event) {
        match (event, workspace) {
            (Event::WorkspaceRequested { site, .. }, Some(id)) => {
                self.latest.insert(id, Worktree { path: site.path, task: None });
            }
            (Event::WorkspaceLinked { task }, Some(id)) => {
                self.latest.entry(id).and_modify(|it| it.task = Some(task));
            }
            (Event::WorkspaceReaped {}, Some(id)) => {
                let Some(Worktree { path, task }) = self.latest.get(&id).cloned() else { return };
                let task = task.map(|task| self.joined.get(&task).cloned().unwrap_or(task));
                self.gone.push((at, Worktree { path, task }));
            }
            (Event::TaskJoined { task, pull_request }, _) => {
                drop(self.joined.insert(task, pull_request))
            }
            (Event::TaskParted { task }, _) => drop(self.joined.remove(&task)),
            (Event::TaskRenamed { task, to }, _) => {
                if let Some(pull) = self.joined.remove(&task) {
                    self.joined.insert(to.clone(), pull);
                }
                let all = self.gone.iter_mut().map(|(_, it)| it).chain(self.latest.values_mut());
                let named = all.filter_map(|it| it.task.as_mut()).chain(self.joined.values_mut());
                named.filter(|it| **it == task).for_each(|it| it.clone_from(&to));
            }
            _ => {}
        }
    }
}
