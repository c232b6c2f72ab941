//! Tells which texts hold, or quote, one that is to be forgotten.
//!
//! The verdict depends on a text's words alone. So erasing from the records and then replaying
//! gives the same State as replaying and then erasing from State.

use std::collections::HashSet;
use std::sync::Arc;

use muster_events::limits::{FORGET_QUOTE_LENGTH_MIN, FORGET_SEARCH_CHARS_MIN};
use muster_events::{Event, State, Text, one_line};

pub struct Needle {
    pub text: String,
    /// As evidence would have it: on one line.
    folded: String,
    runs: HashSet<[u8; FORGET_QUOTE_LENGTH_MIN]>,
}

impl Needle {
    pub fn new(text: &str) -> Self {
        let folded = one_line(text, usize::MAX);
        let runs = folded.as_bytes().array_windows().copied().collect();
        Self { text: text.trim().to_owned(), folded, runs }
    }

    pub fn is_searchable(&self) -> bool {
        self.folded.chars().nth(FORGET_SEARCH_CHARS_MIN - 1).is_some()
    }

    pub fn is_in_prompt(&self, text: &str) -> bool {
        match self.is_searchable() {
            true => text.contains(&self.text) || one_line(text, usize::MAX).contains(&self.folded),
            false => !text.is_empty() && text.trim() == self.text,
        }
    }

    /// Evidence is cut short, so a part of the text counts too.
    pub fn is_in_evidence(&self, text: &str) -> bool {
        self.is_in_prompt(text)
            || text.as_bytes().array_windows().any(|run| self.runs.contains(run))
    }

    pub fn is_in_event(&self, event: &mut Event) -> bool {
        match event {
            Event::PromptQueued { text, .. }
            | Event::BlockerReported { reason: text, .. }
            | Event::NotePosted { text, .. }
            | Event::QuestionAsked { text, .. }
            | Event::QuestionAnswered { text, .. } => self.is_in_prompt(text),
            other => other.text_mut().is_some_and(|text| self.is_in_evidence(text)),
        }
    }

    /// Returns how many texts that emptied.
    pub fn erase_from(&self, state: &mut State) -> u64 {
        let mut erased = 0;
        for text in Arc::make_mut(&mut state.bus).texts_mut().filter(|it| self.is_in_prompt(it)) {
            *text = Text::default();
            erased += 1;
        }
        for text in state.inbox.texts_mut().filter(|it| self.is_in_evidence(it)) {
            *text = Text::default();
            erased += 1;
        }
        for session in state.sessions.values_mut().map(Arc::make_mut) {
            let prompts = session.queue.iter_mut().chain(&mut session.finished);
            let prompts = prompts.map(|prompt| &mut prompt.text).filter(|it| self.is_in_prompt(it));
            let evidence = [&mut session.activity.evidence]
                .into_iter()
                .chain(session.limit.as_mut().map(|limit| &mut limit.message))
                .chain(&mut session.last_error)
                .filter(|text| self.is_in_evidence(text));
            for text in prompts.chain(evidence) {
                *text = Text::default();
                erased += 1;
            }
        }
        erased
    }
}
