//! Calls about the inbox.

use std::sync::Arc;
use std::time::Instant;

use muster_events::protocol::{Reply, Request};
use muster_events::task::{Synced, Task, WriteAction, WriteStatus};
use muster_events::{Command, Problem, ProblemKind, TaskId, limits};

use crate::Client;
use crate::client::variables;
use crate::connection::unexpected;

impl Client {
    /// All of a task, posts and checks included.
    pub fn task(&self, task: &TaskId) -> Result<Arc<Task>, Problem> {
        match self.call(Request::Task { task: task.clone() })?.0 {
            Reply::Task { task } => Ok(task),
            _ => Err(unexpected()),
        }
    }

    /// Reads these tasks from GitHub now, or with none the whole inbox. One that was not in the
    /// inbox is watched from then on. `progress` hears how many tasks the inbox has.
    pub fn sync(
        &self,
        tasks: Vec<TaskId>,
        mut progress: impl FnMut(u64),
    ) -> Result<Synced, Problem> {
        let request = Request::Sync { tasks, env: Some(variables()) };
        match self.call_patiently(request, |done, _| progress(done))? {
            Reply::Synced(synced) => Ok(synced),
            _ => Err(unexpected()),
        }
    }

    /// Changes something on GitHub, and waits for the outcome. Returns the issue that it opened.
    pub fn write(&self, task: &TaskId, action: WriteAction) -> Result<Option<TaskId>, Problem> {
        let mut watch = self.watch()?;
        let id = self.command(Command::Write { task: task.clone(), action })?.seq;
        let ended = watch.until(Some(Instant::now() + limits::WRITE_WAIT), |view| {
            let mut writes = view.tasks.values().flat_map(|row| &row.writes);
            match writes.find(|write| Some(write.id) == id).map(|write| &write.status) {
                Some(WriteStatus::Done { created }) => Ok(Some(created.clone())),
                Some(WriteStatus::Failed { problem }) => Err(problem.clone()),
                _ => Ok(None),
            }
        });
        ended?.ok_or_else(|| {
            Problem::new(format!("GitHub has not yet confirmed the write to {task}"))
                .of_kind(ProblemKind::TimedOut)
                .hint("Do not repeat it. `muster log --type 'task.write_*'` will show how it ends.")
        })
    }
}
