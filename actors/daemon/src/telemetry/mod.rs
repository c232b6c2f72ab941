//! The actor that turns the log into traces, and sends them to an OpenTelemetry collector.
//!
//! It only reads the log, at its own pace, so no collector can delay a command. The log is also its
//! queue: while a collector is away, one page of spans waits in memory and the rest is not yet read.

mod collector;
mod encoding;
mod span;
mod timeline;
mod traces;

use std::fs;
use std::path::PathBuf;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use muster_events::limits::TRACE_RETRY_PAUSE_MAX;
use muster_events::{Problem, Seq, State, Timestamp, apply};
use muster_home::{Config, Environment, Home, files};
use serde::{Deserialize, Serialize};
use tokio::sync::Notify;

use self::collector::{Collector, Failure};
use self::timeline::Timeline;
use self::traces::Traces;
use crate::actor::{Duty, Identity, supervise};
use crate::faults;
use crate::shared::Shared;

const PAGE_RECORDS: Seq = 512;
/// Lets the records of one burst share a request.
const GATHER_PAUSE: Duration = Duration::from_secs(1);
const RETRY_PAUSE_MIN: Duration = Duration::from_secs(1);

/// Starts the actor if tracing is asked for. Whatever is logged after this returns is traced.
pub async fn start(shared: &Arc<Shared>) {
    match shared.blocking(prepare).await {
        Ok(Some(collector)) => drop(supervise(shared.clone(), Telemetry(Arc::new(collector)))),
        Ok(None) => {}
        Err(problem) => {
            let hint = problem.hint.as_deref().unwrap_or_default();
            tracing::error!("tracing is off: {problem}. {hint}");
        }
    }
}

fn prepare(shared: &Shared) -> Result<Option<Collector>, Problem> {
    // The daemon tells of a broken config elsewhere, and the variables may be enough.
    let config = Config::load(&shared.home).map(|loaded| loaded.config.telemetry);
    let collector =
        Collector::choose(&config.clone().unwrap_or_default(), &Environment::current())?;
    if collector.is_some() {
        Checkpoint::load(shared).save(&shared.home);
    } else if config.is_ok() {
        // What happens while tracing is off must not be sent once it is on again.
        let _ = fs::remove_file(Checkpoint::path(&shared.home));
    }
    Ok(collector)
}

#[derive(Clone)]
struct Telemetry(Arc<Collector>);

impl Duty for Telemetry {
    fn identity(&self) -> Identity {
        Identity::named("telemetry")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        while let Err(problem) = self.follow(&shared).await {
            tracing::warn!("tracing cannot read the log: {problem}");
            tokio::time::sleep(TRACE_RETRY_PAUSE_MAX).await;
        }
    }
}

impl Telemetry {
    async fn follow(&self, shared: &Arc<Shared>) -> Result<(), Problem> {
        let mut states = shared.journal.subscribe();
        let mut reader = shared.blocking(Reader::resume).await?;
        loop {
            if states.borrow().seq <= reader.state.seq {
                if states.wait_for(|state| state.seq > reader.state.seq).await.is_err() {
                    return Ok(());
                }
                tokio::time::sleep(GATHER_PAUSE).await;
            }
            let collector = self.0.clone();
            let reading = shared.blocking(move |shared| {
                let spans = reader.read_page(shared)?;
                let body =
                    (!spans.is_empty()).then(|| encoding::request(&collector.service, &spans));
                Ok::<_, Problem>((reader, body))
            });
            let (advanced, body) = reading.await?;
            if let Some(body) = body {
                self.deliver(shared, body.into()).await;
            }
            let saving = shared.blocking(|shared| {
                advanced.checkpoint().save(&shared.home);
                advanced
            });
            reader = saving.await;
        }
    }

    /// Returns once the collector has taken the request, or has refused it for good.
    async fn deliver(&self, shared: &Arc<Shared>, body: Arc<[u8]>) {
        let mut pause = RETRY_PAUSE_MIN;
        loop {
            faults::reach("telemetry.sending");
            let (collector, body) = (self.0.clone(), body.clone());
            match shared.blocking(move |_| collector.post(&body)).await {
                Ok(()) => return,
                Err(Failure::Refused(status)) => {
                    return tracing::warn!("the collector refused some spans, with {status}");
                }
                Err(Failure::Away(why)) if pause == RETRY_PAUSE_MIN => {
                    tracing::warn!("spans wait for the collector: {why}");
                }
                Err(Failure::Away(_)) => {}
            }
            tokio::time::sleep(pause).await;
            pause = TRACE_RETRY_PAUSE_MAX.min(pause * 2);
        }
    }
}

/// A place in the log, with the State and the unfinished spans there.
struct Reader {
    state: State,
    timeline: Timeline,
    traces: Traces,
}

impl Reader {
    fn resume(shared: &Shared) -> Result<Self, Problem> {
        let Checkpoint { seq, timeline, .. } = Checkpoint::load(shared);
        let log = shared.journal.log();
        let state = muster_replay::state_at(&log.store, &log.snapshots, seq)?;
        Ok(Self { state, timeline, traces: Traces::default() })
    }

    /// The spans that end with the next records.
    fn read_page(&mut self, shared: &Shared) -> Result<Vec<span::Span>, Problem> {
        let store = &shared.journal.log().store;
        let unread = shared.journal.state().seq.saturating_sub(self.state.seq);
        let records = store.read(self.state.seq, unread.min(PAGE_RECORDS) as usize)?;
        if records.first().is_none_or(|first| first.seq != self.state.seq + 1) {
            return Err(Problem::new(format!("Record {} is not there", self.state.seq + 1)));
        }
        let mut ended = Vec::new();
        for record in &records {
            apply(&mut self.state, record);
            let trace = self.traces.of(record, |seq| store.get(seq).ok().flatten());
            ended.extend(self.timeline.advance(record, trace, &self.state));
        }
        Ok(ended)
    }

    fn checkpoint(&self) -> Checkpoint {
        Checkpoint { seq: self.state.seq, at: self.state.at, timeline: self.timeline.clone() }
    }
}

/// Every span that ended by this record has been sent.
#[derive(Serialize, Deserialize)]
struct Checkpoint {
    seq: Seq,
    /// Tells this record from one of the same number in another log.
    at: Timestamp,
    timeline: Timeline,
}

impl Checkpoint {
    /// In a folder of its own, since a change in the state folder has the config read again.
    fn path(home: &Home) -> PathBuf {
        home.state_dir().join("telemetry").join("checkpoint.json")
    }

    /// The present, if no checkpoint fits this log.
    fn load(shared: &Shared) -> Self {
        let fits = |saved: &Self| {
            let record = shared.journal.log().store.get(saved.seq).ok().flatten();
            record.is_some_and(|record| (record.seq, record.at) == (saved.seq, saved.at))
        };
        let bytes = fs::read(Self::path(&shared.home)).unwrap_or_default();
        serde_json::from_slice(&bytes).ok().filter(fits).unwrap_or_else(|| {
            let state = shared.journal.state();
            Self { seq: state.seq, at: state.at, timeline: Timeline::default() }
        })
    }

    /// With a stale checkpoint some spans are only sent twice, so a failure stops nothing.
    fn save(&self, home: &Home) {
        let path = Self::path(home);
        // Not recursive, so that a deleted home stays deleted.
        let _ = path.parent().map(fs::create_dir);
        let bytes = serde_json::to_vec(self).map_err(std::io::Error::from);
        if let Err(error) = bytes.and_then(|bytes| files::write_private(&path, &bytes)) {
            tracing::warn!("no checkpoint for tracing at record {}: {error}", self.seq);
        }
    }
}
