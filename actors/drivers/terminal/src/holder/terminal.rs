//! The child, its emulated terminal and its recording, kept in step.

use std::time::{Duration, Instant};

use super::child::Child;
use crate::emulator::{Emulator, FRAME_WAIT};
use crate::input::{Input, Key};
use crate::pilot::Tty;
use crate::recording::Recorder;
use crate::screen::{Screen, Size};

/// Lines that have scrolled away are packed this soon.
const PACK_WAIT: Duration = Duration::from_millis(400);
const READ_BYTES: usize = 16 << 10;
/// After a shorter read there is most likely no more, and an echo should not wait to find out.
const FULL_READ_BYTES_MIN: usize = 1 << 10;

pub struct Terminal {
    pub child: Child,
    pub emulator: Emulator,
    pub recorder: Option<Recorder>,
    /// Set while a synchronized update is open.
    pub frame_deadline: Option<Instant>,
    pub pack_at: Option<Instant>,
}

/// How much output to take at once.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// So little that a keystroke does not wait behind a flood.
    Turn,
    /// All that an exited child can have left, though its descendants may print on.
    Rest,
}

impl Terminal {
    /// Returns how many bytes there were.
    pub fn take_output(&mut self, reading: Reading, now: Instant) -> usize {
        let bytes_max = if reading == Reading::Turn { 32 << 10 } else { 1 << 20 };
        let (mut buffer, mut total) = ([0; READ_BYTES], 0);
        while total < bytes_max
            && let bytes @ [_, ..] = self.child.read(&mut buffer)
        {
            total += bytes.len();
            if let Some(recorder) = &mut self.recorder {
                recorder.output(bytes, || self.emulator.screen(), now);
            }
            self.child.reply(&self.emulator.feed(bytes));
            if reading == Reading::Turn && bytes.len() < FULL_READ_BYTES_MIN {
                break;
            }
        }
        let deadline = self.frame_deadline.unwrap_or(now + FRAME_WAIT);
        self.frame_deadline = self.emulator.is_mid_frame().then_some(deadline);
        if self.emulator.has_loose_history() {
            self.pack_at.get_or_insert(now + PACK_WAIT);
        }
        total
    }

    /// Keeps what outlived the child from blocking, without disturbing the last screen.
    pub fn discard_output(&mut self) {
        self.child.read(&mut [0; READ_BYTES]);
    }

    pub fn send(&mut self, input: &Input) {
        self.child.write(&input.encode(&self.emulator.modes()));
    }

    /// Whether that was a change.
    pub fn resize(&mut self, size: Size, now: Instant) -> bool {
        let size = size.clamped();
        if size == self.emulator.size() {
            return false;
        }
        self.emulator.resize(size);
        self.child.resize(size);
        if let Some(recorder) = &mut self.recorder {
            recorder.resize(size, now);
        }
        true
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.recorder
            .as_ref()
            .and_then(Recorder::deadline)
            .into_iter()
            .chain(self.frame_deadline)
            .chain(self.pack_at)
            .min()
    }

    pub fn tick(&mut self, now: Instant) {
        if self.frame_deadline.take_if(|deadline| now >= *deadline).is_some() {
            self.emulator.abandon_frame();
        }
        if self.pack_at.take_if(|at| now >= *at).is_some() {
            self.emulator.pack_history();
        }
        if let Some(recorder) = &mut self.recorder
            && recorder.deadline().is_some_and(|deadline| now >= deadline)
        {
            recorder.flush(now);
        }
    }

    /// No more output will count.
    pub fn finish(&mut self, now: Instant) {
        self.frame_deadline = None;
        if let Some(mut recorder) = self.recorder.take() {
            recorder.flush(now);
        }
    }
}

impl Tty for Terminal {
    fn screen(&self) -> Screen {
        self.emulator.screen()
    }

    fn write(&mut self, bytes: &[u8]) {
        self.child.write(bytes);
    }

    fn press(&mut self, key: Key) {
        self.send(&key.into());
    }

    fn is_drained(&self) -> bool {
        self.child.unsent() == 0
    }

    fn is_line_buffered(&self) -> bool {
        self.child.is_line_buffered()
    }

    fn child_has_foreground(&self) -> bool {
        self.child.has_foreground()
    }
}
