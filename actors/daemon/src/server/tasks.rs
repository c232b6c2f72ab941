//! Requests about the inbox that are no commands.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use muster_events::protocol::{Reply, Variables};
use muster_events::task::no_task;
use muster_events::{Problem, TaskId};

use crate::github;
use crate::shared::Shared;
use crate::wire::Wire;

const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);

pub(super) fn find(shared: &Shared, id: &TaskId) -> Result<Reply, Problem> {
    let task = shared.journal.state().inbox.task(id).cloned().ok_or_else(|| no_task(id))?;
    Ok(Reply::Task { task })
}

/// Its progress is the number of tasks in the inbox.
pub(super) async fn sync(
    shared: &Arc<Shared>,
    wire: &mut Wire,
    tasks: Vec<TaskId>,
    env: Option<Variables>,
) -> io::Result<Result<Reply, Problem>> {
    let env = env.map(|variables| variables.into_iter().collect());
    let mut syncing = std::pin::pin!(github::sync(shared, tasks, env));
    loop {
        if let Ok(synced) = tokio::time::timeout(PROGRESS_INTERVAL, &mut syncing).await {
            return Ok(synced.map(Reply::Synced));
        }
        let done = shared.journal.state().inbox.tasks.len() as u64;
        wire.write(&Reply::Progress { done, total: done }).await?;
    }
}
