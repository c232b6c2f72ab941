//! Decides how long each span lasts: an intent until its outcome, a turn until the agent rests.
//!
//! It asks State what is still under way, so it repeats none of the rules for how things end.

use muster_events::{
    AgentState, Event, Phase, PromptId, PromptKind, Record, Session, State, WorkspaceState,
};
use serde::{Deserialize, Serialize};

use super::span::Span;
use super::traces::Trace;

/// The spans that have begun and not ended. Each stands for something in State, which bounds them.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Timeline(Vec<Span>);

impl Timeline {
    /// The spans that end with this record. `state` has it applied.
    pub fn advance(&mut self, record: &Record, trace: Trace, state: &State) -> Vec<Span> {
        let own = Span::of(record, trace, state);
        let session = record.session.and_then(|id| state.sessions.get(&id)).map(AsRef::as_ref);
        let is_next_turn = |turn: &Span| {
            turn.prompt.zip(session.and_then(awaited)).is_some_and(|(last, next)| last != next)
        };
        let is_over = |span: &mut Span| match span.is_turn {
            true => span.session == record.session && (!is_in_turn(session) || is_next_turn(span)),
            false => !is_pending(span, state),
        };
        for turn in self.0.iter_mut().filter(|span| span.is_turn && span.session == record.session)
        {
            turn.failed |= own.failed;
        }
        let mut ended: Vec<_> = self.0.extract_if(.., is_over).collect();
        for span in &mut ended {
            span.end = record.at;
            span.outcome = Some(own.kind.clone());
            span.failed |= own.failed;
        }
        if let Some(session) = session {
            self.begin_turn(session, &own);
        }
        let is_intent = match record.event {
            Event::PromptQueued { .. } => true,
            _ => own.prompt.is_none(),
        };
        if is_intent && is_pending(&own, state) {
            self.0.push(own)
        } else {
            ended.push(own)
        }
        ended
    }

    fn begin_turn(&mut self, session: &Session, record: &Span) {
        let prompt = awaited(session);
        let turn = || Span { is_turn: true, prompt, detail: None, ..record.clone() };
        match self.0.iter_mut().find(|span| span.is_turn && span.session == Some(session.id)) {
            // An agent can be seen at work before the log has the prompt that set it going.
            Some(open) if open.prompt.is_none() && prompt.is_some() => {
                *open = Span { start: open.start, ..turn() };
            }
            None if prompt.is_some() || session.state() == AgentState::Working => {
                self.0.push(turn());
            }
            _ => {}
        }
    }
}

/// The span's record asked for something that has not yet happened.
fn is_pending(span: &Span, state: &State) -> bool {
    let Some(session) = span.session else {
        let mut workspaces = state.workspaces.values();
        return span.workspace == Some(span.seq)
            && workspaces.any(|it| it.intent == span.seq && it.state == WorkspaceState::Creating);
    };
    state.sessions.get(&session).is_some_and(|session| match span.prompt {
        Some(prompt) => session.queue.iter().any(|queued| queued.id == prompt),
        None => {
            session.intent == span.seq
                && (session.phase == Phase::Spawning || session.wish.is_some())
        }
    })
}

/// A question to the person is part of the turn that asks it.
fn is_in_turn(session: Option<&Session>) -> bool {
    session.is_some_and(|session| {
        matches!(session.state(), AgentState::Working | AgentState::Waiting)
            || awaited(session).is_some()
    })
}

/// The prompt that an agent has been given and has not answered. A short turn may show no more.
fn awaited(session: &Session) -> Option<PromptId> {
    let is_agent = session.program.agent().is_some() && matches!(session.phase, Phase::Running(_));
    let prompt = session.in_flight().filter(|prompt| prompt.kind != PromptKind::Command)?;
    is_agent.then_some(prompt.id)
}
