//! The journal's thread: decides whatever is waiting, and commits it with one sync.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, PoisonError};
use std::time::Duration;

use crossbeam::channel::{Receiver, RecvTimeoutError};
use muster_events::{Answer, Envelope, Problem, ProblemKind, Record, State, decide, policy};
use muster_store::Snapshots;
use tokio::sync::watch;

use super::{Job, Log, Work};
use crate::faults;
use crate::shared::{DEADLINE_STEP_MAX, now};

const GROUP_JOBS_MAX: usize = 128;
/// Keeps a deadline that cannot be logged from spinning the thread.
const DEADLINE_STEP_MIN: Duration = Duration::from_millis(200);

pub(super) struct Writer {
    log: Arc<Log>,
    state: watch::Sender<Arc<State>>,
    trouble: watch::Sender<Option<Problem>>,
    /// A write failed, and the store has not been opened again since.
    is_closed: bool,
}

/// What has been decided but is not yet durable.
struct Group {
    state: Arc<State>,
    records: Vec<Record>,
}

impl Writer {
    pub fn new(
        log: Arc<Log>,
        state: watch::Sender<Arc<State>>,
        trouble: watch::Sender<Option<Problem>>,
    ) -> Self {
        Self { log, state, trouble, is_closed: false }
    }

    pub fn run(mut self, jobs: &Receiver<Work>) {
        loop {
            let due = policy::due(&self.state.borrow(), now());
            if !due.is_empty() {
                self.serve(
                    due.into_iter().map(|envelope| Job { envelope, answer: None }).collect(),
                );
            }
            let deadline = policy::next_deadline(&self.state.borrow(), now());
            let first = match deadline.map(|deadline| deadline.since(now())) {
                Some(left) => jobs.recv_timeout(left.clamp(DEADLINE_STEP_MIN, DEADLINE_STEP_MAX)),
                None => jobs.recv().map_err(RecvTimeoutError::from),
            };
            match first {
                Ok(work) => self.take([work].into_iter().chain(jobs.try_iter())),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    }

    /// Serves one group, and then the exclusive work that ended it, if any did.
    fn take(&mut self, waiting: impl Iterator<Item = Work>) {
        let mut jobs = Vec::new();
        for work in waiting.take(GROUP_JOBS_MAX) {
            match work {
                Work::Job(job) => jobs.push(*job),
                Work::Exclusive(work) => {
                    self.serve(jobs);
                    return work(self);
                }
            }
        }
        self.serve(jobs);
    }

    pub fn rewrite<T>(
        &mut self,
        swap: impl FnOnce(&Log, State) -> Result<(State, T), Problem>,
    ) -> Result<T, Problem> {
        self.ensure_open()?;
        let before = State::clone(&self.state.borrow());
        *self.log.snapshot_floor.lock().unwrap_or_else(PoisonError::into_inner) = before.seq + 1;
        match catch_unwind(AssertUnwindSafe(|| swap(&self.log, before)))
            .unwrap_or_else(|_| Err(bug()))
        {
            Ok((state, result)) => {
                self.log.snapshot(&state);
                self.state.send_replace(Arc::new(state));
                Ok(result)
            }
            Err(problem) => {
                // The swap may have been committed all the same, and opening the log finishes it.
                self.is_closed = true;
                self.reopen().and(Err(problem))
            }
        }
    }

    fn serve(&mut self, jobs: Vec<Job>) {
        let committed =
            catch_unwind(AssertUnwindSafe(|| self.commit(&jobs))).unwrap_or_else(|_| {
                self.is_closed = true;
                Err(bug())
            });
        let answers = committed.unwrap_or_else(|problem| {
            let problem = problem.of_kind(ProblemKind::Unavailable);
            if self.trouble.send_replace(Some(problem.clone())).is_none() {
                tracing::error!("{problem}");
            }
            vec![Err(problem); jobs.len()]
        });
        for (job, answer) in jobs.into_iter().zip(answers) {
            // A sender that has gone will find the answer under its key.
            let _ = job.answer.map(|sender| sender.send(answer));
        }
    }

    fn commit(&mut self, jobs: &[Job]) -> Result<Vec<Result<Answer, Problem>>, Problem> {
        self.ensure_open()?;
        let mut group = Group { state: self.state.borrow().clone(), records: Vec::new() };
        let before = group.state.seq;
        let answers = jobs.iter().map(|job| self.decide(&mut group, &job.envelope)).collect();
        if group.records.is_empty() {
            return Ok(answers);
        }
        let has_command = group.records.iter().any(|record| record.key.is_some());
        if has_command {
            faults::reach("journal.before_append");
        }
        if let Err(error) = self.log.store.append(&group.records) {
            self.is_closed = true;
            // A failed write may have reached the disk all the same, and then it counts.
            if self.reopen().is_err() || self.log.store.head() != group.state.seq {
                return Err(error.into());
            }
        }
        if has_command {
            faults::reach("journal.before_answer");
        }
        self.trouble.send_replace(None);
        self.state.send_replace(group.state.clone());
        if before / Snapshots::INTERVAL != group.state.seq / Snapshots::INTERVAL {
            let log = self.log.clone();
            let _ = std::thread::Builder::new().spawn(move || log.snapshot(&group.state));
        }
        Ok(answers)
    }

    fn decide(&self, group: &mut Group, envelope: &Envelope) -> Result<Answer, Problem> {
        if let Some(key) = &envelope.key {
            let mut first = self.log.store.batch_of_key(key)?;
            first.extend(group.records.iter().filter(|record| record.key == envelope.key).cloned());
            if !first.is_empty() {
                return Ok(Answer::of(&first));
            }
        }
        let envelope = self.log.silenced().filter(envelope);
        // The rules are pure, so a panic in them has changed nothing and costs one answer.
        let decision = catch_unwind(AssertUnwindSafe(|| decide(&group.state, &envelope, now())))
            .map_err(|_| bug())??;
        group.records.extend(decision.records);
        if let Some(state) = decision.state {
            group.state = Arc::new(state);
        }
        Ok(decision.answer)
    }

    pub fn ensure_open(&mut self) -> Result<(), Problem> {
        if self.is_closed { self.reopen() } else { Ok(()) }
    }

    fn reopen(&mut self) -> Result<(), Problem> {
        self.log.store.reopen()?;
        if self.log.store.head() != self.state.borrow().seq {
            self.state.send_replace(Arc::new(self.log.present()?));
        }
        self.is_closed = false;
        Ok(())
    }
}

fn bug() -> Problem {
    Problem::new("muster met a bug of its own in the journal")
        .hint("Please report it, with the diagnostic log that `muster daemon status` names.")
}
