//! Keeps one poller for each GitHub host, and lets others ask them to read now.

mod poller;

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use muster_events::task::Synced;
use muster_events::{Problem, TaskId};
use muster_home::{Config, Environment, GithubHost};
use tokio::sync::{Notify, oneshot, watch};

use crate::actor::{Duty, Identity, supervise};
use crate::shared::Shared;
use poller::PollerDuty;

/// What the rest of the daemon shares with the pollers.
#[derive(Default)]
pub struct Pollers {
    /// `None` until a config has been read. A broken one must not send a token to a default host.
    hosts: watch::Sender<Option<Vec<GithubHost>>>,
    /// By host. Each has a connection or an actor waiting for it, which bounds them.
    asks: Mutex<BTreeMap<String, Vec<Ask>>>,
    asked: watch::Sender<()>,
}

struct Ask {
    /// With none, everything.
    tasks: Vec<TaskId>,
    /// Where else a token may be.
    env: Option<Environment>,
    answer: oneshot::Sender<Result<Synced, Problem>>,
}

impl Pollers {
    pub fn configure(&self, config: &Config) {
        let hosts = Some(config.github.hosts(std::env::var("GH_HOST").ok().as_deref()));
        self.hosts.send_if_modified(|known| std::mem::replace(known, hosts.clone()) != hosts);
    }

    fn asks(&self) -> MutexGuard<'_, BTreeMap<String, Vec<Ask>>> {
        self.asks.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn ask(
        &self,
        host: &str,
        tasks: Vec<TaskId>,
        env: Option<Environment>,
    ) -> Result<Synced, Problem> {
        let (answer, answered) = oneshot::channel();
        self.asks().entry(host.to_owned()).or_default().push(Ask { tasks, env, answer });
        self.asked.send_replace(());
        let lost = || Problem::new(format!("The poller of {host} restarted")).hint("Try again.");
        answered.await.map_err(|_| lost())?
    }
}

/// Reads these tasks now, or with none every host's. State shows the result when this returns.
/// A task that was not in the inbox is watched from then on.
pub async fn sync(
    shared: &Arc<Shared>,
    mut tasks: Vec<TaskId>,
    env: Option<Environment>,
) -> Result<Synced, Problem> {
    shared.config().await?;
    let hosts = shared.pollers.hosts.borrow().clone().unwrap_or_default();
    let hosts: Vec<_> = hosts.into_iter().map(|host| host.name).collect();
    let default = hosts.first().ok_or_else(|| {
        Problem::new("GitHub is switched off").hint("Remove `github.enabled` from the config.")
    })?;
    for task in tasks.iter_mut().filter(|task| !hosts.contains(&task.host)) {
        if task.host != TaskId::DEFAULT_HOST {
            return Err(not_configured(&task.host));
        }
        task.host.clone_from(default);
    }
    let mut all = Synced::default();
    if !tasks.is_empty() {
        for task in tasks {
            all.tasks.extend(
                shared.pollers.ask(&task.host.clone(), vec![task], env.clone()).await?.tasks,
            );
        }
        return Ok(all);
    }
    let mut problems = Vec::new();
    for host in &hosts {
        match shared.pollers.ask(host, Vec::new(), env.clone()).await {
            Ok(synced) => all.warnings.extend(synced.warnings),
            Err(problem) => problems.push(problem),
        }
    }
    if problems.len() == hosts.len() {
        return Err(problems.swap_remove(0));
    }
    all.warnings.extend(problems.iter().map(ToString::to_string));
    Ok(all)
}

fn not_configured(host: &str) -> Problem {
    Problem::new(format!("muster does not poll {host}"))
        .hint("Add it under `github.hosts` in the config.")
}

/// The hosts that have a poller. The set outlives a panic, so that none is started twice.
#[derive(Clone, Default)]
pub struct Hosts(Rc<RefCell<BTreeSet<String>>>);

impl Duty for Hosts {
    fn identity(&self) -> Identity {
        Identity::named("hosts")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let mut hosts = shared.pollers.hosts.subscribe();
        loop {
            if let Some(configured) = hosts.borrow_and_update().clone() {
                // A host that has left the config still has rows and writes to settle.
                let logged = shared.journal.state().inbox.hosts.clone().into_keys();
                for host in configured.into_iter().map(|host| host.name).chain(logged) {
                    if self.0.borrow_mut().insert(host.clone()) {
                        supervise(shared.clone(), PollerDuty(host));
                    }
                }
            }
            if hosts.changed().await.is_err() {
                return;
            }
        }
    }
}
