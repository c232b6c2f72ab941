//! One call's observations, and the session as it will be once they are logged.

use std::path::PathBuf;
use std::time::Instant;

use jiff::tz::TimeZone;
use muster_events::{
    Conversation, Limit, LimitKind, Observation, Progress, Prompt, PromptId, PromptStatus, Session,
    Timestamp,
};

use crate::adapters::{About, Adapter, Search, adapter};
use crate::limit;
use crate::transcript::Failure;

pub struct Look<'a> {
    pub session: &'a Session,
    pub adapter: &'static dyn Adapter,
    pub about: About,
    pub now: Instant,
    pub conversation: Option<Conversation>,
    clock: Timestamp,
    limit: Option<Limit>,
    observations: Vec<Observation>,
}

/// How far a prompt has got, as far as evidence is concerned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The holder has it. A person may send it before the holder does.
    Dispatched,
    Written,
    Submitted,
    Unconfirmed,
}

impl<'a> Look<'a> {
    pub fn new(session: &'a Session, now: Instant, clock: Timestamp) -> Self {
        let adapter = adapter(session.program.agent().unwrap_or_default());
        Self {
            session,
            adapter,
            about: adapter.about(),
            now,
            conversation: session.conversation.clone(),
            clock,
            limit: session.limit.clone(),
            observations: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Observation> {
        self.observations
    }

    pub fn push(&mut self, observation: Observation) {
        self.observations.push(observation);
    }

    pub fn advance(&mut self, prompt: PromptId, progress: Progress) {
        self.push(Observation::Prompt { prompt, progress });
    }

    pub fn converse(&mut self, conversation: Conversation) {
        if self.conversation.as_ref() != Some(&conversation) {
            self.conversation = Some(conversation.clone());
            self.push(Observation::Conversation(conversation));
        }
    }

    /// The conversation's transcript, which is noted when it is first found.
    pub fn transcript(&mut self) -> Option<PathBuf> {
        let conversation = self.conversation.clone().filter(|_| self.about.has_transcript)?;
        let path = transcript_of(self.session, &conversation, Search::Quick)?;
        self.converse(Conversation { transcript: Some(path.clone()), ..conversation });
        Some(path)
    }

    pub fn is_limited(&self) -> bool {
        self.limit.is_some()
    }

    /// One limit is told of by several sources, each in its own words, and is observed once.
    pub fn fail(&mut self, failure: &Failure) {
        let message = failure.message.as_str();
        let Some(kind) = limit::kind_of(message).or(failure.kind) else {
            return self.push(Observation::Error { message: message.into() });
        };
        let is_known = self.limit.as_ref().is_some_and(|known| *known.message == *message);
        let resets_at = limit::reset_time(message, self.clock, &TimeZone::system());
        let is_same = |known: &Limit| {
            known.kind == kind && (resets_at.is_none() || known.resets_at == resets_at)
        };
        if !is_known && !self.limit.as_ref().is_some_and(is_same) {
            let resumes_itself =
                self.about.resumes_itself && kind == LimitKind::Usage && resets_at.is_some();
            let limit = Limit { kind, message: message.into(), resets_at, resumes_itself };
            self.limit = Some(limit.clone());
            self.push(Observation::Limit(limit));
        }
    }

    /// The prompts that evidence could be about, the likeliest first.
    pub fn prompts(&self) -> Vec<(&'a Prompt, Stage)> {
        let session = self.session;
        let finished = session.finished.last().filter(|_| session.in_flight().is_none());
        let prompts = session.queue.iter().chain(finished);
        prompts.filter_map(|prompt| Some((prompt, self.stage(prompt)?))).collect()
    }

    pub fn in_flight(&self) -> Option<(&'a Prompt, Stage)> {
        let mut prompts = self.prompts().into_iter();
        prompts.find(|(_, stage)| matches!(stage, Stage::Written | Stage::Submitted))
    }

    fn stage(&self, prompt: &Prompt) -> Option<Stage> {
        let logged = match prompt.status {
            PromptStatus::Unconfirmed => Some(Stage::Unconfirmed),
            _ if prompt.finished => None,
            PromptStatus::Written => Some(Stage::Written),
            PromptStatus::Submitted => Some(Stage::Submitted),
            _ => prompt.dispatched.then_some(Stage::Dispatched),
        };
        self.observations.iter().fold(logged, |stage, observation| match observation {
            Observation::Prompt { prompt: id, progress } if *id == prompt.id => match progress {
                Progress::Written if stage == Some(Stage::Dispatched) => Some(Stage::Written),
                Progress::Written => stage,
                Progress::Submitted { finished: false, .. } => Some(Stage::Submitted),
                _ => None,
            },
            _ => stage,
        })
    }
}

pub fn transcript_of(
    session: &Session,
    conversation: &Conversation,
    search: Search,
) -> Option<PathBuf> {
    conversation.transcript.clone().or_else(|| {
        let adapter = adapter(session.program.agent()?);
        adapter.find_transcript(session.agent_home.as_deref()?, &conversation.id, search)
    })
}
