//! Turns a holder's signals and an agent's transcript into observations.
//!
//! A new interpreter may take over at any signal, so what matters is read from the [`Session`]. What
//! it remembers only makes a verdict sooner or a reading shorter.

mod hooks;
mod look;
mod reading;
mod receipts;
#[cfg(test)]
mod tests;

use std::time::Instant;

use muster_events::{
    Activity, AgentState, Observation, Program, Progress, Session, Source, Timestamp,
};
use muster_terminal::protocol::{Delivery, Hello, Report, Reported, Signal, Status};

use self::look::Look;
use self::reading::Readings;
use self::receipts::Receipts;
use crate::adapters::Search;
use crate::transcript::{self, Ending, Failure};

pub struct Interpreter {
    status: Status,
    title: String,
    /// The title has been looked at, and has nothing more to tell.
    is_title_read: bool,
    receipts: Receipts,
    readings: Readings,
}

impl Interpreter {
    pub fn new(hello: &Hello) -> Self {
        Self {
            status: hello.status.clone(),
            title: hello.title.clone(),
            is_title_read: false,
            receipts: Receipts::default(),
            readings: Readings::default(),
        }
    }

    /// Without a signal, it looks again at what it has: after catching up, or at its deadline.
    pub fn observe(
        &mut self,
        session: &Session,
        signal: Option<&Signal>,
        now: Instant,
        clock: Timestamp,
    ) -> Vec<Observation> {
        let mut look = Look::new(session, now, clock);
        let mut new_limit = None;
        match signal {
            Some(Signal::Report(report)) => self.report(report, &mut look),
            Some(Signal::Hook(payload)) => hooks::observe(payload, &mut self.receipts, &mut look),
            Some(Signal::Title(title)) => {
                (self.title, self.is_title_read) = (title.clone(), false);
                self.read_title(&mut look);
                return look.finish();
            }
            Some(Signal::Bell) => return Vec::new(),
            Some(Signal::Status(status)) => {
                new_limit = status.limit.clone().filter(|_| status.limit != self.status.limit);
                if status.background_jobs != self.status.background_jobs {
                    look.push(Observation::Background { jobs: status.background_jobs });
                }
                self.receipts.status_changed(&self.status, status, &mut look);
                self.status = status.clone();
            }
            Some(Signal::Delivery { prompt, outcome: Delivery::Entered }) => {
                look.advance(*prompt, Progress::Written);
                if session.program == Program::Shell {
                    look.advance(
                        *prompt,
                        Progress::Submitted { source: Source::Muster, finished: true },
                    );
                }
            }
            Some(Signal::Delivery { prompt, outcome: Delivery::Impossible(reason) }) => {
                look.advance(*prompt, Progress::Failed { reason: reason.clone() });
            }
            Some(Signal::Delivery { .. } | Signal::Exited(_)) | None => {}
        }
        // Its lock file may have come a moment after the title.
        self.read_title(&mut look);
        let is_exit = matches!(signal, Some(Signal::Exited(_)));
        let is_at_rest = is_exit || self.receipts.is_at_rest(&self.status);
        self.readings.follow_prompts(is_at_rest, &mut self.receipts, &mut look);
        self.readings.follow_turns(signal, &self.status, &mut look);
        if let Some(line) = new_limit.filter(|_| !look.is_limited()) {
            let message = line.trim_start_matches(|c: char| !c.is_alphanumeric()).to_owned();
            look.fail(&Failure { message, kind: Some(muster_events::LimitKind::Usage) });
        }
        if matches!(signal, None | Some(Signal::Status(_))) {
            let Status { state, inferred, source, ref evidence, .. } = self.status;
            let evidence = evidence.as_str().into();
            look.push(Observation::Activity(Activity { state, inferred, source, evidence }));
        }
        self.receipts.settle(&self.status, is_exit, &mut look);
        look.finish()
    }

    /// When to call [`Self::observe`] without a signal. Only while evidence is awaited.
    pub fn deadline(&self, session: &Session) -> Option<Instant> {
        session.in_flight().and(self.receipts.deadline())
    }

    pub fn status(&self) -> &Status {
        &self.status
    }

    fn report(&mut self, report: &Report, look: &mut Look) {
        let ending = match report.state {
            Reported::Done => Some(Ending::Answered),
            // An error without words is left to the transcript, where there is one.
            Reported::Error if report.message.is_some() || !look.about.has_transcript => {
                let message = report.message.as_deref().unwrap_or("the agent reported an error");
                let failure = Failure { message: message.to_owned(), kind: None };
                look.fail(&failure);
                Some(Ending::Failed(failure))
            }
            _ => None,
        };
        self.receipts.reported(report, ending, look);
    }

    fn read_title(&mut self, look: &mut Look) {
        let Some(home) = look.session.agent_home.as_deref().filter(|_| !self.is_title_read) else {
            return;
        };
        let known = look.conversation.as_ref().map(|conversation| conversation.id.as_str());
        match look.adapter.titled(home, &self.title, known) {
            Some(conversation) => look.converse(conversation),
            None => self.is_title_read = self.status.state == AgentState::Working,
        }
    }
}

/// How long the session's transcript is. Evidence for the next prompt comes after that.
pub fn transcript_mark(session: &Session) -> Option<u64> {
    let path = look::transcript_of(session, session.conversation.as_ref()?, Search::Quick)?;
    Some(transcript::length(&path))
}
