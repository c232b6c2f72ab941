//! The one place where anything is decided and written.
//!
//! Nobody sees a record, or the State that follows from it, before it is durable.

mod notes;
mod silenced;
mod writer;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crossbeam::channel::Sender;
use muster_events::limits::JOURNAL_QUEUE_MAX;
use muster_events::{Answer, Envelope, Origin, Outcome, Problem, ProblemKind, Seq, State};
use muster_home::Home;
use muster_store::{Snapshots, Store};
use tokio::sync::{Semaphore, oneshot, watch};

use silenced::Silenced;
use writer::Writer;

const RETRY_PAUSE_MIN: Duration = Duration::from_millis(100);
const RETRY_PAUSE_MAX: Duration = Duration::from_secs(5);

pub struct Journal {
    log: Arc<Log>,
    queue: Sender<Work>,
    /// One permit for each place in the queue, so that a full queue blocks no thread.
    room: Semaphore,
    state: watch::Receiver<Arc<State>>,
    trouble: watch::Receiver<Option<Problem>>,
}

pub struct Log {
    pub store: Store,
    pub snapshots: Snapshots,
    steady: Mutex<()>,
    silenced: Mutex<Silenced>,
    /// The first record since the last rewrite. An earlier State may hold what has been erased.
    snapshot_floor: Mutex<Seq>,
}

enum Work {
    Job(Box<Job>),
    /// A rewrite or a reopening, during which nothing else is written.
    Exclusive(Box<dyn FnOnce(&mut Writer) + Send>),
}

struct Job {
    envelope: Envelope,
    /// A policy waits for no answer.
    answer: Option<oneshot::Sender<Result<Answer, Problem>>>,
}

impl Journal {
    pub fn open(home: &Home) -> Result<Self, Problem> {
        let store = Store::open(&home.log_dir())?;
        let snapshots = Snapshots::new(home.snapshots_dir());
        let log = Arc::new(Log {
            store,
            snapshots,
            steady: Mutex::default(),
            silenced: Mutex::default(),
            snapshot_floor: Mutex::default(),
        });
        let (publish, state) = watch::channel(Arc::new(log.present()?));
        let (complain, trouble) = watch::channel(None);
        // A rewrite has a place of its own.
        let (queue, jobs) = crossbeam::channel::bounded(JOURNAL_QUEUE_MAX + 1);
        let writer = Writer::new(log.clone(), publish, complain);
        let thread = std::thread::Builder::new().name("journal".to_owned());
        thread.spawn(move || writer.run(&jobs)).map_err(|error| stopped().because(error))?;
        Ok(Self { log, queue, room: Semaphore::new(JOURNAL_QUEUE_MAX), state, trouble })
    }

    /// The answer comes once the records are durable and [`Journal::state`] shows them.
    pub async fn submit(&self, envelope: Envelope) -> Result<Answer, Problem> {
        let _place = self.room.acquire().await.map_err(|_| stopped())?;
        let (answer, answered) = oneshot::channel();
        let job = Box::new(Job { envelope, answer: Some(answer) });
        self.queue.try_send(Work::Job(job)).map_err(|_| stopped())?;
        answered.await.map_err(|_| stopped())?
    }

    /// Blocks until `swap` has run with nothing else being written. It is given the present State
    /// and returns the next. The caller [holds the log steady](Log::hold_steady).
    pub fn rewrite<T: Send + 'static>(
        &self,
        swap: impl FnOnce(&Log, State) -> Result<(State, T), Problem> + Send + 'static,
    ) -> Result<T, Problem> {
        let (answer, answered) = oneshot::channel();
        let work = Work::Exclusive(Box::new(|writer| drop(answer.send(writer.rewrite(swap)))));
        self.queue.send(work).map_err(|_| stopped())?;
        answered.blocking_recv().map_err(|_| stopped())?
    }

    /// After a failed write the log may be closed, and a reader must not depend on the next write
    /// to open it. If this fails, the read says so.
    pub async fn reopen_if_closed(&self) {
        if self.trouble.borrow().is_none() {
            return;
        }
        let Ok(_place) = self.room.acquire().await else { return };
        let (done, finished) = oneshot::channel();
        let work = Work::Exclusive(Box::new(|writer| drop(done.send(writer.ensure_open()))));
        if self.queue.try_send(work).is_ok() {
            let _ = finished.await;
        }
    }

    /// An outcome has happened whether or not the disk has room, so this waits until it is logged.
    pub async fn record(&self, outcome: Outcome) {
        self.record_as(Origin::System, outcome).await;
    }

    pub async fn record_as(&self, origin: Origin, outcome: Outcome) {
        let envelope = Envelope::outcome(origin, outcome);
        let mut pause = RETRY_PAUSE_MIN;
        while self.submit(envelope.clone()).await.is_err() {
            tokio::time::sleep(pause).await;
            pause = RETRY_PAUSE_MAX.min(pause * 2);
        }
    }

    pub fn state(&self) -> Arc<State> {
        self.state.borrow().clone()
    }

    /// A slow reader skips to the newest State, so nothing queues up for it.
    pub fn subscribe(&self) -> watch::Receiver<Arc<State>> {
        self.state.clone()
    }

    /// For blocking reads. The store can be a moment ahead of [`Journal::state`].
    pub fn log(&self) -> &Log {
        &self.log
    }

    /// For blocking questions about everything that [`Journal::state`] shows.
    pub fn past(&self) -> muster_replay::Reader<'_> {
        let Log { store, snapshots, .. } = self.log();
        muster_replay::Reader {
            store,
            snapshots,
            head: self.state().seq,
            now: crate::shared::now(),
        }
    }

    /// Why the last write failed, until one succeeds.
    pub fn trouble(&self) -> Option<Problem> {
        self.trouble.borrow().clone()
    }
}

impl Log {
    fn present(&self) -> Result<State, Problem> {
        Ok(muster_replay::state_at(&self.store, &self.snapshots, self.store.head())?)
    }

    /// Waits for a rewrite or a check of the whole log to end, and keeps others waiting.
    pub fn hold_steady(&self) -> MutexGuard<'_, ()> {
        self.steady.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn silenced(&self) -> MutexGuard<'_, Silenced> {
        self.silenced.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A snapshot is only a cache, so failing to save one is no error.
    pub fn snapshot(&self, state: &State) {
        let floor = self.snapshot_floor.lock().unwrap_or_else(PoisonError::into_inner);
        if state.seq >= *floor
            && let Err(error) = self.snapshots.save(&self.store, state)
        {
            tracing::warn!("no snapshot at record {}: {}", state.seq, Problem::from(error));
        }
    }
}

fn stopped() -> Problem {
    Problem::new("The daemon's journal is not running")
        .of_kind(ProblemKind::Unavailable)
        .hint("Run `muster daemon restart`; sessions run on.")
}
