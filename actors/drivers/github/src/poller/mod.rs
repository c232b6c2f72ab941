//! Keeps one host's tasks up to date for a few points a minute.
//!
//! A poll searches for what is new, takes the pulse of what is open, and reads in full only what
//! has changed. All that it remembers is a cache: a new poller reads everything once.

mod reading;
mod search;
mod writing;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use muster_events::limits::{SWEEP_INTERVAL, TASKS_MAX};
use muster_events::task::{GithubOutcome, Task};
use muster_events::{State, TaskId, Timestamp};
use muster_home::GithubHost;
use serde_json::{Value, json};

use crate::api::{Answer, query};
use crate::{Api, Fault, parse};

/// Each sweep reads this many again, for the changes that no pulse shows, such as a resolved thread.
const REREAD_PER_SWEEP: usize = 10;

/// The poller's view of the log, and its clock.
pub trait Ledger {
    fn now(&self) -> Timestamp;
    fn state(&self) -> Arc<State>;
    /// Returns once [`Ledger::state`] shows it.
    fn tell(&self, outcome: GithubOutcome) -> impl Future<Output = ()>;
}

pub struct Poller<L> {
    ledger: L,
    api: Api,
    host: GithubHost,
    login: String,
    /// The configured repositories that exist, by their present names.
    repositories: Vec<String>,
    /// What is wrong with the others.
    warnings: Vec<String>,
    /// Why the last poll could not read some task.
    unshown: Option<Fault>,
    searched_at: Option<Timestamp>,
    swept_at: Option<Timestamp>,
    // The rest is keyed by node.
    /// Found and not yet read, with whether each is backlog.
    unread: BTreeMap<String, bool>,
    listed_for_review: BTreeSet<String>,
    readings: BTreeMap<String, Reading>,
    /// A request that held it failed, so it is asked for alone and holds up no other.
    troubled: BTreeSet<String>,
}

/// A task's last full reading.
struct Reading {
    /// Taken just before it.
    pulse: Value,
    at: Timestamp,
}

impl<L: Ledger> Poller<L> {
    pub fn new(ledger: L, host: GithubHost, mut api: Api) -> Self {
        let known = ledger.state().inbox.hosts.get(&host.name).cloned().unwrap_or_default();
        api.paused_until = known.paused_until;
        Self {
            ledger,
            api,
            host,
            login: known.login.unwrap_or_default(),
            repositories: Vec::new(),
            warnings: Vec::new(),
            unshown: None,
            searched_at: None,
            swept_at: None,
            unread: BTreeMap::new(),
            listed_for_review: BTreeSet::new(),
            readings: BTreeMap::new(),
            troubled: BTreeSet::new(),
        }
    }

    /// With `asked`, a person wants the whole truth now, whatever is left of the quota.
    pub async fn poll(&mut self, asked: bool) -> Result<(), Fault> {
        let now = self.ledger.now();
        if let Some(until) = self.api.scarce_until.filter(|until| !asked && *until > now) {
            return Err(Fault::Sparing { until });
        }
        self.unshown = None;
        let sweep = asked || self.swept_at.is_none_or(|at| now.since(at) >= SWEEP_INTERVAL);
        let found = self.search(sweep).await?;
        let tasks = self.tasks();
        self.unread.retain(|node, _| !tasks.contains_key(node));
        self.readings.retain(|node, _| tasks.contains_key(node));
        for (node, task) in &tasks {
            let is_asked_now = task.review.as_ref().is_some_and(|it| !it.requested_of_you)
                && self.listed_for_review.contains(node);
            if is_asked_now || task.stale || (asked && task.has_injected_fact()) {
                self.readings.remove(node);
            }
        }
        if sweep {
            let mut by_age: Vec<_> =
                self.readings.iter().map(|(node, it)| (it.at, node.clone())).collect();
            by_age.sort();
            by_age
                .iter()
                .take(REREAD_PER_SWEEP)
                .for_each(|(_, node)| drop(self.readings.remove(node)));
        }

        let is_due = |(node, task): &(&String, &Arc<Task>)| {
            sweep || task.is_open() || found.nodes.contains(*node)
        };
        let known = tasks.iter().filter(is_due).map(|(node, _)| node.clone()).collect();
        let gone = self.refresh(known, sweep).await?;
        // Reading an epic finds its sub-issues, and those may have their own.
        let mut tried = BTreeSet::new();
        loop {
            let room = TASKS_MAX.saturating_sub(self.ledger.state().inbox.tasks.len());
            let new = self.unread.keys().filter(|node| !tried.contains(*node));
            let new: Vec<_> = new.take(room).cloned().collect();
            if new.is_empty() {
                break;
            }
            tried.extend(new.iter().cloned());
            self.refresh(new, false).await?.iter().for_each(|node| _ = self.unread.remove(node));
        }

        // Absence from a search proves nothing unless the search was whole.
        for (node, task) in self.tasks().into_iter().filter(|_| sweep) {
            let is_unlisted = found.is_whole && !found.nodes.contains(&node);
            if is_unlisted && gone.contains(&node) {
                self.ledger.tell(GithubOutcome::Gone { task: task.id.clone() }).await;
            } else if (is_unlisted && !task.stale) || !task.is_open() {
                self.ledger.tell(GithubOutcome::Unlisted { task: task.id.clone() }).await;
            }
        }
        let lists = found.lists?;
        self.searched_at = Some(now);
        self.swept_at = if sweep { Some(now) } else { self.swept_at };
        self.reached(sweep.then_some(lists)).await;
        Ok(())
    }

    /// What the last poll could not read, and why.
    pub fn warnings(&self) -> Vec<String> {
        let unshown = self.unshown.as_ref().map(|fault| {
            let problem = fault.problem(&self.host.name);
            format!("Some tasks could not be read, and muster keeps trying: {problem}")
        });
        self.warnings.iter().cloned().chain(unshown).collect()
    }

    /// Reads one task now. One that no search had found is watched from then on.
    pub async fn fetch(&mut self, id: &TaskId) -> Result<TaskId, Fault> {
        let (owner, name) = id.repository.split_once('/').unwrap_or_default();
        let variables = json!({"owner": owner, "name": name, "number": id.number});
        let data = self.ask(query!("Find"), variables).await?.whole()?;
        self.meet(&data).await?;
        let node = parse::text(&data["repository"]["issueOrPullRequest"]["id"]);
        let node = node.ok_or_else(|| Fault::refused("there is no such issue or pull request"))?;
        Ok(self.read_one(&node).await?.id)
    }

    async fn ask(&mut self, query: &str, variables: Value) -> Result<Answer, Fault> {
        self.api.graphql(query, variables, self.ledger.now()).await
    }

    /// Notes whose token it is, which the log must know before any task.
    async fn meet(&mut self, data: &Value) -> Result<(), Fault> {
        let login = parse::text(&data["viewer"]["login"]);
        self.login = login.ok_or_else(|| Fault::Unclear("it names no user".to_owned()))?;
        if self.ledger.state().inbox.login(&self.host.name) != Some(&self.login) {
            // Another user's lists are all new.
            self.reached(Some(Vec::new())).await;
        }
        Ok(())
    }

    async fn reached(&self, lists: Option<Vec<String>>) {
        let (host, login) = (self.host.name.clone(), self.login.clone());
        self.ledger.tell(GithubOutcome::Reached { host, login, lists }).await;
    }

    /// This host's, by node.
    fn tasks(&self) -> BTreeMap<String, Arc<Task>> {
        let state = self.ledger.state();
        let tasks = state.inbox.tasks.values().filter(|task| task.id.host == self.host.name);
        tasks.map(|task| (task.identity.node.clone(), task.clone())).collect()
    }
}
