//! The bus: what agents post for each other, ask of each other, and are to each other.
//!
//! A note or a question is named after the record that made it, so `muster why 41` explains `n41`.

mod apply;
mod blocker;
mod epic;
mod graph;
mod note;
mod question;
mod role;
mod words;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub(crate) use apply::apply;
pub use blocker::{Blocked, Blocker, BlockerKind};
pub use epic::{Epic, EpicIssue, IssueStatus};
pub(crate) use note::describe;
pub use note::{Note, NoteFilter, NoteScope};
pub use question::{Question, QuestionStatus};
pub use role::Role;

use crate::{Change, NoteId, QuestionId, SessionId, Text, Timestamp, differences};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bus {
    pub notes: BTreeMap<NoteId, Arc<Note>>,
    /// The pending ones, and the latest that have ended.
    pub questions: BTreeMap<QuestionId, Arc<Question>>,
    /// The roles that were given or taken away. Other sessions have their workspace's.
    pub roles: BTreeMap<SessionId, Option<Role>>,
    /// Oldest first.
    pub blockers: Vec<Blocker>,
    /// What still counts towards the rate limit, oldest first.
    pub traffic: Vec<Message>,
}

/// A notice or a question, as the rate limit sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Message {
    pub at: Timestamp,
    pub from: Option<SessionId>,
    pub to: SessionId,
}

impl Bus {
    pub fn pending(&self) -> impl Iterator<Item = &Question> {
        self.questions.values().map(Arc::as_ref).filter(|question| question.is_pending())
    }

    /// Every free text, to forget or redact.
    pub fn texts_mut(&mut self) -> impl Iterator<Item = &mut Text> {
        let notes = self.notes.values_mut().map(|note| &mut Arc::make_mut(note).text);
        let questions = self.questions.values_mut().map(Arc::make_mut);
        let notes = notes.chain(self.blockers.iter_mut().map(|blocker| &mut blocker.reason));
        notes.chain(questions.flat_map(|it| [&mut it.text].into_iter().chain(&mut it.answer)))
    }

    pub(crate) fn changes(before: &Arc<Self>, after: &Arc<Self>) -> Vec<Change> {
        if Arc::ptr_eq(before, after) {
            return Vec::new();
        }
        let notes = differences(&before.notes, &after.notes).map(|(id, item)| {
            item.map_or(Change::NoteGone { note: *id }, |note| Change::Note(note.clone()))
        });
        let questions = differences(&before.questions, &after.questions).map(|(id, item)| {
            item.map_or(Change::QuestionGone { question: *id }, |it| Change::Question(it.clone()))
        });
        notes.chain(questions).collect()
    }
}
