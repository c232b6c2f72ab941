//! The one batch of records with which a rewritten log says what was done to it.

use muster_events::{
    Command, Envelope, Event, Input, Origin, Problem, Record, Seq, SessionId, State, Timestamp,
    WorkspaceId, apply, decide,
};
use muster_store::Store;

use crate::Error;

pub struct Tail {
    pub state: State,
    records: Vec<Record>,
    at: Timestamp,
}

impl Tail {
    /// `first` is the cause of whatever follows without one of its own.
    pub fn new(state: State, now: Timestamp, first: Event) -> Self {
        let mut tail = Self { at: now.max(state.at), state, records: Vec::new() };
        tail.push(None, None, first);
        tail
    }

    pub fn push(
        &mut self,
        workspace: Option<&WorkspaceId>,
        session: Option<SessionId>,
        event: Event,
    ) {
        self.push_because(self.first(), workspace, session, event);
    }

    pub fn push_because(
        &mut self,
        cause: Option<Seq>,
        workspace: Option<&WorkspaceId>,
        session: Option<SessionId>,
        event: Event,
    ) {
        let record = Record {
            seq: self.state.seq + 1,
            at: self.at,
            origin: Origin::User,
            by: None,
            cause,
            key: None,
            ends_batch: false,
            workspace: workspace.cloned(),
            session,
            event,
        };
        apply(&mut self.state, &record);
        self.records.push(record);
    }

    pub fn command(&mut self, command: Command) -> Result<(), Problem> {
        self.decide(Input::Command(command, Box::default()))
    }

    pub fn decide(&mut self, input: Input) -> Result<(), Problem> {
        let envelope = Envelope { input, origin: Origin::User, by: None, key: None };
        for record in decide(&self.state, &envelope, self.at)?.records {
            let record =
                Record { cause: record.cause.or(self.first()), ends_batch: false, ..record };
            apply(&mut self.state, &record);
            self.records.push(record);
        }
        Ok(())
    }

    pub fn append_to(mut self, store: &Store) -> Result<State, Error> {
        if let Some(last) = self.records.last_mut() {
            last.ends_batch = true;
        }
        store.append(&self.records)?;
        Ok(self.state)
    }

    fn first(&self) -> Option<Seq> {
        self.records.first().map(|first| first.seq)
    }
}
