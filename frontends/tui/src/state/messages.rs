//! What muster has to say: one message on the screen, and the latest ones in a list.
//!
//! A message stays until the user moves on. Only a brief one has a timer.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use muster_events::Problem;
use muster_events::limits::MESSAGES_MAX;

/// How long a brief message shows, and how long any message outlasts typing in a terminal.
const READING_TIME: Duration = Duration::from_secs(4);

#[derive(Debug, Default)]
pub struct Messages {
    /// Oldest first.
    all: VecDeque<Message>,
    /// When the latest appeared, while it shows.
    shown_at: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub tone: Tone,
    pub text: String,
    pub hint: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Brief,
    Plain,
    Error,
}

impl Messages {
    pub fn say(&mut self, tone: Tone, text: impl Into<String>, now: Instant) {
        self.add(Message { tone, text: text.into(), hint: None }, now);
    }

    pub fn complain(&mut self, problem: Problem, now: Instant) {
        self.add(Message { tone: Tone::Error, text: problem.to_string(), hint: problem.hint }, now);
    }

    pub fn shown(&self) -> Option<&Message> {
        self.shown_at.and(self.all.back())
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Message> {
        self.all.iter().rev()
    }

    pub fn dismiss(&mut self) {
        self.shown_at = None;
    }

    /// Returns whether a message went.
    pub fn dismiss_if_read(&mut self, now: Instant) -> bool {
        self.shown_at.take_if(|at| now >= *at + READING_TIME).is_some()
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.shown().filter(|message| message.tone == Tone::Brief)?;
        Some(self.shown_at? + READING_TIME)
    }

    fn add(&mut self, message: Message, now: Instant) {
        if self.all.back() != Some(&message) {
            if self.all.len() == MESSAGES_MAX {
                self.all.pop_front();
            }
            self.all.push_back(message);
        }
        self.shown_at = Some(now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_are_forgotten() {
        let mut messages = Messages::default();
        (0..=MESSAGES_MAX).for_each(|it| messages.say(Tone::Plain, it.to_string(), Instant::now()));
        assert_eq!((messages.all.len(), messages.all[0].text.as_str()), (MESSAGES_MAX, "1"));
    }
}
