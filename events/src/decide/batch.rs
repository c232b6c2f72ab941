//! The records of one decision. Each is applied as it is added, so later rules see its result.

use std::borrow::Cow;
use std::sync::Arc;

use super::Decision;
use crate::{
    Answer, Envelope, Event, Origin, Problem, PromptId, Record, Seq, Session, SessionId, State,
    Timestamp, Workspace, WorkspaceId, apply, find,
};

pub(super) struct Batch<'a> {
    state: Cow<'a, State>,
    envelope: &'a Envelope,
    at: Timestamp,
    records: Vec<Record>,
    cause: Option<Seq>,
    about: Option<WorkspaceId>,
}

impl<'a> Batch<'a> {
    pub fn new(state: &'a State, envelope: &'a Envelope, now: Timestamp) -> Self {
        let at = now.max(state.at);
        // An agent's command follows from whatever set that agent going.
        let sender = envelope.by.filter(|_| envelope.origin == Origin::Agent);
        let cause = sender.and_then(|id| state.sessions.get(&id)?.impetus());
        let state = Cow::Borrowed(state);
        Self { state, envelope, at, records: Vec::new(), cause, about: None }
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub fn now(&self) -> Timestamp {
        self.at
    }

    pub fn origin(&self) -> Origin {
        self.envelope.origin
    }

    /// The session that the command came from.
    pub fn by(&self) -> Option<SessionId> {
        self.envelope.by
    }

    pub fn session(&self, id: SessionId) -> Result<Arc<Session>, Problem> {
        let found = self.state.sessions.get(&id).cloned();
        found.ok_or_else(|| find::no_session(id, self.state.session_count))
    }

    pub fn workspace(&self, id: &WorkspaceId) -> Result<Arc<Workspace>, Problem> {
        self.state.workspace(id).cloned()
    }

    /// The id that the next session gets.
    pub fn next_session_id(&self) -> SessionId {
        SessionId(self.state.session_count + 1)
    }

    /// The id that the next prompt gets. A message is logged before its prompt, and names it.
    pub fn next_prompt_id(&self) -> PromptId {
        PromptId(self.state.prompt_count + 1)
    }

    /// Names the cause of the next record. Otherwise it is the record before, within a batch.
    pub fn because_of(&mut self, cause: Option<Seq>) -> &mut Self {
        self.cause = cause;
        self
    }

    /// Names the workspace in the answer even if no record follows.
    pub fn about(&mut self, workspace: &WorkspaceId) {
        self.about = Some(workspace.clone());
    }

    pub fn in_fleet(&mut self, event: Event) {
        self.push(None, None, event);
    }

    pub fn in_workspace(&mut self, workspace: &WorkspaceId, event: Event) {
        self.push(Some(workspace.clone()), None, event);
    }

    /// A step of a prompt is caused by its step before, so that its records form one chain.
    pub fn in_session(&mut self, id: SessionId, event: Event) {
        let Some(session) = self.state.sessions.get(&id) else { return };
        if let Some(prompt) = event.prompt().and_then(|prompt| session.prompt(prompt)) {
            self.cause = Some(prompt.latest);
        }
        self.push(Some(session.workspace.clone()), Some(id), event);
    }

    pub fn push(
        &mut self,
        workspace: Option<WorkspaceId>,
        session: Option<SessionId>,
        event: Event,
    ) {
        let record = Record {
            seq: self.state.seq + 1,
            at: self.at,
            origin: self.envelope.origin,
            by: self.envelope.by,
            cause: self.cause,
            key: self.envelope.key.clone(),
            ends_batch: false,
            workspace,
            session,
            event,
        };
        apply(self.state.to_mut(), &record);
        self.cause = Some(record.seq);
        self.records.push(record);
    }

    pub fn finish(mut self) -> Decision {
        if let Some(last) = self.records.last_mut() {
            last.ends_batch = true;
        }
        let mut answer = Answer::of(&self.records);
        answer.workspace = answer.workspace.or(self.about);
        let state = match self.state {
            Cow::Owned(state) => Some(state),
            Cow::Borrowed(_) => None,
        };
        Decision { records: self.records, state, answer }
    }
}
