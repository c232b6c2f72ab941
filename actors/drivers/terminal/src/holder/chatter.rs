//! Thins out titles and bells, so that a spinner or a flood of them keeps nobody else busy.

use std::time::{Duration, Instant};

use crate::protocol::Signal;

const INTERVAL: Duration = Duration::from_millis(100);

#[derive(Debug, Default)]
pub struct Chatter {
    title: String,
    has_new_title: bool,
    has_bell: bool,
    quiet_until: Option<Instant>,
}

impl Chatter {
    pub fn note(&mut self, title: Option<String>, bell: bool) {
        if let Some(title) = title.filter(|title| *title != self.title) {
            (self.title, self.has_new_title) = (title, true);
        }
        self.has_bell |= bell;
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.quiet_until.filter(|_| self.has_new_title || self.has_bell)
    }

    pub fn take_due(&mut self, now: Instant) -> Vec<Signal> {
        if Some(now) < self.quiet_until || !(self.has_new_title || self.has_bell) {
            return Vec::new();
        }
        self.quiet_until = Some(now + INTERVAL);
        self.take()
    }

    pub fn take(&mut self) -> Vec<Signal> {
        let title = std::mem::take(&mut self.has_new_title).then(|| self.title.clone());
        let bell = std::mem::take(&mut self.has_bell).then_some(Signal::Bell);
        title.map(Signal::Title).into_iter().chain(bell).collect()
    }
}
