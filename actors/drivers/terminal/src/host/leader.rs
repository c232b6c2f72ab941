//! Picks `]]` and the key after it out of what is typed to a terminal.
//!
//! Everything else passes in order. A paste is one input, so nothing in it can be the leader.

use std::time::{Duration, Instant};

use crate::input::{Input, Key};

const BRACKET: Key = Key::char(']');
/// A lone `]` reaches the program after this long.
const SECOND_BRACKET_WAIT: Duration = Duration::from_millis(400);

#[derive(Clone, Copy, Debug, Default)]
pub struct Leader(State);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Led {
    /// For the program.
    Pass(Input),
    /// The key that came after `]]`.
    Command(Key),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Idle,
    One {
        until: Instant,
    },
    Armed,
}

impl Leader {
    /// `]]]` passes as `]]`.
    pub fn feed(&mut self, input: Input, now: Instant) -> Vec<Led> {
        if !input.is_deliberate() {
            return vec![Led::Pass(input)];
        }
        let bracket = || Led::Pass(BRACKET.into());
        let (state, led) = match (self.0, input) {
            (State::Idle, Input::Key(BRACKET)) => {
                (State::One { until: now + SECOND_BRACKET_WAIT }, vec![])
            }
            (State::Idle, input) => (State::Idle, vec![Led::Pass(input)]),
            (State::One { .. }, Input::Key(BRACKET)) => (State::Armed, vec![]),
            (State::One { .. }, input) => (State::Idle, vec![bracket(), Led::Pass(input)]),
            (State::Armed, Input::Key(BRACKET)) => (State::Idle, vec![bracket(), bracket()]),
            (State::Armed, Input::Key(key)) => (State::Idle, vec![Led::Command(key)]),
            (State::Armed, input @ Input::Paste(_)) => {
                (State::Idle, vec![bracket(), bracket(), Led::Pass(input)])
            }
            (State::Armed, input) => (State::Idle, vec![Led::Pass(input)]),
        };
        self.0 = state;
        led
    }

    /// `]]` has been typed, and the next key is a command however long it takes.
    pub fn is_armed(&self) -> bool {
        self.0 == State::Armed
    }

    /// When to call [`Self::expire`], if no input has come by then.
    pub fn deadline(&self) -> Option<Instant> {
        match self.0 {
            State::One { until } => Some(until),
            State::Idle | State::Armed => None,
        }
    }

    /// The lone `]`, for the program, once its time is up.
    pub fn expire(&mut self, now: Instant) -> Option<Input> {
        self.deadline().filter(|deadline| now >= *deadline)?;
        self.0 = State::Idle;
        Some(BRACKET.into())
    }

    /// What was typed, for a caller to pass on where `key` is no command of its own.
    pub fn literal(key: Key) -> [Input; 3] {
        [BRACKET, BRACKET, key].map(Input::Key)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lead(keys: &str) -> String {
        let (mut leader, now) = (Leader::default(), Instant::now());
        let led = keys.chars().flat_map(|c| leader.feed(Key::char(c).into(), now));
        led.map(|led| match led {
            Led::Pass(Input::Key(key)) => key.to_string(),
            Led::Pass(other) => format!("{other:?}"),
            Led::Command(key) => format!("<{key}>"),
        })
        .collect()
    }

    #[test]
    fn two_brackets_lead_and_three_are_two() {
        assert_eq!(lead("a]b]]qc]]]d"), "a]b<q>c]]d");
    }

    #[test]
    fn one_bracket_times_out_and_two_do_not() {
        let (mut leader, now) = (Leader::default(), Instant::now());
        leader.feed(BRACKET.into(), now);
        assert_eq!(leader.expire(now), None);
        assert_eq!(leader.expire(now + SECOND_BRACKET_WAIT), Some(BRACKET.into()));

        for input in [BRACKET.into(), Input::Focus(true), BRACKET.into()] {
            leader.feed(input, now);
        }
        assert!(leader.is_armed());
        assert_eq!(leader.deadline(), None);
    }

    #[test]
    fn a_paste_never_leads() {
        let paste = Input::Paste("]]q".to_owned());
        assert_eq!(Leader::default().feed(paste.clone(), Instant::now()), [Led::Pass(paste)]);
    }
}
