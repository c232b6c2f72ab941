//! Rules for what is seen of a running session. Only a change is logged.

use super::{Batch, prompts};
use crate::limits::EVIDENCE_CHARS_MAX;
use crate::{
    Activity, AgentState, Event, Limit, Observation, Origin, Progress, PromptKind, Session,
    SessionId, Source, Text, one_line, policy,
};

pub fn observe(batch: &mut Batch, id: SessionId, observation: &Observation) {
    let Ok(session) = batch.session(id) else { return };
    // What an agent does during a turn follows from whatever began it. A script is its own cause.
    let cause = session.impetus().filter(|_| batch.origin() != Origin::Script);
    batch.because_of(cause);
    match observation {
        Observation::Activity(activity) => change_activity(batch, &session, activity),
        Observation::Conversation(seen) if session.conversation.as_ref() != Some(seen) => {
            batch.in_session(id, Event::SessionConversationChanged(seen.clone()));
        }
        Observation::Model { model, effort }
            if session.model.as_ref() != Some(model) || session.effort != *effort =>
        {
            let (model, effort) = (model.clone(), effort.clone());
            batch.in_session(id, Event::SessionModelChanged { model, effort });
        }
        Observation::Background { jobs } if session.background_jobs != *jobs => {
            batch.in_session(id, Event::SessionBackgroundChanged { jobs: *jobs });
        }
        Observation::Limit(limit) => hit_limit(batch, &session, limit),
        Observation::Error { message } if session.last_error != Some(short(message)) => {
            batch.in_session(id, Event::SessionErrorReported { message: short(message) });
        }
        Observation::Prompt { prompt, progress } => {
            let moved = prompts::advance(batch, id, *prompt, progress);
            if moved && *progress == Progress::Answered && session.limit.is_some() {
                end_limit(batch, &session, "the agent answered a prompt");
            }
        }
        _ => {}
    }
}

fn short(text: &str) -> Text {
    one_line(text, EVIDENCE_CHARS_MAX).into()
}

fn change_activity(batch: &mut Batch, session: &Session, seen: &Activity) {
    let before = &session.activity;
    let is_working = seen.state == AgentState::Working;
    if let Some(limit) = &session.limit {
        // A limit can be known while the turn that met it is still winding down, so only work
        // that begins after the agent came to rest ends it.
        match (before.state == AgentState::Limited, is_working) {
            (false, false) => return show_limit(batch, session.id, limit, seen),
            (true, true) if !seen.inferred => {
                batch.in_session(session.id, Event::SessionLimitEnded {})
            }
            _ => return,
        }
    }
    let seen = Activity { evidence: short(&seen.evidence), ..seen.clone() };
    let is_new_question = seen.state == AgentState::Waiting && seen.evidence != before.evidence;
    if seen.state == before.state && seen.inferred == before.inferred && !is_new_question {
        return;
    }
    let carried_on = is_working && !seen.inferred && session.in_flight().is_none();
    batch.in_session(session.id, Event::SessionStateChanged(seen));
    if carried_on && session.wish.is_none() && before.state != AgentState::Starting {
        cancel_recovery(batch, session);
    }
}

/// An agent that carried on by itself must not be told to again.
fn cancel_recovery(batch: &mut Batch, session: &Session) {
    let mut queue = session.queue.iter();
    if let Some(prompt) = queue.find(|p| p.kind == PromptKind::Recovery && !p.dispatched) {
        let reason = "the agent carried on without it".to_owned();
        batch.in_session(session.id, Event::PromptCancelled { prompt: prompt.id, reason });
    }
}

fn hit_limit(batch: &mut Batch, session: &Session, seen: &Limit) {
    let limit = Limit { message: short(&seen.message), ..seen.clone() };
    if session.limit.as_ref() == Some(&limit) {
        return;
    }
    batch.in_session(session.id, Event::SessionLimitHit(limit.clone()));
    if !matches!(session.activity.state, AgentState::Working | AgentState::Limited) {
        show_limit(batch, session.id, &limit, &session.activity);
    }
}

fn show_limit(batch: &mut Batch, id: SessionId, limit: &Limit, seen: &Activity) {
    let (state, evidence) = (AgentState::Limited, limit.message.clone());
    let source = if batch.origin() == Origin::Script { Source::Script } else { seen.source };
    let activity = Activity { state, inferred: false, source, evidence };
    batch.in_session(id, Event::SessionStateChanged(activity));
}

pub fn pass_limit(batch: &mut Batch, session: &Session) {
    if policy::limit_deadline(session).is_some_and(|deadline| deadline <= batch.now()) {
        end_limit(
            batch.because_of(Some(session.state_record)),
            session,
            "the limit's reset time passed",
        );
    }
}

pub fn end_limit(batch: &mut Batch, session: &Session, evidence: &str) {
    batch.in_session(session.id, Event::SessionLimitEnded {});
    if session.activity.state == AgentState::Limited {
        let idle = Activity::own(AgentState::Idle, evidence);
        batch.in_session(session.id, Event::SessionStateChanged(idle));
    }
}
