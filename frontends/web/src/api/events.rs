//! The fleet as server-sent events: a snapshot, then each record and what it changed.
//!
//! Records are read from the log at the reader's pace, so it misses none. An event's id is the
//! record up to which the reader then has them all.

use std::collections::VecDeque;
use std::sync::Arc;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use axum::response::sse::Event;
use muster_client::{Filter, History, ProblemKind, Seq, SessionId, View};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::fleet::{self, Snapshot};
use super::{event, event_stream};
use crate::app::App;
use crate::extract::{Query, malformed};
use crate::failure::Failure;
use crate::openapi::published;

pub const LAST_EVENT_ID: &str = "Last-Event-ID";
const PAGE_RECORDS: usize = 64;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Wanted {
    /// Only records of these types: patterns such as `prompt.*`, between commas.
    #[serde(rename = "type")]
    types: Option<String>,
    /// Only this workspace's records.
    workspace: Option<String>,
    /// Only this session's records.
    #[schemars(with = "Option<published::SessionId>")]
    session: Option<SessionId>,
}

/// The daemon has gone, or is back. The stream lasts through both.
#[derive(Serialize, JsonSchema)]
pub struct Daemon {
    running: bool,
}

struct Follower {
    app: App,
    filter: Filter,
    unsent: VecDeque<Event>,
    /// What the reader has, once `unsent` is empty.
    view: Arc<View>,
    through: Seq,
    has_daemon: bool,
    has_failed: bool,
}

pub async fn follow(
    State(app): State<App>,
    Query(Wanted { types, workspace, session }): Query<Wanted>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    let last = headers.get(LAST_EVENT_ID).map(|id| {
        let seq = id.to_str().ok().and_then(|id| id.parse::<Seq>().ok());
        seq.ok_or_else(|| malformed(format!("{LAST_EVENT_ID} must be a record's number")))
    });
    let view = match app.view().await {
        Ok(view) => Arc::new(view),
        Err(_) => app.last_view(),
    };
    // A number beyond the end is from a log that has been replaced.
    let through = last.transpose()?.map_or(view.seq, |last| last.min(view.seq));
    let types = types.iter().flat_map(|types| types.split(',')).map(str::to_owned).collect();
    let snapshot = event("snapshot", &Snapshot::of_now(View::clone(&view)));
    let follower = Follower {
        app,
        filter: Filter { types, workspace, session, ..Filter::default() },
        unsent: [snapshot.id(through.to_string())].into(),
        view,
        through,
        has_daemon: true,
        has_failed: false,
    };
    Ok(event_stream(futures_util::stream::unfold(follower, async |mut follower| {
        Some((follower.next().await?, follower))
    })))
}

impl Follower {
    async fn next(&mut self) -> Option<Event> {
        while self.unsent.is_empty() && !self.has_failed {
            if !self.advance().await {
                self.app.live.changed().await.ok()?;
            }
        }
        self.unsent.pop_front()
    }

    /// Takes one step towards the present. `false` if there is none to take now.
    async fn advance(&mut self) -> bool {
        let live = self.app.live.borrow_and_update().clone();
        if live.has_daemon != self.has_daemon {
            self.has_daemon = live.has_daemon;
            self.unsent.push_back(event("daemon", &Daemon { running: live.has_daemon }));
            if live.has_daemon && live.view.seq < self.view.seq {
                // It came back with another log.
                (self.through, self.view) = (self.through.min(live.view.seq), live.view.clone());
                let snapshot = event("snapshot", &Snapshot::of_now(View::clone(&live.view)));
                self.unsent.push_back(snapshot.id(self.through.to_string()));
            }
            return true;
        }
        let head = live.view.seq.max(self.view.seq);
        if live.has_daemon && self.through < head && !self.read_records(head).await {
            return self.has_failed;
        }
        if live.view.seq > self.view.seq && (self.through >= head || !live.has_daemon) {
            let update = fleet::update(&self.view, &live.view);
            if !update.changes.is_empty() {
                self.unsent.push_back(event("update", &update));
            }
            self.view = live.view;
        }
        !self.unsent.is_empty()
    }

    /// Queues one page of those up to `head`. `false` if they cannot be read.
    async fn read_records(&mut self, head: Seq) -> bool {
        let (after, filter) = (self.through, self.filter.clone());
        match self.app.ask(move |client| client.after(after, filter, PAGE_RECORDS)).await {
            Ok(mut records) => {
                records.retain(|record| record.seq <= head);
                self.through = records.get(PAGE_RECORDS - 1).map_or(head, |last| last.seq);
                let told = records.iter().map(|it| event("record", it).id(it.seq.to_string()));
                self.unsent.extend(told);
                return true;
            }
            // The next daemon is asked again.
            Err(Failure(_, problem)) if problem.kind == ProblemKind::Unavailable => {}
            Err(Failure(_, problem)) => {
                // They are archived, say. The id lets a reader that comes back start after them.
                self.unsent.push_back(event("problem", &problem).id(head.to_string()));
                self.has_failed = true;
            }
        }
        false
    }
}
