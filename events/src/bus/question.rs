//! A question from one agent to another, and the ways in which it ends.

use serde::{Deserialize, Serialize};

use crate::{PromptId, PromptStatus, QuestionId, SessionId, State, Text, Timestamp};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Question {
    pub question: QuestionId,
    pub asked_at: Timestamp,
    /// `None` for a question from outside any session.
    pub from: Option<SessionId>,
    pub to: SessionId,
    pub text: Text,
    /// The prompt that carries it.
    pub prompt: PromptId,
    pub deadline: Timestamp,
    /// Its asker waits in a call until then. Whatever ends it later is sent as a prompt.
    pub awaited_until: Option<Timestamp>,
    pub status: QuestionStatus,
    pub answer: Option<Text>,
    /// Why it failed.
    pub reason: Option<String>,
    /// The prompt that tells its asker how it ended.
    pub outcome_prompt: Option<PromptId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(remote = "QuestionStatus", rename_all = "snake_case")]
pub enum QuestionStatus {
    Pending,
    Answered,
    TimedOut,
    Failed,
}

crate::open_enum!(QuestionStatus, otherwise Failed);

impl Question {
    pub fn is_pending(&self) -> bool {
        self.status == QuestionStatus::Pending
    }

    /// Why no answer can come, or be heard. A session that restarts has not ended.
    pub(crate) fn failure(&self, state: &State) -> Option<String> {
        let live = |id| state.sessions.get(&id).filter(|session| !session.state().has_ended());
        let Some(target) = live(self.to) else {
            return Some(format!("{} ended before it answered", self.to));
        };
        match target.prompt(self.prompt).map(|prompt| prompt.status) {
            Some(PromptStatus::Failed) => Some(format!("{} could not be delivered", self.prompt)),
            Some(PromptStatus::Cancelled) => Some(format!("{} was cancelled", self.prompt)),
            _ => (self.from.filter(|id| live(*id).is_none()))
                .map(|asker| format!("{asker}, which asked it, has ended")),
        }
    }
}
