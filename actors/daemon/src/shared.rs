//! What every part of the daemon is given.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::SystemTime;

use muster_events::{Envelope, Origin, Outcome, Problem, Timestamp};
use muster_home::{Config, Home};

use crate::environments::Environments;
use crate::github::Pollers;
use crate::journal::Journal;

pub struct Shared {
    pub home: Home,
    pub journal: Journal,
    pub pollers: Pollers,
    pub environments: Environments,
    pub standings: crate::lifecycle::Standings,
    /// Of each branch.
    pub last_commits:
        muster_git::BranchMemo<std::collections::BTreeMap<String, muster_events::LastCommit>>,
    pub measures: crate::review::Requests,
    /// How many readings of the config have begun, and the latest that has taken effect.
    pub config_readings: (AtomicU64, AtomicU64),
}

impl Shared {
    /// Reads the config afresh, and logs the settings if they have changed.
    pub async fn config(self: &Arc<Self>) -> Result<Config, Problem> {
        let (begun, applied) = &self.config_readings;
        let reading = begun.fetch_add(1, Relaxed);
        let config = self.blocking(|shared| Config::load(&shared.home)).await?.config;
        // A later reading has overtaken this one.
        if applied.fetch_max(reading, Relaxed) > reading {
            return Ok(config);
        }
        self.pollers.configure(&config);
        let settings = config.settings();
        if settings != self.journal.state().settings {
            self.journal
                .submit(Envelope::outcome(Origin::User, Outcome::Settings(settings)))
                .await?;
        }
        Ok(config)
    }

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
