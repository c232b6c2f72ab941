//! The conversations of agents that muster did not start, and the turns that it has logged.
//!
//! Only the last half hour is kept. Everything older is in the agents' own files.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::limits::OBSERVED_WINDOW;
use crate::{AgentState, Change, Event, Record, State, Timestamp, Tokens, differences};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Observed {
    /// By [`Outside::key`].
    pub outside: BTreeMap<String, Arc<Outside>>,
    /// When each logged turn was taken, by its id.
    pub turns: BTreeMap<Arc<str>, Timestamp>,
    /// When a session let go of each of these conversations, which does not make it an outside one.
    pub released: BTreeMap<String, Timestamp>,
}

/// A conversation that is going on outside muster.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outside {
    pub agent: String,
    pub conversation: String,
    pub profile: Option<String>,
    pub cwd: Option<PathBuf>,
    /// `working` or `idle`, or `waiting` where the agent's hooks report that.
    pub state: AgentState,
    pub since: Timestamp,
}

/// A recent conversation, whoever started it, as the observer sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Its `since` is when it was last written, and its `state` may be `exited`.
    pub seen: Outside,
    pub turns: Vec<TurnUsage>,
}

/// What one request to a model used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TurnUsage {
    /// The provider's message or response id, where there is one. No id is logged twice.
    pub id: String,
    pub at: Timestamp,
    pub model: Option<String>,
    pub tokens: Tokens,
}

impl Outside {
    pub fn key(agent: &str, conversation: &str) -> String {
        format!("{agent}/{conversation}")
    }
}

impl Observed {
    pub(crate) fn changes_since(&self, before: &Self) -> Vec<Change> {
        let change = |(key, item): (&String, Option<&Outside>)| match item {
            Some(item) => Change::Outside(item.clone()),
            None => Change::OutsideGone { key: key.clone() },
        };
        differences(&before.outside, &self.outside).map(change).collect()
    }
}

/// Runs before a session is changed or closed, to see which conversation it had.
pub(crate) fn apply(state: &mut State, record: &Record) {
    let is_recent = |at: &mut Timestamp| record.at.since(*at) <= OBSERVED_WINDOW;
    match &record.event {
        Event::ConversationAppeared(outside) => {
            let key = Outside::key(&outside.agent, &outside.conversation);
            Arc::make_mut(&mut state.observed).outside.insert(key, Arc::new(outside.clone()));
        }
        Event::ConversationStateChanged { agent, conversation, state: new } => {
            let outside = &mut Arc::make_mut(&mut state.observed).outside;
            let key = Outside::key(agent, conversation);
            if new.has_ended() {
                outside.remove(&key);
            } else if let Some(it) = outside.get_mut(&key).map(Arc::make_mut) {
                (it.state, it.since) = (*new, record.at);
            }
        }
        Event::UsageRecorded { turn, .. } => {
            let turns = &mut Arc::make_mut(&mut state.observed).turns;
            turns.retain(|_, at| is_recent(at));
            turns.insert(turn.id.as_str().into(), turn.at);
        }
        Event::SessionConversationChanged(_) | Event::SessionClosed {} => {
            let session = record.session.and_then(|id| state.sessions.get(&id));
            let observed = Arc::make_mut(&mut state.observed);
            observed.released.retain(|_, at| is_recent(at));
            let had = session.and_then(|session| session.conversation.as_ref());
            observed.released.extend(had.map(|had| (had.id.clone(), record.at)));
            if let Event::SessionConversationChanged(taken) = &record.event {
                observed.outside.retain(|_, outside| outside.conversation != taken.id);
            }
        }
        _ => {}
    }
}
