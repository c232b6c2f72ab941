//! One host's actor. It polls, answers those who ask for a sync, and sends the logged writes.
//!
//! It does one thing at a time, as GitHub asks of its clients. With no token it sets no timer.

use std::rc::Rc;
use std::sync::Arc;

use muster_events::limits::{POLL_PAUSE_MAX, WRITE_PAUSE};
use muster_events::task::{GithubOutcome, Synced, Task, Write, WriteStatus};
use muster_events::{Origin, Outcome, Problem, State, TaskId, Timestamp};
use muster_github::{Api, Fault, Ledger, Poller, no_token, token};
use muster_home::{Environment, GithubHost};
use tokio::sync::Notify;
use tokio::time::{Instant, sleep, sleep_until};

use super::not_configured;
use crate::actor::{Duty, Identity};
use crate::faults;
use crate::shared::{DEADLINE_STEP_MAX, Shared, now};

#[derive(Clone)]
pub struct PollerDuty(pub String);

impl Duty for PollerDuty {
    fn identity(&self) -> Identity {
        Identity::named(format!("poller {}", self.0))
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let (mut hosts, mut asked) =
            (shared.pollers.hosts.subscribe(), shared.pollers.asked.subscribe());
        let mut states = shared.journal.subscribe();
        let mut desk = Desk::new(shared.clone(), self.0);
        loop {
            let host =
                hosts.borrow_and_update().iter().flatten().find(|it| it.name == desk.name).cloned();
            if host != desk.host {
                (desk.host, desk.poller, desk.next_poll) = (host, None, Some(now()));
            }
            asked.mark_unchanged();
            let state = states.borrow_and_update().clone();
            let asks = shared.pollers.asks().remove(&desk.name);
            if let Some(asks) = asks {
                let mut swept = None;
                for ask in asks {
                    desk.envs.truncate(1);
                    desk.envs.extend(ask.env);
                    let answer = match (&swept, ask.tasks.is_empty()) {
                        (Some(answer), true) => Result::clone(answer),
                        (None, true) => swept.insert(desk.poll(true).await).clone(),
                        (_, false) => desk.fetch(&ask.tasks).await,
                    };
                    let _ = ask.answer.send(answer);
                }
            } else if let Some((task, write)) = desk.next_write(&state) {
                desk.write(task, write).await;
            } else if desk.next_poll.is_some_and(|at| at <= now()) {
                let _ = desk.poll(false).await;
            } else {
                let left = desk.next_poll.map(|at| at.since(now()).min(DEADLINE_STEP_MAX));
                tokio::select! {
                    () = sleep(left.unwrap_or_default()), if left.is_some() => {}
                    _ = hosts.changed() => {}
                    _ = asked.changed() => {}
                    changed = states.changed() => if changed.is_err() { return },
                }
            }
        }
    }
}

struct JournalLedger(Arc<Shared>);

impl Ledger for JournalLedger {
    fn now(&self) -> Timestamp {
        now()
    }

    fn state(&self) -> Arc<State> {
        self.0.journal.state()
    }

    async fn tell(&self, outcome: GithubOutcome) {
        let origin = match outcome {
            GithubOutcome::Read { .. } | GithubOutcome::Gone { .. } => Origin::Github,
            _ => Origin::System,
        };
        self.0.journal.record_as(origin, Outcome::Github(outcome)).await;
    }
}

struct Desk {
    ledger: JournalLedger,
    name: String,
    /// `None` once it has left the config.
    host: Option<GithubHost>,
    /// The daemon's, then that of the last client to ask for a sync.
    envs: Vec<Environment>,
    poller: Option<Poller<JournalLedger>>,
    next_poll: Option<Timestamp>,
    /// In a row.
    failures: u32,
    next_write: Instant,
}

impl Desk {
    fn new(shared: Arc<Shared>, name: String) -> Self {
        Self {
            ledger: JournalLedger(shared),
            name,
            host: None,
            envs: vec![Environment::current()],
            poller: None,
            next_poll: Some(now()),
            failures: 0,
            next_write: Instant::now(),
        }
    }

    async fn connect(&mut self) -> Result<&mut Poller<JournalLedger>, Problem> {
        let poller = match self.poller.take() {
            Some(poller) => Ok(poller),
            None => self.log_in().await,
        };
        match poller {
            Ok(poller) => Ok(self.poller.insert(poller)),
            Err(problem) => {
                self.next_poll = None;
                // Someone who has never logged in gets no record of that.
                if self.ledger.state().inbox.hosts.contains_key(&self.name) {
                    self.stall(problem.clone(), None, None).await;
                }
                Err(problem)
            }
        }
    }

    async fn log_in(&self) -> Result<Poller<JournalLedger>, Problem> {
        let host = self.host.clone().ok_or_else(|| not_configured(&self.name))?;
        let mut problem = no_token(&self.name);
        for env in self.envs.iter().rev() {
            let token = match token(&self.name, env).await {
                Ok(Some(token)) => token,
                Ok(None) => continue,
                Err(hung) => {
                    problem = hung;
                    continue;
                }
            };
            let (shared, its, env) = (self.ledger.0.clone(), host.clone(), env.clone());
            let api = shared.blocking(move |_| Api::new(&its, &token, &env)).await?;
            return Ok(Poller::new(JournalLedger(shared), host, api));
        }
        Err(problem)
    }

    async fn poll(&mut self, asked: bool) -> Result<Synced, Problem> {
        if self.host.is_none() {
            let state = self.ledger.state();
            for task in state.inbox.tasks.keys().filter(|task| task.host == self.name) {
                self.ledger.tell(GithubOutcome::Unlisted { task: task.clone() }).await;
            }
        }
        let poller = self.connect().await?;
        faults::reach("github.before_poll");
        if let Err(fault) = poller.poll(asked).await {
            return Err(self.fail(fault).await);
        }
        let warnings = poller.warnings();
        (self.failures, self.next_poll) = (0, self.host.as_ref().map(|it| now().plus(it.interval)));
        Ok(Synced { tasks: Vec::new(), warnings })
    }

    async fn fetch(&mut self, tasks: &[TaskId]) -> Result<Synced, Problem> {
        let mut synced = Synced::default();
        for task in tasks {
            let problem = match self.connect().await?.fetch(task).await {
                Ok(id) => {
                    synced.tasks.push(id);
                    self.next_poll.get_or_insert_with(now);
                    continue;
                }
                Err(Fault::Refused { reason, .. }) => {
                    Problem::new(reason).hint("Check the name, and that your token can see it.")
                }
                Err(fault) => self.fail(fault).await,
            };
            return Err(problem.context(format!("Cannot read {task}")));
        }
        Ok(synced)
    }

    /// The oldest. One that has left is asked about only while the host answers.
    fn next_write<'a>(&self, state: &'a State) -> Option<(&'a Task, &'a Write)> {
        let answers = self.failures == 0 && self.poller.is_some();
        let writes = state.inbox.unfinished_writes().filter(|(task, write)| {
            task.id.host == self.name && (answers || write.status == WriteStatus::Queued)
        });
        writes.min_by_key(|(_, write)| write.id)
    }

    async fn write(&mut self, task: &Task, write: &Write) {
        sleep_until(self.next_write).await;
        match self.connect().await {
            Ok(poller) => {
                if let Err(fault) = poller.write(task, write).await {
                    self.fail(fault).await;
                }
                self.next_write = Instant::now() + WRITE_PAUSE;
            }
            Err(problem) => {
                let result = Err(write.action.failure(&task.id, problem));
                let (task, write) = (task.id.clone(), write.id);
                self.ledger.tell(GithubOutcome::Written { task, write, result }).await;
            }
        }
    }

    async fn fail(&mut self, fault: Fault) -> Problem {
        let problem = fault.problem(&self.name);
        match fault {
            Fault::Limited { until } => self.stall(problem.clone(), Some(until), Some(until)).await,
            Fault::Sparing { until } => self.stall(problem.clone(), None, Some(until)).await,
            _ => self.stall(problem.clone(), None, None).await,
        }
        // `gh` may have another token by the next try.
        self.poller.take_if(|_| fault == Fault::Unauthorized);
        problem
    }

    async fn stall(
        &mut self,
        problem: Problem,
        paused_until: Option<Timestamp>,
        retry_at: Option<Timestamp>,
    ) {
        let pause = |host: &GithubHost| {
            (host.interval * (1 << self.failures.min(10))).min(POLL_PAUSE_MAX.max(host.interval))
        };
        self.next_poll = retry_at.or(self.host.as_ref().map(|host| now().plus(pause(host))));
        self.failures += 1;
        let host = self.name.clone();
        self.ledger.tell(GithubOutcome::Stalled { host, problem, paused_until }).await;
    }
}
