//! Writes one prompt at a time: checks the gate, pastes, waits, checks again, presses Enter.
//!
//! It remembers how far each prompt got, so that asking again never pastes or enters it twice.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use muster_events::limits::{LINE_BUFFERED_BYTES_MAX, QUEUED_PROMPTS_MAX};
use muster_events::{AgentState, PromptId};

use super::Tty;
use super::echo::ends_like;
use super::rules::{Kind, Rules, Script};
use super::scene::{Content, Scene};
use super::sight::Sight;
use super::timer::Timer;
use super::typing::Stroke;
use crate::input::{Key, KeyCode};
use crate::protocol::{Deliver, Delivery, Gate, Signal, Status};

/// The repaint after a paste is over once the screen has been still for this long.
const SETTLE_TIME: Duration = Duration::from_millis(100);
/// Some programs take an Enter just after a long paste for part of it.
const LONG_PASTE_SETTLE_TIME: Duration = Duration::from_millis(1200);
/// How long to wait for a paste to show. A composer must show it; another program may not echo.
const COMPOSER_ECHO_WAIT: Duration = Duration::from_secs(20);
const ECHO_WAIT: Duration = Duration::from_secs(1);
/// A screen that never comes to rest after a paste is waited for this long.
const SETTLE_WAIT: Duration = Duration::from_secs(3);
/// A program that reads nothing for this long gets its keyboard back, and no Enter.
const DRAIN_WAIT: Duration = Duration::from_secs(60);
const DRAIN_INTERVAL: Duration = Duration::from_millis(20);
/// How long a limit chooser may take to follow the arrow keys.
const CHOOSE_WAIT: Duration = Duration::from_secs(5);

/// What the pilot knows at one step.
pub(super) struct Moment<'a> {
    pub rules: &'a Rules,
    pub sight: &'a Sight,
    pub scene: &'a Scene,
    pub status: &'a Status,
    pub changed_at: Instant,
}

#[derive(Default)]
pub(super) struct Step {
    pub signals: Vec<Signal>,
    pub wrote: bool,
    pub refused: bool,
    pub entered: Option<Script>,
    /// Pasted text that will not be submitted after all.
    pub abandoned: Option<String>,
}

#[derive(Default)]
pub(super) struct Writer {
    requests: VecDeque<Deliver>,
    paste: Option<Paste>,
    /// The latest entered prompts, and those of them that nobody has been told of.
    entered: VecDeque<PromptId>,
    untold: Vec<PromptId>,
    /// The screen when Enter was pressed. While it stays the same, the Enter was not taken.
    swallowed: Option<Sight>,
    choosing: Option<Choosing>,
}

/// Text that is in the program, and whose Enter has not been pressed.
struct Paste {
    prompt: PromptId,
    script: Script,
    /// As it was written, which may differ from the script.
    text: String,
    /// The cursor's row before the paste: what an empty prompt looks like.
    empty_row: String,
    /// `None` while it is parked, because something came between the paste and Enter.
    progress: Option<Progress>,
    /// A person has changed it since.
    touched: bool,
}

struct Progress {
    started_at: Instant,
    drained_at: Option<Instant>,
    force: bool,
    /// It was on the screen already, so no repaint is to come.
    resumed: bool,
}

struct Choosing {
    since: Instant,
    /// The selection when the last arrow was pressed.
    moved_from: Option<usize>,
}

impl Writer {
    pub fn new(prompt_in_argv: Option<PromptId>) -> Self {
        let mut writer = Self::default();
        writer.note_entered(prompt_in_argv);
        writer
    }

    fn note_entered(&mut self, prompt: Option<PromptId>) {
        self.entered.extend(prompt);
        self.untold.extend(prompt);
        if self.entered.len() > QUEUED_PROMPTS_MAX {
            self.entered.pop_front();
        }
    }

    pub fn request(&mut self, deliver: Deliver) {
        self.requests.retain(|other| other.prompt != deliver.prompt);
        self.requests.push_back(deliver);
    }

    pub fn choose_wait(&mut self, now: Instant) {
        self.choosing.get_or_insert(Choosing { since: now, moved_from: None });
    }

    pub fn knows(&self, prompt: PromptId) -> bool {
        self.entered.contains(&prompt) || self.writing() == Some(prompt)
    }

    fn writing(&self) -> Option<PromptId> {
        self.paste.as_ref().filter(|paste| paste.progress.is_some()).map(|paste| paste.prompt)
    }

    pub fn is_writing(&self) -> bool {
        self.writing().is_some()
    }

    pub fn pasted(&self) -> Option<&str> {
        self.paste.as_ref().map(|paste| paste.text.as_str())
    }

    /// A person's key reached the composer, where a parked paste may be.
    pub fn key(&mut self, stroke: &Stroke, sight: &Sight, scene: &Scene) {
        if matches!(stroke, Stroke::Enter | Stroke::Cancel | Stroke::EraseLine) {
            self.swallowed = None;
        }
        let Some(paste) = &mut self.paste else { return };
        match stroke {
            Stroke::Enter if !paste.is_gone(sight, scene) => {
                let prompt = self.paste.take().map(|paste| paste.prompt);
                self.note_entered(prompt);
            }
            Stroke::Move | Stroke::Enter => {}
            // What is typed now is a draft of the person's own, and sending it sends nothing of ours.
            _ if paste.is_gone(sight, scene) => self.paste = None,
            _ => paste.touched = true,
        }
    }

    /// Whether what muster wrote stands in the way of a prompt, where that decides the matter.
    pub fn leaves_draft(&mut self, sight: &Sight, scene: &Scene) -> Option<bool> {
        self.swallowed.take_if(|then| then != sight);
        match &self.paste {
            Some(paste) if paste.progress.is_some() || paste.is_intact(sight, scene) => Some(false),
            Some(paste) if !paste.is_gone(sight, scene) => Some(true),
            _ => self.swallowed.is_some().then_some(true),
        }
    }

    pub fn step(&mut self, moment: &Moment, tty: &mut impl Tty, timer: &mut Timer) -> Step {
        let mut step = Step::default();
        while let Some(deliver) = self.requests.pop_front() {
            self.begin(deliver, moment, tty, timer.now, &mut step);
        }
        self.advance(moment, tty, timer, &mut step);
        self.choose(moment, tty, timer);
        for prompt in self.untold.drain(..) {
            step.refused = false;
            step.signals.push(Signal::Delivery { prompt, outcome: Delivery::Entered });
        }
        step
    }

    fn begin(
        &mut self,
        deliver: Deliver,
        moment: &Moment,
        tty: &mut impl Tty,
        now: Instant,
        step: &mut Step,
    ) {
        let Deliver { prompt, script, force, .. } = deliver;
        let Moment { sight, scene, status, .. } = moment;
        if self.entered.contains(&prompt) {
            return self.untold.push(prompt);
        }
        if let Some(writing) = self.writing() {
            if writing != prompt {
                step.refuse(prompt, Delivery::NotReady);
            }
            return;
        }
        let left = self.paste.take_if(|paste| paste.prompt != prompt);
        step.abandoned = left.filter(|paste| !paste.is_gone(sight, scene)).map(|paste| paste.text);
        let is_open = match status.gate {
            Gate::Ready => step.abandoned.is_none(),
            Gate::Draft | Gate::Unknown => force,
            Gate::Busy => force && status.inferred,
            Gate::Settling | Gate::Starting | Gate::Dialog => false,
        };
        if !is_open || scene.dialog.is_some() {
            return step.refuse(prompt, Delivery::NotReady);
        }
        let progress =
            |resumed| Some(Progress { started_at: now, drained_at: None, force, resumed });
        step.wrote = true;
        if let Some(paste) = self.paste.as_mut().filter(|paste| !paste.is_gone(sight, scene)) {
            paste.progress = progress(true);
            return;
        }
        match encode(&script, moment.rules, sight, tty.is_line_buffered()) {
            Ok((bytes, text)) => {
                tty.write(bytes.as_bytes());
                let (empty_row, progress) = (sight.cursor_text().to_owned(), progress(false));
                self.paste =
                    Some(Paste { prompt, script, text, empty_row, progress, touched: false });
            }
            Err(reason) => step.refuse(prompt, Delivery::Impossible(reason)),
        }
    }

    fn advance(&mut self, moment: &Moment, tty: &mut impl Tty, timer: &mut Timer, step: &mut Step) {
        let Some(paste) = &mut self.paste else { return };
        let Some(progress) = &mut paste.progress else { return };
        let Moment { rules, sight, scene, status, changed_at } = *moment;
        let is_direct = rules.kind == Kind::Shell;
        let is_overtaken = scene.dialog.is_some()
            || status.gate == Gate::Dialog
            || (status.gate == Gate::Busy && !status.inferred);
        let mut may_enter = is_direct;
        if !is_direct && !is_overtaken {
            if progress.drained_at.is_none() && tty.is_drained() {
                progress.drained_at = Some(timer.now);
            }
            if let Some(drained_at) = progress.drained_at {
                let has_composer = rules.has_composer() && !progress.force;
                let has_shown = progress.resumed
                    || match &scene.composer {
                        Some(Content::Draft(rows)) => ends_like(rows, &paste.text),
                        Some(Content::Empty) => false,
                        None => changed_at > progress.started_at,
                    };
                let is_shown_otherwise = matches!(scene.composer, Some(Content::Draft(_)));
                let echo_wait = if has_composer && !is_shown_otherwise {
                    COMPOSER_ECHO_WAIT
                } else {
                    ECHO_WAIT
                };
                let is_long = !rules.has_composer() && sight.bracketed && paste.text.contains('\n');
                let settle_time = if is_long { LONG_PASTE_SETTLE_TIME } else { SETTLE_TIME };
                let is_settled = (has_shown || timer.passed(drained_at, echo_wait))
                    && (timer.passed(changed_at.max(drained_at), settle_time)
                        || timer.passed(drained_at, SETTLE_WAIT));
                if !is_settled {
                    return;
                }
                let is_unreadable =
                    scene.puzzle.is_some() || (has_composer && scene.composer.is_none());
                may_enter = progress.force || !is_unreadable;
            } else if !timer.passed(progress.started_at, DRAIN_WAIT) {
                timer.passed(timer.now, DRAIN_INTERVAL);
                return;
            }
        }
        if !may_enter {
            paste.progress = None;
            return step.refuse(paste.prompt, Delivery::NotReady);
        }
        tty.press(Key::ENTER);
        let is_showing = scene.composer.is_none() && !is_direct && paste.is_intact(sight, scene);
        self.swallowed = is_showing.then(|| sight.clone());
        let paste = self.paste.take();
        self.note_entered(paste.as_ref().map(|paste| paste.prompt));
        step.entered = paste.map(|paste| Script { pastes: vec![paste.text], ..paste.script });
    }

    /// Enter is pressed only once the screen shows the waiting option as selected.
    fn choose(&mut self, moment: &Moment, tty: &mut impl Tty, timer: &mut Timer) {
        let Some(choosing) = &mut self.choosing else { return };
        let chooser = moment.scene.chooser.filter(|_| moment.status.state != AgentState::Working);
        let Some(chooser) = chooser.filter(|_| !timer.passed(choosing.since, CHOOSE_WAIT)) else {
            self.choosing = None;
            return;
        };
        match (chooser.selected_row, chooser.number) {
            (Some(row), _) if row == chooser.wait_row => tty.press(Key::ENTER),
            (Some(row), _) => {
                if choosing.moved_from.replace(row) != Some(row) {
                    let arrow = if row < chooser.wait_row { KeyCode::Down } else { KeyCode::Up };
                    tty.press(Key::plain(arrow));
                }
                return;
            }
            (None, Some(number)) => tty.write(number.to_string().as_bytes()),
            (None, None) => {}
        }
        self.choosing = None;
    }
}

impl Step {
    fn refuse(&mut self, prompt: PromptId, outcome: Delivery) {
        self.refused = true;
        self.signals.push(Signal::Delivery { prompt, outcome });
    }
}

impl Paste {
    fn is_intact(&self, sight: &Sight, scene: &Scene) -> bool {
        !self.touched
            && match &scene.composer {
                Some(Content::Draft(rows)) => ends_like(rows, &self.text),
                Some(Content::Empty) => false,
                None => {
                    let row = sight.cursor_text();
                    row != self.empty_row && ends_like(row, &self.text)
                }
            }
    }

    fn is_gone(&self, sight: &Sight, scene: &Scene) -> bool {
        match &scene.composer {
            Some(content) => *content == Content::Empty,
            None => sight.cursor_text() == self.empty_row,
        }
    }
}

/// What to write, and the text that the program gets by it.
fn encode(
    script: &Script,
    rules: &Rules,
    sight: &Sight,
    is_line_buffered: bool,
) -> Result<(String, String), String> {
    let mut text = script.text();
    if sight.bracketed && !is_line_buffered {
        let bracket = |piece: &str| match piece {
            "" => String::new(),
            _ => format!("\x1b[200~{piece}\x1b[201~"),
        };
        let is_short = sight.rows.len() < usize::from(rules.paste_rows_min);
        let pastes = script.pastes.iter().map(|paste| match is_short {
            true => paste.split('\n').map(bracket).collect::<Vec<_>>().join("\x1b\r"),
            false => bracket(paste),
        });
        return Ok((pastes.collect(), text));
    }
    if rules.kind == Kind::Agent {
        // Each line feed would submit a prompt of its own, and a tab would complete a word.
        text = text.replace(if is_line_buffered { &['\n'][..] } else { &['\n', '\t'] }, " ");
    }
    let longest = text.lines().map(str::len).max().unwrap_or(0);
    if is_line_buffered && longest > LINE_BUFFERED_BYTES_MAX {
        return Err(format!(
            "the program reads whole lines of at most {LINE_BUFFERED_BYTES_MAX} bytes, and this \
             needs one of {longest}; put the text in a file and name that"
        ));
    }
    Ok((text.clone(), text))
}
