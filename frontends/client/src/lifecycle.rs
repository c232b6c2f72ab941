//! Calls about workspaces' lives: what came of a command, listings, verdicts and checkpoints.

use std::collections::BTreeSet;

use muster_events::limits::CHECKPOINTS_MAX;
use muster_events::protocol::{Filter, Reply, Request, Since};
use muster_events::{
    Answer, Event, ListedCheckpoint, Listing, Problem, PublicRecord, SessionId, Timestamp, Verdict,
    WorkspaceId, WorkspaceView,
};

use crate::Client;
use crate::connection::unexpected;

/// What a command and its effects have logged.
#[derive(Clone, Debug, Default)]
pub struct Aftermath {
    pub events: Vec<Logged>,
    /// The workspaces and sessions that have an intent with no outcome yet.
    open: BTreeSet<(WorkspaceId, Option<SessionId>)>,
}

/// An event, and what it is about.
#[derive(Clone, Debug)]
pub struct Logged {
    pub workspace: WorkspaceId,
    pub session: Option<SessionId>,
    pub event: Event,
}

impl Aftermath {
    /// The first thing that went wrong.
    pub fn problem(&self) -> Option<Problem> {
        self.events.iter().find_map(|it| match &it.event {
            Event::WorkspaceRequestFailed { problem } | Event::SessionFailed { problem, .. } => {
                Some(problem.clone())
            }
            _ => None,
        })
    }

    /// A sentence for each thing that happened.
    pub fn account(&self) -> Vec<String> {
        self.events.iter().filter_map(|it| it.event.account(&it.workspace)).collect()
    }

    fn note(&mut self, record: &PublicRecord, is_in_batch: bool) {
        let (Some(id), Some(event)) = (record.workspace.clone(), record.event()) else { return };
        let subject = (id.clone(), record.session);
        if !is_in_batch && !self.open.contains(&subject) {
            return;
        }
        match event {
            Event::WorkspaceCloseRequested { .. }
            | Event::WorkspaceResumeRequested {}
            | Event::ChangesParkRequested { .. }
            | Event::ChangesUnparkRequested {}
            | Event::CheckpointRestoreRequested { .. }
            | Event::SessionRequested { .. } => drop(self.open.insert(subject)),
            Event::WorkspaceParked {}
            | Event::WorkspaceArchived {}
            | Event::WorkspaceReaped {}
            | Event::WorkspaceResumed {}
            | Event::WorkspaceRequestFailed { .. }
            | Event::ChangesParked { .. }
            | Event::ChangesUnparked {}
            | Event::CheckpointRestored { .. }
            | Event::SessionSpawned { .. }
            | Event::SessionFailed { .. }
            | Event::SessionClosed {} => drop(self.open.remove(&subject)),
            _ => {}
        }
        self.events.push(Logged { workspace: id, session: record.session, event });
    }
}

impl Client {
    /// Waits until all that a close, archive, reap, resume, park, restore or undo set off is over.
    pub fn aftermath(&self, answer: &Answer) -> Result<Aftermath, Problem> {
        let mut aftermath = Aftermath::default();
        let Some(mut seen) = answer.seq.map(|seq| seq - 1) else { return Ok(aftermath) };
        let (mut first, mut is_in_batch) = (None, true);
        for follow in [false, true] {
            let mut records = self.records(Since::Seq(seen), Filter::default(), follow);
            while (is_in_batch || !aftermath.open.is_empty())
                && let Some(record) = records.next().transpose()?
            {
                // The records of one command share their time and sender.
                let sender = (record.at, record.origin, record.by);
                is_in_batch &= *first.get_or_insert(sender) == sender;
                aftermath.note(&record, is_in_batch);
                seen = record.seq;
            }
            is_in_batch = false;
        }
        Ok(aftermath)
    }

    /// Notices lost folders and reaps the parked worktrees that have landed. Ask for the View after.
    pub fn listing(&self, commits: bool) -> Result<Listing, Problem> {
        match self.call(Request::Listing { commits })?.0 {
            Reply::Listing(listing) => Ok(listing),
            _ => Err(unexpected()),
        }
    }

    /// For each worktree, whether it may be reaped. Changes nothing.
    pub fn verdicts(&self) -> Result<Vec<Verdict>, Problem> {
        match self.call(Request::Verdicts)?.0 {
            Reply::Verdicts { verdicts } => Ok(verdicts),
            _ => Err(unexpected()),
        }
    }

    /// Those that can be restored, oldest first.
    pub fn checkpoints(&self, workspace: &WorkspaceView) -> Result<Vec<ListedCheckpoint>, Problem> {
        let (types, name) =
            (vec!["checkpoint.recorded".to_owned()], workspace.workspace.to_string());
        let filter = Filter { types, workspace: Some(name), ..Filter::default() };
        let mut listed = Vec::new();
        for record in
            self.records(Since::Time(Timestamp(workspace.created_at.0 - 1)), filter, false)
        {
            let record = record?;
            if let Some(Event::CheckpointRecorded { checkpoint, turn_of, prompt_text }) =
                record.event()
            {
                listed.push(ListedCheckpoint {
                    checkpoint,
                    at: record.at,
                    session: turn_of,
                    prompt_text: prompt_text.0,
                });
                listed.drain(..listed.len().saturating_sub(CHECKPOINTS_MAX as usize));
            }
        }
        Ok(listed)
    }
}
