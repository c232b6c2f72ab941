//! Reads a program's state from its reports and screen, and writes prompts to it.
//!
//! A pure state machine: time and the terminal arrive as arguments. It presses Enter at most once
//! for a prompt and never at a dialog, and it asks for no wake-up while nothing can change.

mod answered;
mod echo;
mod judge;
mod rules;
mod scene;
mod sight;
#[cfg(test)]
mod tests;
mod timer;
mod typing;
mod writer;

use std::time::{Duration, Instant};

use muster_events::{AgentState, PromptId};

use self::answered::Answered;
use self::judge::{Facts, Judge};
use self::rules::Matchers;
pub use self::rules::{Composer, Kind, Rules, Script};
use self::scene::{Content, Reader, Scene};
use self::sight::Sight;
use self::timer::Timer;
use self::typing::{Stroke, Typing};
use self::writer::{Moment, Writer};
use crate::input::{Input, Key};
use crate::protocol::{Deliver, Gate, Report, Reported, Signal, Status};
use crate::screen::Screen;

/// The evidence of an idle [`Status`] when a person cut the turn short.
pub const INTERRUPTED: &str = "the turn was interrupted";
/// The evidence of an idle [`Status`] after an error that was reported without a message.
pub const FAILED: &str = "it reports an error";

/// Output is left this long to finish its frame, which also keeps a look off the echo of a key.
const LOOK_DELAY: Duration = Duration::from_millis(20);
/// However much is printed, the screen is read no more often than this.
const LOOK_INTERVAL: Duration = Duration::from_millis(50);
/// Output this soon after a key is its echo, not work.
const ECHO_TIME: Duration = Duration::from_millis(300);
/// A key that has shown nothing after this long did nothing.
const ECHO_WAIT: Duration = Duration::from_secs(3);

/// The terminal, as far as the pilot needs it.
pub trait Tty {
    fn screen(&self) -> Screen;
    fn write(&mut self, bytes: &[u8]);
    fn press(&mut self, key: Key);
    /// Everything written has been handed to the program's side.
    fn is_drained(&self) -> bool;
    fn is_line_buffered(&self) -> bool;
    fn child_has_foreground(&self) -> bool;
}

pub struct Pilot {
    rules: Rules,
    matchers: Matchers,
    judge: Judge,
    writer: Writer,
    typing: Typing,
    answered: Answered,
    /// The screen at the last look.
    sight: Sight,
    scene: Scene,
    status: Status,
    /// The next look emits the status even if it is the same.
    owes_status: bool,
    looked_at: Option<Instant>,
    output_at: Instant,
    /// When the oldest output that no look has seen arrived.
    unseen_since: Option<Instant>,
    /// A key may have answered something that no look has seen yet.
    answered_unseen: bool,
    /// A person's last key, unless it was Enter.
    typed_at: Option<Instant>,
    /// When the screen last changed, and when it last did for another reason than an echo.
    changed_at: Instant,
    active_at: Instant,
    wake_at: Option<Instant>,
    engaged: bool,
}

impl Pilot {
    pub fn new(rules: Rules, prompt_in_argv: Option<PromptId>, now: Instant) -> Self {
        Self {
            matchers: Matchers::new(&rules),
            judge: Judge::new(prompt_in_argv.is_some(), now),
            writer: Writer::new(prompt_in_argv),
            typing: Typing::default(),
            answered: Answered::default(),
            sight: Sight::default(),
            scene: Scene::default(),
            status: judge::starting(),
            owes_status: false,
            looked_at: None,
            output_at: now,
            unseen_since: None,
            answered_unseen: false,
            typed_at: None,
            changed_at: now,
            active_at: now,
            wake_at: Some(now),
            engaged: false,
            rules,
        }
    }

    /// The child printed something.
    pub fn output(&mut self, now: Instant) {
        self.output_at = now;
        self.unseen_since.get_or_insert(now);
    }

    pub fn report(&mut self, report: &Report, now: Instant) {
        self.engaged |= report.state == Reported::Working;
        self.judge.report(report, now);
        self.wake(now);
    }

    /// A person's input, on its way to the child.
    pub fn input(&mut self, input: &Input, now: Instant) {
        let Some(stroke) = Stroke::of(input) else { return };
        self.engaged = true;
        let is_enter = stroke == Stroke::Enter;
        if stroke != Stroke::Move {
            let is_mid_word = self.typed_at.is_some_and(|at| now < at + ECHO_TIME);
            if self.unseen_since.is_some() && !is_mid_word {
                self.answered_unseen = true;
            } else if is_enter || !is_mid_word {
                self.answered.answer(&self.sight);
            }
        }
        self.typed_at = (!is_enter).then_some(now);
        let at_dialog = self.status.gate == Gate::Dialog || self.scene.dialog.is_some();
        self.judge.key(&stroke, &self.status, &self.sight, now);
        let at_menu = self.scene.puzzle.is_some()
            || (self.rules.has_composer() && self.scene.composer.is_none());
        if !at_dialog {
            if !at_menu {
                self.writer.key(&stroke, &self.sight, &self.scene);
            }
            let is_sure = self.status.state == AgentState::Idle && !at_menu;
            let may_keep = self.rules.remembers_typing() && !at_menu;
            self.typing.key(stroke, &self.sight, is_sure, may_keep);
        }
        if is_enter {
            self.active_at = now;
        }
        self.wake(now + LOOK_DELAY);
    }

    /// Answered by a [`Signal::Delivery`] from a later step.
    pub fn deliver(&mut self, deliver: Deliver, now: Instant) {
        self.writer.request(deliver);
        self.wake(now);
    }

    /// Whether this prompt is being written or has been entered.
    pub fn knows(&self, prompt: PromptId) -> bool {
        self.writer.knows(prompt)
    }

    /// Picks the option that waits, if a limit chooser shows.
    pub fn choose_wait(&mut self, now: Instant) {
        self.writer.choose_wait(now);
        self.wake(now);
    }

    /// When [`Self::step`] next has something to do.
    pub fn deadline(&self) -> Option<Instant> {
        let look = self.unseen_since.map(|since| {
            (since + LOOK_DELAY).max(self.looked_at.map_or(since, |at| at + LOOK_INTERVAL))
        });
        look.into_iter().chain(self.wake_at).min()
    }

    /// Cheap when nothing is due, so it may be called after every event.
    pub fn step(&mut self, tty: &mut impl Tty, now: Instant) -> Vec<Signal> {
        if std::mem::take(&mut self.answered_unseen) {
            self.answered.answer(&Sight::of(&tty.screen()));
        }
        if self.deadline().is_none_or(|deadline| now < deadline) {
            return Vec::new();
        }
        let mut timer = Timer::new(now);
        self.look(tty, &mut timer);
        let mut status = self.assess(tty, &mut timer);
        let moment = Moment {
            rules: &self.rules,
            sight: &self.sight,
            scene: &self.scene,
            status: &status,
            changed_at: self.changed_at,
        };
        let step = self.writer.step(&moment, tty, &mut timer);
        if let Some(text) = step.abandoned {
            self.typing.leave(text);
        }
        if let Some(script) = &step.entered {
            self.answered.answer(&self.sight);
            self.typing.submit(script.text());
            self.judge.entered(script.is_command, now);
            (self.active_at, self.typed_at) = (now, None);
            (self.engaged, self.owes_status) = (true, true);
            self.scene.limit = None;
        }
        if step.wrote || !step.signals.is_empty() {
            status = self.assess(tty, &mut timer);
        }
        // What a paste does to the screen says nothing about the program.
        if self.writer.is_writing() {
            status = Status { gate: Gate::Settling, ..self.status.clone() };
        }
        self.wake_at = timer.next;
        // A refusal comes after the status that explains it; a status after Enter describes what
        // followed.
        let mut signals = step.signals;
        if std::mem::take(&mut self.owes_status) || self.differs(&status) {
            let position = if step.refused { 0 } else { signals.len() };
            signals.insert(position, Signal::Status(status.clone()));
            self.status = status;
        }
        signals
    }

    /// A prompt is being written, and a person's input must wait until it is done.
    pub fn holds_typing(&self) -> bool {
        self.writer.is_writing()
    }

    /// It was given a prompt, someone pressed a key in it, or it reported working.
    pub fn engaged(&self) -> bool {
        self.engaged || self.judge.has_worked()
    }

    /// As last signalled.
    pub fn status(&self) -> &Status {
        &self.status
    }

    /// What a person has typed to an agent and not yet sent.
    pub fn draft(&self) -> &str {
        if self.rules.remembers_typing() { self.typing.memorable() } else { "" }
    }

    /// A text that a person has just submitted to an agent.
    pub fn take_typed(&mut self) -> Option<String> {
        self.typing.take_typed()
    }

    fn wake(&mut self, at: Instant) {
        self.wake_at = Some(self.wake_at.map_or(at, |other| other.min(at)));
    }

    fn look(&mut self, tty: &impl Tty, timer: &mut Timer) {
        let sight = Sight::of(&tty.screen());
        if self.unseen_since.take().is_some() && sight != self.sight {
            self.changed_at = self.output_at;
            let is_echo = self.typed_at.is_some_and(|at| self.output_at < at + ECHO_TIME);
            if !is_echo && !self.writer.is_writing() {
                self.active_at = self.active_at.max(self.output_at);
            }
        }
        (self.sight, self.looked_at) = (sight, Some(timer.now));
        self.answered.update(&self.sight);
        self.scene = Reader {
            rules: &self.rules,
            matchers: &self.matchers,
            answered: &self.answered,
            sight: &self.sight,
            unsent: self.writer.pasted().unwrap_or(self.typing.text()),
            submitted: self.typing.submitted(),
            reported_rest: self.judge.reports_rest(),
        }
        .read();
        let last_change = self.typed_at.map_or(self.changed_at, |at| at.max(self.changed_at));
        let is_echoed = self.typed_at.is_none_or(|at| at <= self.changed_at);
        let wait = if is_echoed { self.rules.quiet() } else { ECHO_WAIT };
        if !self.typing.is_empty() && timer.passed(last_change, wait) {
            self.typing.check(&self.sight, &self.scene, tty.is_line_buffered());
        }
    }

    fn assess(&mut self, tty: &impl Tty, timer: &mut Timer) -> Status {
        let has_draft = match &self.scene.composer {
            Some(content) => *content != Content::Empty,
            None => !self.typing.is_empty(),
        };
        let facts = Facts {
            rules: &self.rules,
            has_prompt_rule: self.rules.has_composer()
                || !self.matchers.ready.is_empty()
                || !self.matchers.prompt_row.is_empty(),
            sight: &self.sight,
            scene: &self.scene,
            previous: &self.status,
            has_draft: self.writer.leaves_draft(&self.sight, &self.scene).unwrap_or(has_draft),
            has_unseen_keys: !self.typing.is_empty() && !has_draft,
            has_foreground: self.rules.kind != Kind::Shell || tty.child_has_foreground(),
            changed_at: self.changed_at,
            active_at: self.active_at,
        };
        self.judge.assess(&facts, timer)
    }

    /// Evidence alone is no news, unless it is a new question.
    fn differs(&mut self, new: &Status) -> bool {
        let old = &self.status;
        let is_new_question = (old.state, new.state) == (AgentState::Waiting, AgentState::Waiting)
            && !new.evidence.starts_with(&old.evidence)
            && self.judge.take_question_chance();
        is_new_question
            || (new.state, new.inferred, new.gate) != (old.state, old.inferred, old.gate)
            || (&new.limit, new.chooser) != (&old.limit, old.chooser)
            || new.background_jobs != old.background_jobs
    }
}
