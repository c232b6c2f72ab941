//! What every part of the daemon is given.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use muster_events::{LastCommit, Timestamp};
use muster_git::{BranchMemo, Git};
use muster_home::{Environment, Home};

use crate::config::ConfigReadings;
use crate::environments::Environments;
use crate::github::Pollers;
use crate::journal::Journal;

/// Timers stand still while a laptop sleeps, so a far deadline is approached in steps.
pub const DEADLINE_STEP_MAX: Duration = Duration::from_secs(60);

pub struct Shared {
    pub home: Home,
    pub journal: Journal,
    pub pollers: Pollers,
    pub environments: Environments,
    pub standings: crate::lifecycle::Standings,
    /// Of each branch.
    pub last_commits: BranchMemo<BTreeMap<String, LastCommit>>,
    pub measures: crate::review::Requests,
    pub config_readings: ConfigReadings,
}

impl Shared {
    /// Runs `work` off the actors' thread. A panic in it is the caller's.
    pub async fn blocking<T: Send + 'static>(
        self: &Arc<Self>,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let shared = self.clone();
        match tokio::task::spawn_blocking(move || work(&shared))
            .await
            .map_err(|e| e.try_into_panic())
        {
            Ok(result) => result,
            Err(Ok(panic)) => std::panic::resume_unwind(panic),
            // Work is cancelled only when the daemon is exiting.
            Err(Err(_)) => std::future::pending().await,
        }
    }
}

pub fn now() -> Timestamp {
    SystemTime::now().into()
}

/// For work that runs no hook and reaches no remote, and so needs no client's environment.
pub fn git() -> Git {
    Git::new(Environment::current().without_identity())
}
