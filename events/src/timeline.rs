//! What each session was doing, from one moment until now.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::limits::TIMELINE_SPANS_MAX;
use crate::{AgentState, Record, SessionId, SessionView, State, Timestamp, WorkspaceId, apply};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Timeline {
    /// Later than was asked for, where the log is younger or the spans were too many.
    pub since: Timestamp,
    pub until: Timestamp,
    /// One for each session that ran in that time, closed or not.
    pub lanes: Vec<Lane>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Lane {
    pub session: SessionId,
    pub workspace: WorkspaceId,
    /// `None` for a shell or a command.
    pub agent: Option<String>,
    /// Oldest first, with gaps where it did not run.
    pub spans: Vec<Span>,
}

/// A stretch of time in one state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Span {
    pub state: AgentState,
    pub since: Timestamp,
    /// `None` while it lasts.
    pub until: Option<Timestamp>,
}

/// Builds a [`Timeline`] from the State at its start and the records after that.
pub struct Chronicler {
    state: State,
    since: Timestamp,
    lanes: BTreeMap<SessionId, Lane>,
    lasting: BTreeMap<SessionId, Span>,
    /// In the order of their ends.
    ended: VecDeque<(SessionId, Span)>,
}

impl Chronicler {
    pub fn new(state: State, since: Timestamp) -> Self {
        let sessions: Vec<_> = state.sessions.keys().copied().collect();
        let (lanes, lasting, ended) = Default::default();
        let mut chronicler = Self { state, since, lanes, lasting, ended };
        sessions.into_iter().for_each(|session| chronicler.follow(session, since));
        chronicler
    }

    pub fn take(&mut self, record: &Record) {
        apply(&mut self.state, record);
        if let Some(session) = record.session {
            self.follow(session, record.at);
        }
    }

    pub fn finish(mut self, now: Timestamp) -> Timeline {
        for (session, span) in self.ended.into_iter().chain(self.lasting) {
            let span = Span { since: span.since.max(self.since), ..span };
            self.lanes.entry(session).and_modify(|lane| lane.spans.push(span));
        }
        let lanes = self.lanes.into_values().filter(|lane| !lane.spans.is_empty()).collect();
        Timeline { since: self.since, until: now.max(self.state.at).max(self.since), lanes }
    }

    fn follow(&mut self, id: SessionId, at: Timestamp) {
        let session = self.state.sessions.get(&id);
        let state = session.map(|it| it.state()).filter(|state| *state != AgentState::Exited);
        if state == self.lasting.get(&id).map(|span| span.state) {
            return;
        }
        if let Some(span) = self.lasting.remove(&id).filter(|span| span.since < at) {
            self.ended.push_back((id, Span { until: Some(at), ..span }));
        }
        if self.ended.len() > TIMELINE_SPANS_MAX {
            self.since = self.ended.pop_front().and_then(|(_, span)| span.until).unwrap_or(at);
        }
        if let Some((session, state)) = session.zip(state) {
            self.lasting.insert(id, Span { state, since: at, until: None });
            self.lanes.entry(id).or_insert_with(|| {
                let SessionView { workspace, agent, .. } = SessionView::of(session);
                Lane { session: id, workspace, agent, spans: Vec::new() }
            });
        }
    }
}
