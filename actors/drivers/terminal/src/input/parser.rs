//! Turns the bytes from the user's terminal into inputs, however they are split up.
//!
//! A sequence that arrives in pieces never turns into typed text, and a paste never into keys.

use std::time::{Duration, Instant};

use muster_events::limits::{PASTE_BYTES_MAX, PASTE_PAUSE_MAX};

use super::decode::{ESC, Token, character, decode};
use super::{Input, Key, Modifiers, PASTE_END};
use crate::screen::HostColors;

/// After this an ESC is the Esc key rather than the start of Alt with a key.
const ESCAPE_WAIT: Duration = Duration::from_millis(30);
/// The wait instead where an ESC most likely starts a sequence: while the mouse is in use, or on
/// a terminal that spells the Esc key in another way. A false Esc would interrupt an agent.
const ESCAPE_WAIT_PATIENT: Duration = Duration::from_millis(500);
/// How long the rest of a sequence may lag behind a start that could also have been typed.
const SEQUENCE_WAIT: Duration = Duration::from_secs(1);

#[derive(Debug, Default)]
pub struct Parser {
    pending: Vec<u8>,
    state: State,
    last_read: Option<Instant>,
    last_mouse: Option<Instant>,
    has_kitty_keys: bool,
    colors: HostColors,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum State {
    #[default]
    Keys,
    /// The last byte was an ESC that has gone out as the Esc key.
    Escaped,
    /// The pending ESC has already gone out, so the rest is text unless it makes a sequence.
    Resumed,
    /// No end marker starts within this many pending bytes.
    Paste { searched: usize },
}

impl Parser {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn feed(&mut self, bytes: &[u8], now: Instant) -> Vec<Input> {
        let mut inputs = Vec::new();
        if bytes.is_empty() {
            return inputs;
        }
        let pause = self.last_read.replace(now).map_or(Duration::ZERO, |last| now - last);
        let continues =
            matches!(bytes, [b'[', ..] | [b'O', b'A'..=b'S'] | [b']', b'0'..=b'9', _, ..]);
        if self.state == State::Escaped {
            self.state = State::Keys;
            if continues && (pause < SEQUENCE_WAIT || bytes.len() > 1) {
                self.pending.push(ESC);
                self.state = State::Resumed;
            }
        } else if self.state == State::Keys
            && self.pending == [ESC]
            && pause >= ESCAPE_WAIT
            && !continues
        {
            self.pending.clear();
            inputs.push(Key::ESC.into());
        }
        self.pending.extend_from_slice(bytes);
        self.parse(now, &mut inputs);
        inputs
    }

    /// When to call [`Self::expire`], if nothing more has arrived by then.
    pub fn deadline(&self) -> Option<Instant> {
        let last_read = self.last_read?;
        let is_patient = self.has_kitty_keys
            || self.last_mouse.is_some_and(|mouse| last_read - mouse < ESCAPE_WAIT_PATIENT);
        let wait = match (self.state, &self.pending[..]) {
            (State::Paste { .. }, _) => PASTE_PAUSE_MAX,
            (_, [ESC] | [ESC, ESC]) if is_patient => ESCAPE_WAIT_PATIENT,
            (_, [ESC] | [ESC, ESC]) => ESCAPE_WAIT,
            (State::Keys, [ESC, b'[']) if is_patient => return None,
            (_, [ESC, b'[', b'<', ..]) => return None,
            (State::Resumed, _) | (_, [ESC, _]) => SEQUENCE_WAIT,
            (_, [ESC, b']' | b'P' | b'_', ..]) => PASTE_PAUSE_MAX,
            _ => return None,
        };
        Some(last_read + wait)
    }

    /// Settles what was waiting for more bytes. Does nothing before the deadline.
    pub fn expire(&mut self, now: Instant) -> Vec<Input> {
        let mut inputs = Vec::new();
        if self.deadline().is_none_or(|deadline| now < deadline) {
            return inputs;
        }
        let pending = std::mem::take(&mut self.pending);
        match (std::mem::take(&mut self.state), &pending[..]) {
            (State::Paste { .. }, text) => inputs.push(paste(text)),
            (State::Resumed, [ESC, typed @ ..]) => {
                self.pending.extend_from_slice(typed);
                self.parse(now, &mut inputs);
            }
            (_, [ESC] | [ESC, ESC]) => {
                inputs.resize(pending.len(), Key::ESC.into());
                self.state = State::Escaped;
            }
            (_, [ESC, typed]) => {
                if let Some((Token::Input(input), _)) = character(&[*typed], Modifiers::ALT) {
                    inputs.push(input);
                }
            }
            _ => {}
        }
        inputs
    }

    /// What the terminal has said of its colours so far.
    pub fn colors(&self) -> HostColors {
        self.colors
    }

    fn parse(&mut self, now: Instant, inputs: &mut Vec<Input>) {
        let mut pending = std::mem::take(&mut self.pending);
        let mut done = 0;
        while let Some(used) = match self.state {
            State::Paste { searched } => self.take_paste(&pending[done..], searched, inputs),
            _ => self.take_token(&pending[done..], now, inputs),
        } {
            done += used;
        }
        pending.drain(..done);
        self.pending = pending;
    }

    fn take_token(&mut self, bytes: &[u8], now: Instant, inputs: &mut Vec<Input>) -> Option<usize> {
        let (token, used) = decode(bytes)?;
        let was_resumed = std::mem::take(&mut self.state) == State::Resumed;
        match token {
            _ if was_resumed && (token == Token::Unknown || used < 3) => return Some(1),
            Token::Input(input) => {
                if matches!(input, Input::Mouse(_)) {
                    self.last_mouse = Some(now);
                }
                inputs.push(input);
            }
            Token::PasteStart => self.state = State::Paste { searched: 0 },
            Token::Foreground(color) => self.colors.foreground = Some(color),
            Token::Background(color) => self.colors.background = Some(color),
            Token::KittyFlags(flags) => self.has_kitty_keys = flags & 1 != 0,
            Token::Reply | Token::Unknown => {}
        }
        Some(used)
    }

    fn take_paste(
        &mut self,
        bytes: &[u8],
        searched: usize,
        inputs: &mut Vec<Input>,
    ) -> Option<usize> {
        let end = memchr::memmem::find(&bytes[searched..], PASTE_END).map(|at| searched + at);
        let certain = end.unwrap_or(bytes.len().saturating_sub(PASTE_END.len()));
        if certain > PASTE_BYTES_MAX {
            let starts_character = |at: &usize| bytes[*at] & 0xc0 != 0x80;
            let cut = (PASTE_BYTES_MAX - 3..=PASTE_BYTES_MAX).rfind(starts_character);
            let cut = cut.unwrap_or(PASTE_BYTES_MAX);
            inputs.push(paste(&bytes[..cut]));
            self.state = State::Paste { searched: 0 };
            return Some(cut);
        }
        self.state = State::Paste { searched: certain };
        inputs.push(paste(&bytes[..end?]));
        self.state = State::Keys;
        Some(certain + PASTE_END.len())
    }
}

fn paste(bytes: &[u8]) -> Input {
    Input::Paste(String::from_utf8_lossy(bytes).into_owned())
}
