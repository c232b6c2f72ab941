//! Replies that come in many parts.
//!
//! Nothing is queued for a reader. The View is sent as the difference from what it last got, and
//! records are read from the log at its own pace, so it can miss none and delay nobody.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use muster_events::protocol::{Filter, Reply, Since};
use muster_events::{Problem, PublicRecord, Seq, State, Update};
use muster_store::Store;
use tokio::sync::watch;

use crate::shared::Shared;
use crate::wire::Wire;

const PAGE_RECORDS: usize = 256;
const PROGRESS_INTERVAL: Duration = Duration::from_millis(200);

pub(super) async fn view(shared: &Shared, wire: &mut Wire, follow: bool) -> io::Result<()> {
    let mut states = shared.journal.subscribe();
    let mut sent = Arc::default();
    loop {
        let state = states.borrow_and_update().clone();
        wire.write(&Reply::Update(Update::between(&sent, &state))).await?;
        if !follow {
            return Ok(());
        }
        sent = state;
        next_change(&mut states, wire).await?;
    }
}

pub(super) async fn records(
    shared: &Arc<Shared>,
    wire: &mut Wire,
    mut since: Since,
    filter: Filter,
    follow: bool,
) -> io::Result<()> {
    let (mut states, filter) = (shared.journal.subscribe(), Arc::new(filter));
    let mut head = states.borrow_and_update().seq;
    loop {
        let filter = filter.clone();
        let page =
            shared.blocking(move |shared| page(&shared.journal.log().store, since, head, &filter));
        let (records, through) = match page.await {
            Ok(page) => page,
            Err(problem) => return wire.write(&Reply::Problem(problem)).await,
        };
        let caught_up = through >= head;
        wire.write(&Reply::Records { records, through, caught_up }).await?;
        since = Since::Seq(through);
        if caught_up {
            if !follow {
                return Ok(());
            }
            next_change(&mut states, wire).await?;
            head = states.borrow_and_update().seq;
        }
    }
}

/// The next matching records up to `head`, and the number of the last one looked at.
fn page(
    store: &Store,
    since: Since,
    head: Seq,
    filter: &Filter,
) -> Result<(Vec<PublicRecord>, Seq), Problem> {
    let after = match since {
        Since::Seq(seq) => seq,
        Since::Time(time) => store.last_before(time)?,
    };
    if after >= head {
        return Ok((Vec::new(), after));
    }
    let mut records = match filter.session {
        Some(session) => store.of_session(session, after, PAGE_RECORDS)?,
        None => store.read(after, PAGE_RECORDS)?,
    };
    // A record that State does not show yet would put its reader ahead of the View.
    records.retain(|record| record.seq <= head);
    let through = records.last().map_or(head, |record| record.seq);
    Ok((
        records.iter().map(PublicRecord::from).filter(|record| filter.passes(record)).collect(),
        through,
    ))
}

/// A subscriber has nothing more to say, so anything from it, its hanging up included, is an error.
async fn next_change(states: &mut watch::Receiver<Arc<State>>, wire: &mut Wire) -> io::Result<()> {
    tokio::select! {
        changed = states.changed() => changed.map_err(io::Error::other),
        _ = wire.read() => Err(io::ErrorKind::ConnectionAborted.into()),
    }
}

/// Tells the client which record `work` has reached. The work goes on if the client leaves.
pub(super) async fn with_progress<T: Send + 'static>(
    shared: &Arc<Shared>,
    wire: &mut Wire,
    work: impl FnOnce(&Shared, &dyn Fn(Seq)) -> T + Send + 'static,
) -> io::Result<T> {
    let (report, progress) = watch::channel(0);
    let mut working =
        std::pin::pin!(shared.blocking(move |shared| work(shared, &|done| _ = report.send(done))));
    loop {
        let done = *progress.borrow();
        wire.write(&Reply::Progress { done, total: shared.journal.state().seq }).await?;
        if let Ok(result) = tokio::time::timeout(PROGRESS_INTERVAL, &mut working).await {
            return Ok(result);
        }
    }
}
