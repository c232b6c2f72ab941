//! Numbers signals and keeps them until the daemon has logged them.
//!
//! When it is full the least telling go first. An entered prompt and the exit never go.

use std::collections::VecDeque;

use muster_events::limits::{FRAME_BYTES_MAX, SIGNAL_BACKLOG_MAX};

use crate::protocol::{Delivery, Numbered, Signal, Status};

const BYTES_MAX: usize = 4 * FRAME_BYTES_MAX;

#[derive(Debug)]
pub struct Backlog {
    /// Each with its length as a line.
    signals: VecDeque<(Numbered, usize)>,
    bytes: usize,
    pub latest: u64,
    pub acknowledged: u64,
    /// The number of the latest status, report or hook: a decision made before it is stale.
    pub latest_evidence: u64,
    /// As of the last acknowledged signal.
    pub status: Status,
    pub title: String,
}

impl Backlog {
    pub fn new(status: Status) -> Self {
        let (signals, title) = Default::default();
        Self { signals, bytes: 0, latest: 0, acknowledged: 0, latest_evidence: 0, status, title }
    }

    /// `false` for a signal that is too long for a watcher to read.
    pub fn push(&mut self, signal: Signal) -> bool {
        let numbered = Numbered { number: self.latest + 1, signal };
        let bytes = serde_json::to_vec(&numbered).map_or(usize::MAX, |line| line.len());
        if bytes > FRAME_BYTES_MAX {
            return false;
        }
        self.latest += 1;
        let new = &numbered.signal;
        let superseded = match new {
            Signal::Title(_) => self.find(|old| matches!(old, Signal::Title(_))),
            Signal::Bell | Signal::Delivery { .. } => self.find(|old| old == new),
            Signal::Status(_) | Signal::Report(_) | Signal::Hook(_) => {
                self.latest_evidence = self.latest;
                None
            }
            Signal::Exited(_) => None,
        };
        superseded.and_then(|index| self.remove(index));
        self.bytes += bytes;
        self.signals.push_back((numbered, bytes));
        while (self.signals.len() > SIGNAL_BACKLOG_MAX || self.bytes > BYTES_MAX)
            && let Some(index) = self.least_telling()
        {
            self.remove(index);
        }
        true
    }

    pub fn acknowledge(&mut self, number: u64) {
        self.acknowledged = number.clamp(self.acknowledged, self.latest);
        while self.signals.front().is_some_and(|(first, _)| first.number <= number) {
            match self.remove(0) {
                Some(Signal::Status(status)) => self.status = status,
                Some(Signal::Title(title)) => self.title = title,
                _ => {}
            }
        }
    }

    /// The first signal with a higher number.
    pub fn after(&self, number: u64) -> Option<&Numbered> {
        let index = self.signals.partition_point(|(signal, _)| signal.number <= number);
        self.signals.get(index).map(|(signal, _)| signal)
    }

    fn find(&self, wanted: impl Fn(&Signal) -> bool) -> Option<usize> {
        self.signals.iter().position(|(numbered, _)| wanted(&numbered.signal))
    }

    fn remove(&mut self, index: usize) -> Option<Signal> {
        let (numbered, bytes) = self.signals.remove(index)?;
        self.bytes -= bytes;
        Some(numbered.signal)
    }

    /// The oldest of the kind that matters least. The latest status and report stay, since the
    /// present state is read from them, and so does the newest signal, which a watcher waits for.
    fn least_telling(&self) -> Option<usize> {
        let signals = || self.signals.iter().map(|(numbered, _)| &numbered.signal);
        let status = signals().rposition(|signal| matches!(signal, Signal::Status(_)));
        let report = signals().rposition(|signal| matches!(signal, Signal::Report(_)));
        let newest = self.signals.len().checked_sub(1);
        let ranks = signals().enumerate().filter_map(|(index, signal)| {
            let rank = match signal {
                _ if [status, report, newest].contains(&Some(index)) => return None,
                Signal::Status(_) | Signal::Report(_) => 0,
                Signal::Hook(payload) if payload.get("prompt").is_none() => 1,
                Signal::Hook(_) => 2,
                Signal::Delivery { outcome: Delivery::NotReady, .. } => 3,
                _ => return None,
            };
            Some((rank, index))
        });
        ranks.min().map(|(_, index)| index)
    }
}

#[cfg(test)]
mod tests {
    use muster_events::PromptId;
    use serde_json::json;

    use super::*;
    use crate::pilot::{Pilot, Rules};

    fn status(evidence: impl ToString) -> Status {
        let pilot = Pilot::new(Rules::default(), None, std::time::Instant::now());
        Status { evidence: evidence.to_string(), ..pilot.status().clone() }
    }

    fn kept(backlog: &Backlog) -> Vec<(u64, Signal)> {
        let all = std::iter::successors(backlog.after(0), |last| backlog.after(last.number));
        all.map(|numbered| (numbered.number, numbered.signal.clone())).collect()
    }

    #[test]
    fn a_newer_title_or_bell_replaces_one_that_is_not_yet_acknowledged() {
        let mut backlog = Backlog::new(status("first"));
        let title = |text: &str| Signal::Title(text.to_owned());
        for signal in
            [title("a"), Signal::Bell, Signal::Status(status("b")), title("c"), Signal::Bell]
        {
            backlog.push(signal);
        }
        assert_eq!(
            kept(&backlog),
            [(3, Signal::Status(status("b"))), (4, title("c")), (5, Signal::Bell)]
        );
        assert_eq!((backlog.latest_evidence, &backlog.status), (3, &status("first")));

        backlog.acknowledge(4);
        assert_eq!(kept(&backlog), [(5, Signal::Bell)]);
        assert_eq!((&backlog.status, backlog.title.as_str()), (&status("b"), "c"));
    }

    #[test]
    fn a_full_backlog_keeps_what_happened_to_a_prompt_and_the_latest_status() {
        let mut backlog = Backlog::new(status(""));
        let entered = Signal::Delivery { prompt: PromptId(1), outcome: Delivery::Entered };
        let submitted = Signal::Hook(json!({"prompt": "hello"}));
        backlog.push(entered.clone());
        backlog.push(submitted.clone());
        for index in 0..=SIGNAL_BACKLOG_MAX {
            backlog.push(Signal::Status(status(index)));
        }
        for index in 0..=SIGNAL_BACKLOG_MAX {
            backlog.push(Signal::Hook(json!({"tool": index})));
        }
        let kept: Vec<_> = kept(&backlog).into_iter().map(|(_, signal)| signal).collect();
        assert_eq!(kept.len(), SIGNAL_BACKLOG_MAX);
        assert_eq!(kept[..3], [entered, submitted, Signal::Status(status(SIGNAL_BACKLOG_MAX))]);
    }

    #[test]
    fn large_hooks_are_bounded_by_size() {
        let mut backlog = Backlog::new(status(""));
        assert!(!backlog.push(Signal::Hook(json!("x".repeat(FRAME_BYTES_MAX)))));
        for _ in 0..6 {
            assert!(backlog.push(Signal::Hook(json!("x".repeat(FRAME_BYTES_MAX - 100)))));
        }
        assert_eq!(
            kept(&backlog).iter().map(|(number, _)| *number).collect::<Vec<_>>(),
            [3, 4, 5, 6]
        );
    }
}
