//! Collects the next moment at which an answer could change, so that the pilot never polls.

use std::time::{Duration, Instant};

pub(super) struct Timer {
    pub now: Instant,
    pub next: Option<Instant>,
}

impl Timer {
    pub fn new(now: Instant) -> Self {
        Self { now, next: None }
    }

    /// Whether `wait` has passed since `start`. If not, the pilot is woken when it has.
    pub fn passed(&mut self, start: Instant, wait: Duration) -> bool {
        let end = start + wait;
        if end > self.now {
            self.next = Some(self.next.map_or(end, |next| next.min(end)));
        }
        end <= self.now
    }
}
