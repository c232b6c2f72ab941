//! Weighs the evidence for the prompt in flight, and sees that it finishes once the agent rests.
//!
//! A prompt is submitted only on the agent's word: its hook or transcript where it has one, and
//! else its state. A turn's end is held back for as long as the state is `working`.

use std::time::{Duration, Instant};

use muster_events::{AgentState, Progress, Prompt, PromptId, PromptKind, Source};
use muster_terminal::pilot::INTERRUPTED;
use muster_terminal::protocol::{Gate, Report, Reported, Status};
use unicode_normalization::UnicodeNormalization;

use super::look::{Look, Stage};
use crate::script::is_invisible;
use crate::transcript::Ending;

/// How long an agent at rest has to show that it took a prompt, or how its turn ended.
const EVIDENCE_WAIT: Duration = Duration::from_secs(8);
/// An agent that shows no text confirms a prompt by starting work no later than this after that.
const LATE_WORK_WAIT: Duration = Duration::from_secs(60);
/// An agent that has only its hooks to tell how a turn ended may look at rest for this long while it
/// prepares that turn, as OpenCode does on a busy machine.
const LAST_HOOK_WAIT: Duration = Duration::from_secs(90);
/// An awaited transcript is read this often at first, and less often as time goes by.
const READ_INTERVAL_MIN: Duration = Duration::from_millis(50);
const READ_INTERVAL_MAX: Duration = Duration::from_secs(30);

#[derive(Default)]
pub struct Receipts {
    /// A report of work whose status is still to come.
    is_work_reported: bool,
    ending: Option<(PromptId, Ending)>,
    /// What is being waited for, and since when.
    wait: Option<(Awaited, Instant)>,
    unconfirmed_at: Option<Instant>,
    deadline: Option<Instant>,
}

/// The wait for evidence begins anew when any of this changes.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Awaited {
    prompt: PromptId,
    stage: Stage,
    is_at_rest: bool,
}

impl Receipts {
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn is_at_rest(&self, status: &Status) -> bool {
        !self.is_work_reported && matches!(status.gate, Gate::Ready | Gate::Draft | Gate::Unknown)
    }

    pub fn reported(&mut self, report: &Report, ending: Option<Ending>, look: &mut Look) {
        self.is_work_reported = matches!(report.state, Reported::Working | Reported::Blocked);
        // On an instant turn `working` can be missing.
        if report.state == Reported::Working || ending.is_some() {
            self.worked(report.source, look);
        }
        // Codex reports `done` for a prompt that a hook blocked, and for whoever's turn it was.
        if let Some(ending) = ending.filter(|_| look.about.has_hooks || !look.about.has_transcript)
        {
            self.ended(ending, look);
        }
    }

    pub fn status_changed(&mut self, old: &Status, new: &Status, look: &mut Look) {
        self.is_work_reported = false;
        if new.state == AgentState::Working && !new.inferred {
            self.worked(new.source, look);
        }
        let was_denied = (old.state, new.state) == (AgentState::Waiting, AgentState::Idle)
            && new.source == Source::Terminal;
        if was_denied && !look.about.has_transcript {
            self.ended(Ending::Interrupted, look);
        }
    }

    fn worked(&mut self, source: Source, look: &mut Look) {
        if look.about.shows_text() {
            return;
        }
        let is_recent = self.unconfirmed_at.is_some_and(|at| look.now < at + LATE_WORK_WAIT);
        let first = look.prompts().into_iter().find(|(_, stage)| *stage != Stage::Dispatched);
        match first {
            Some((prompt, stage @ Stage::Written)) => self.submit(prompt.id, stage, source, look),
            Some((prompt, stage @ Stage::Unconfirmed)) if is_recent => {
                self.submit(prompt.id, stage, source, look);
            }
            _ => {}
        }
    }

    /// The agent says that it took this text.
    pub fn took(&mut self, text: &str, source: Source, look: &mut Look) {
        // Another turn begins, whatever the state showed in between.
        self.finish_ended(look);
        let mut prompts = look.prompts().into_iter().filter(|(_, it)| *it != Stage::Submitted);
        if let Some((prompt, stage)) = prompts.find(|(it, stage)| is_text_of(text, it, *stage)) {
            self.submit(prompt.id, stage, source, look);
        }
    }

    pub fn submit(&mut self, prompt: PromptId, stage: Stage, source: Source, look: &mut Look) {
        if stage == Stage::Dispatched {
            look.advance(prompt, Progress::Written);
        }
        // The answer to an overtaken prompt cannot be told from the next one's.
        let finished =
            look.session.queue.iter().any(|other| other.id != prompt && other.dispatched);
        look.advance(prompt, Progress::Submitted { source, finished });
    }

    /// The turn ended. The first word on how is the one that counts.
    pub fn ended(&mut self, ending: Ending, look: &Look) {
        if let Some((prompt, Stage::Submitted)) = look.in_flight() {
            self.ending.take_if(|(other, _)| *other != prompt.id);
            self.ending.get_or_insert((prompt.id, ending));
        }
    }

    fn finish_ended(&mut self, look: &mut Look) {
        let Some((prompt, ending)) = self.ending.take() else { return };
        look.advance(
            prompt,
            match ending {
                Ending::Answered => Progress::Answered,
                Ending::Interrupted => Progress::Interrupted { reason: INTERRUPTED.to_owned() },
                Ending::Failed(failure) => interrupted_by(&failure.message),
            },
        );
    }

    pub fn settle(&mut self, status: &Status, is_exit: bool, look: &mut Look) {
        if is_exit || (status.state != AgentState::Working && !self.is_work_reported) {
            self.finish_ended(look);
        }
        self.deadline = None;
        let Some((prompt, stage)) = look.in_flight().filter(|_| !is_exit) else { return };
        let is_at_rest = self.is_at_rest(status);
        let awaited = Awaited { prompt: prompt.id, stage, is_at_rest };
        self.wait.take_if(|(other, _)| *other != awaited);
        let since = self.wait.get_or_insert((awaited, look.now)).1;
        let waited = look.now.saturating_duration_since(since);
        if is_at_rest {
            let awaits_hook =
                stage == Stage::Submitted && look.about.has_hooks && !look.about.has_transcript;
            let patience = if awaits_hook { LAST_HOOK_WAIT } else { EVIDENCE_WAIT };
            if let Some(progress) = verdict(prompt, stage, status, waited >= patience, look) {
                self.unconfirmed_at = (stage == Stage::Written).then_some(look.now);
                return look.advance(prompt.id, progress);
            }
            self.deadline = Some(since + patience);
        }
        let is_read_mid_turn = stage == Stage::Written && !look.about.has_hooks;
        if look.about.has_transcript && (is_at_rest || is_read_mid_turn) {
            let next = look.now + (waited / 2).clamp(READ_INTERVAL_MIN, READ_INTERVAL_MAX);
            self.deadline = Some(self.deadline.map_or(next, |deadline| deadline.min(next)));
        }
    }
}

/// What became of a prompt whose agent is at rest, unless evidence may still come.
fn verdict(
    prompt: &Prompt,
    stage: Stage,
    status: &Status,
    is_late: bool,
    look: &Look,
) -> Option<Progress> {
    let shows_text = look.about.shows_text();
    let is_silent = !shows_text && status.source == Source::Screen;
    let is_stuck = status.gate == Gate::Draft;
    if stage == Stage::Written {
        if prompt.kind == PromptKind::Command && !is_stuck {
            return Some(Progress::Submitted { source: Source::Screen, finished: true });
        }
        let reason = match (is_stuck, is_silent) {
            (true, _) => "Enter was pressed, but the text seems to be still in the composer",
            (false, true) => "it was written, but this program does not say what it takes",
            (false, false) => "it was written, but the agent did not show that it took it",
        };
        return (is_silent || is_late).then(|| Progress::Unconfirmed { reason: reason.to_owned() });
    }
    let session = look.session;
    let error = session.limit.as_ref().map(|limit| &limit.message).or(session.last_error.as_ref());
    let has_not_stirred = session.state_record <= prompt.latest;
    if status.evidence == INTERRUPTED {
        Some(Progress::Interrupted { reason: INTERRUPTED.to_owned() })
    } else if shows_text && !is_late {
        None
    } else if let Some(message) = error {
        Some(interrupted_by(message))
    } else if look.about.has_transcript || (look.about.has_hooks && has_not_stirred) {
        Some(Progress::Interrupted { reason: "the turn ended without an answer".to_owned() })
    } else {
        Some(Progress::Answered)
    }
}

fn interrupted_by(error: &str) -> Progress {
    let error = muster_events::one_line(error, muster_events::limits::EVIDENCE_CHARS_MAX);
    Progress::Interrupted { reason: format!("the turn failed: {error}") }
}

/// Compares what neither muster's escapes nor an agent's tidying change. A released prompt may
/// have been joined to a draft; one that muster has not entered must match whole.
pub fn is_text_of(seen: &str, prompt: &Prompt, stage: Stage) -> bool {
    let essence = |text: &str| -> String {
        let is_kept =
            |c: &char| !(c.is_whitespace() || c.is_control() || is_invisible(*c) || *c == '\\');
        text.chars().filter(is_kept).nfc().collect()
    };
    let (seen, sent) = (essence(seen), essence(&prompt.text));
    if stage == Stage::Written { seen.contains(&sent) } else { seen == sent }
}
