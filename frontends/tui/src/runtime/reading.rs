//! Reads a terminal for copy mode or a handoff on another thread, since its holder may be stuck.
//!
//! Screens and news carry on meanwhile. Keys wait, because they are meant for what is about to
//! open, and Esc gives up once the wait has been announced.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use muster_events::limits::TYPED_AHEAD_MAX;
use muster_events::{Problem, SessionId};
use muster_terminal::input::Input;

use super::Tui;
use super::daemon::News;
use crate::Event;
use crate::keys::Action;
use crate::overlay::is_cancel;
use crate::state::Tone;

const UNANNOUNCED_WAIT: Duration = Duration::from_millis(500);

pub struct Reading {
    session: SessionId,
    /// Tells its answer from that of one that was given up.
    began: Instant,
    is_announced: bool,
    held: Vec<Input>,
}

impl Reading {
    pub fn deadline(&self) -> Option<Instant> {
        (!self.is_announced).then(|| self.began + UNANNOUNCED_WAIT)
    }
}

impl Tui {
    /// `read` gets the folder of the session's terminal.
    pub(super) fn begin_reading(
        &mut self,
        session: SessionId,
        read: impl FnOnce(PathBuf) -> Result<Event, muster_terminal::Error> + Send + 'static,
    ) -> Result<(), Problem> {
        let dir = self.client.terminal_dir(self.view.session(session)?);
        let began = Instant::now();
        let restart = self.ui.context.keymap.key_for(&Action::Restart, self.ui.focus);
        let explain = move |error: muster_terminal::Error| match error.is_lost() {
            true => Problem::new(format!("Session {session} has no screen"))
                .hint(format!("If it has ended, {restart} restarts it.")),
            false => error.into(),
        };
        self.daemon.aside(move || News::Read(began, read(dir).map_err(explain)))?;
        let held = self.stop_reading();
        self.reading = Some(Reading { session, began, is_announced: false, held });
        Ok(())
    }

    pub(super) fn take_input(&mut self, input: Input) -> Result<(), Problem> {
        let Some(reading) = &mut self.reading else { return self.handle(Event::Input(input)) };
        match input {
            Input::Key(key) if reading.is_announced && is_cancel(key) => drop(self.stop_reading()),
            _ if !input.is_deliberate() => self.handle(Event::Input(input))?,
            _ if reading.held.len() < TYPED_AHEAD_MAX => reading.held.push(input),
            _ => {}
        }
        Ok(())
    }

    pub(super) fn announce_slow_reading(&mut self, now: Instant) {
        let is_due = |reading: &&mut Reading| reading.deadline().is_some_and(|due| now >= due);
        let Some(reading) = self.reading.as_mut().filter(is_due) else { return };
        reading.is_announced = true;
        let text = format!("Waiting for the terminal of {}. Esc gives up.", reading.session);
        self.ui.messages.say(Tone::Plain, text, now);
        self.must_draw = true;
    }

    /// After a failure the keys are dropped: they were no commands, and not for the program.
    pub(super) fn finish_reading(
        &mut self,
        began: Instant,
        result: Result<Event, Problem>,
    ) -> Result<(), Problem> {
        if self.reading.as_ref().is_none_or(|reading| reading.began != began) {
            return Ok(());
        }
        let held = self.stop_reading();
        match result {
            Ok(event) => self.handle(event)?,
            Err(problem) => return self.handle(problem.into()),
        }
        held.into_iter().try_for_each(|input| self.take_input(input))
    }

    fn stop_reading(&mut self) -> Vec<Input> {
        let Some(reading) = self.reading.take() else { return Vec::new() };
        if reading.is_announced {
            self.ui.messages.dismiss();
            self.must_draw = true;
        }
        reading.held
    }
}
