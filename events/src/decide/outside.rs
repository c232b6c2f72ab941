//! Rules for what the observer sees: what is worth a record, and that no turn gets two.

use super::Batch;
use crate::limits::{OBSERVED_TURNS_MAX, OBSERVED_WINDOW, OUTSIDE_CONVERSATIONS_MAX};
use crate::{
    AgentState, Conversation, Event, Outside, Problem, Session, SessionId, Sighting, State,
    TurnUsage,
};

/// `sightings` are all of this agent's recent conversations, newest first.
pub fn observe(batch: &mut Batch, agent: &str, sightings: &[Sighting]) {
    let is_seen = |it: &Outside| sightings.iter().any(|s| s.seen.conversation == it.conversation);
    let known = batch.state().observed.clone();
    for gone in known.outside.values().filter(|it| it.agent == agent && !is_seen(it)) {
        follow(batch, &Outside { state: AgentState::Exited, ..Outside::clone(gone) });
    }
    let mut room = OBSERVED_TURNS_MAX;
    for Sighting { seen, turns } in sightings {
        let session = owner(batch.state(), &seen.conversation).map(|session| session.id);
        if session.is_none() && may_be_ours(batch.state(), seen) {
            continue;
        }
        if session.is_none() {
            follow(batch, seen);
        }
        for turn in turns {
            if room > 0 && record_usage(batch, session, agent, &seen.conversation, turn) {
                room -= 1;
            }
        }
    }
}

/// Logs a turn unless it is logged already, or too old to tell. Says whether it did.
fn record_usage(
    batch: &mut Batch,
    session: Option<SessionId>,
    agent: &str,
    conversation: &str,
    turn: &TurnUsage,
) -> bool {
    let is_logged = batch.state().observed.turns.contains_key(turn.id.as_str());
    if is_logged || batch.now().since(turn.at) > OBSERVED_WINDOW {
        return false;
    }
    let (agent, conversation) = (agent.to_owned(), conversation.to_owned());
    let event = Event::UsageRecorded { agent, conversation, turn: turn.clone() };
    match session.and_then(|id| batch.session(id).ok()) {
        Some(session) => batch.because_of(session.impetus()).in_session(session.id, event),
        None => batch.because_of(None).in_fleet(event),
    }
    true
}

/// Gives a new session the conversation that it is to carry on.
pub fn resume(batch: &mut Batch, id: SessionId, wanted: &Conversation) -> Result<(), Problem> {
    if let Some(other) = owner(batch.state(), &wanted.id).filter(|it| !it.state().has_ended()) {
        return Err(Problem::new(format!("Session {} already has this conversation", other.id))
            .hint(format!("Go there: muster attach {}", other.id)));
    }
    batch.in_session(id, Event::SessionConversationChanged(wanted.clone()));
    Ok(())
}

fn follow(batch: &mut Batch, seen: &Outside) {
    let Outside { agent, conversation, state, since, .. } = seen.clone();
    let observed = &batch.state().observed;
    let was_ours = observed.released.get(&conversation).is_some_and(|at| since <= *at);
    let event = match observed.outside.get(&Outside::key(&agent, &conversation)) {
        Some(known) if known.state == state => return,
        Some(_) => Event::ConversationStateChanged { agent, conversation, state },
        None if state.has_ended() || was_ours => return,
        None if observed.outside.len() >= OUTSIDE_CONVERSATIONS_MAX => return,
        None => Event::ConversationAppeared(seen.clone()),
    };
    batch.because_of(None).in_fleet(event);
}

fn owner<'a>(state: &'a State, conversation: &str) -> Option<&'a Session> {
    let has_it = |it: &&Session| it.conversation.as_ref().is_some_and(|it| it.id == conversation);
    state.sessions.values().rev().map(AsRef::as_ref).find(has_it)
}

/// Some agents write a conversation a moment before they tell muster that it is theirs.
fn may_be_ours(state: &State, seen: &Outside) -> bool {
    let is_known =
        state.observed.outside.contains_key(&Outside::key(&seen.agent, &seen.conversation));
    let is_candidate = |session: &Session| {
        let folder = state.workspaces.get(&session.workspace).map(|it| &it.site.path);
        session.conversation.is_none()
            && !session.state().has_ended()
            && session.created_at <= seen.since
            && session.program.agent() == Some(&seen.agent)
            && folder == seen.cwd.as_ref()
    };
    !is_known && state.sessions.values().any(|session| is_candidate(session))
}
