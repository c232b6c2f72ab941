//! Weighs a program's reports, its screen and the passing of time into one [`Status`].
//!
//! No one source is complete: menus keep a report of `idle`, a composer looks empty mid-turn, and
//! a report can go missing. The gate is ready only while none of them objects.

use std::time::{Duration, Instant};

use muster_events::limits::EVIDENCE_CHARS_MAX;
use muster_events::{AgentState, Source, one_line};

use super::rules::{Kind, Rules};
use super::scene::Scene;
use super::sight::Sight;
use super::timer::Timer;
use super::typing::Stroke;
use super::{FAILED, INTERRUPTED};
use crate::protocol::{Gate, Report, Reported, Status};

/// Agents look ready for up to 100 ms before a dialog or a prompt of their own appears.
const READY_HOLD: Duration = Duration::from_millis(150);
/// How long an agent that has yet to report, or to start on its first prompt, must look ready.
const UNPROVEN_HOLD: Duration = Duration::from_secs(5);
/// A report can come before the repaint that goes with it.
const REPAINT_TIME: Duration = Duration::from_millis(300);
/// A screen that cannot be read may be half painted for this long.
const DOUBT_TIME: Duration = Duration::from_millis(700);
/// After Enter, a draft is the prompt on its way out, and a slash command is still running.
const ENTER_TIME: Duration = Duration::from_millis(1500);
/// A report of `blocked` outlives the answer by this much, if the dialog is seen to be gone.
const ANSWER_TIME: Duration = Duration::from_secs(2);
/// How long a program may take to show anything.
const AGENT_BLANK_TIME: Duration = Duration::from_secs(8);
const COMMAND_BLANK_TIME: Duration = Duration::from_millis(500);
/// How long an agent may take to show the prompt that its rules describe.
const AGENT_START_TIME: Duration = Duration::from_secs(60);

pub(super) struct Facts<'a> {
    pub rules: &'a Rules,
    /// Some rule describes what its prompt looks like.
    pub has_prompt_rule: bool,
    pub sight: &'a Sight,
    pub scene: &'a Scene,
    pub previous: &'a Status,
    pub has_draft: bool,
    /// Someone has typed, and the composer does not show it yet.
    pub has_unseen_keys: bool,
    pub has_foreground: bool,
    pub changed_at: Instant,
    pub active_at: Instant,
}

pub(super) struct Judge {
    started_at: Instant,
    report: Option<(Report, Instant)>,
    /// The last report was dropped as stale, so whatever replaces it is a guess.
    is_overruled: bool,
    /// A key at a reported dialog: when, and the last row with text then.
    answer: Option<(Instant, Option<String>)>,
    /// The last Enter, and whether it sent a slash command.
    entered: Option<(Instant, bool)>,
    interrupted: bool,
    awaits_first_turn: bool,
    has_worked: bool,
    was_ready: bool,
    ready_since: Option<Instant>,
    doubt_since: Option<Instant>,
    may_ask_anew: bool,
}

pub(super) fn starting() -> Status {
    status(AgentState::Starting, Source::Muster, "")
}

fn status(state: AgentState, source: Source, evidence: &str) -> Status {
    Status {
        state,
        inferred: false,
        source,
        evidence: one_line(evidence, EVIDENCE_CHARS_MAX),
        gate: match state {
            AgentState::Starting => Gate::Starting,
            AgentState::Idle => Gate::Ready,
            AgentState::Working => Gate::Busy,
            AgentState::Waiting => Gate::Dialog,
            _ => Gate::Unknown,
        },
        limit: None,
        chooser: false,
        background_jobs: 0,
    }
}

fn seen(state: AgentState, evidence: &str) -> Status {
    status(state, Source::Screen, evidence)
}

fn guessed(state: AgentState, evidence: &str) -> Status {
    Status { inferred: true, ..seen(state, evidence) }
}

fn reported(state: AgentState, report: &Report) -> Status {
    let fallback = match (report.state, &report.kind) {
        (Reported::Blocked, Some(kind)) => format!("it reports a {kind} dialog"),
        (Reported::Done, _) => "it reports that its turn is done".to_owned(),
        (Reported::Error, _) => FAILED.to_owned(),
        _ => format!("it reports that it is {state}"),
    };
    status(state, report.source, report.message.as_deref().unwrap_or(&fallback))
}

impl Judge {
    pub fn new(prompt_in_argv: bool, now: Instant) -> Self {
        Self {
            started_at: now,
            report: None,
            is_overruled: false,
            answer: None,
            entered: None,
            interrupted: false,
            awaits_first_turn: prompt_in_argv,
            has_worked: false,
            was_ready: false,
            ready_since: None,
            doubt_since: None,
            may_ask_anew: false,
        }
    }

    pub fn report(&mut self, report: &Report, now: Instant) {
        self.report = (report.state != Reported::Clear).then(|| (report.clone(), now));
        (self.is_overruled, self.answer, self.ready_since) = (false, None, None);
        self.interrupted &= !matches!(report.state, Reported::Done | Reported::Error);
        self.may_ask_anew = true;
    }

    pub fn key(&mut self, stroke: &Stroke, status: &Status, sight: &Sight, now: Instant) {
        self.may_ask_anew = true;
        let is_mid_turn = matches!(status.state, AgentState::Working | AgentState::Waiting);
        match stroke {
            Stroke::Move => return,
            Stroke::Escape | Stroke::Cancel => self.interrupted |= is_mid_turn,
            Stroke::Enter if !is_mid_turn => self.entered(false, now),
            _ => {}
        }
        if status.state == AgentState::Waiting {
            // Any other key may be just the first letter of an answer.
            let is_whole = matches!(stroke, Stroke::Enter | Stroke::Escape | Stroke::Cancel);
            let row = sight.bottom_text().map(str::to_owned);
            self.answer = Some((now, row.filter(|_| !is_whole)));
        }
    }

    pub fn entered(&mut self, is_command: bool, now: Instant) {
        (self.entered, self.ready_since) = (Some((now, is_command)), None);
        self.interrupted = false;
    }

    pub fn reports_rest(&self) -> bool {
        let is_rest = |state| matches!(state, Reported::Idle | Reported::Done | Reported::Error);
        self.report.as_ref().is_some_and(|(report, _)| is_rest(report.state))
    }

    pub fn has_worked(&self) -> bool {
        self.has_worked
    }

    /// A question changes only by a report or a key. Other changes are a timer or a repaint.
    pub fn take_question_chance(&mut self) -> bool {
        std::mem::take(&mut self.may_ask_anew)
    }

    pub fn assess(&mut self, facts: &Facts, timer: &mut Timer) -> Status {
        self.drop_stale_report(facts, timer);
        let mut status = match self.report.clone() {
            Some((report, at)) => self.by_report(&report, at, facts, timer),
            None => self.by_screen(facts, timer),
        };
        if status.state == AgentState::Working && !status.inferred {
            (self.awaits_first_turn, self.has_worked, self.was_ready) = (false, true, true);
        }
        status = self.wait_out_doubt(status, facts, timer);
        if status.state == AgentState::Idle && status.gate == Gate::Ready {
            status = self.at_rest(status, facts, timer);
        } else {
            self.ready_since = None;
        }
        // A limit that a resumed conversation shows, or that a later turn has passed, is history.
        let may_be_limited = match &self.report {
            Some((report, _)) => matches!(report.state, Reported::Error | Reported::Blocked),
            None => self.entered.is_some() || self.has_worked,
        };
        Status {
            limit: facts.scene.limit.clone().filter(|_| may_be_limited),
            chooser: facts.scene.chooser.is_some(),
            background_jobs: facts.scene.background_jobs,
            ..status
        }
    }

    fn drop_stale_report(&mut self, facts: &Facts, timer: &mut Timer) {
        let Some((report, at)) = &self.report else { return };
        let scene = facts.scene;
        let is_clear = scene.dialog.is_none() && scene.puzzle.is_none();
        let is_stale = match (report.state, &self.answer) {
            (Reported::Working, _) => {
                is_clear
                    && scene.working.is_none()
                    && facts.has_foreground
                    && shows_prompt(facts)
                    && timer.passed(facts.active_at.max(*at), facts.rules.stale_report())
            }
            (Reported::Blocked, Some((answered_at, row))) => {
                let bottom = facts.sight.bottom_text().unwrap_or_default();
                is_clear
                    && facts.changed_at >= *answered_at
                    && (scene.composer.is_some() || !facts.rules.has_composer())
                    && row.as_ref().is_none_or(|row| !bottom.starts_with(row))
                    && timer.passed(*answered_at, ANSWER_TIME)
            }
            _ => false,
        };
        if is_stale {
            (self.report, self.is_overruled) = (None, true);
        }
    }

    fn by_report(&self, report: &Report, at: Instant, facts: &Facts, timer: &mut Timer) -> Status {
        let scene = facts.scene;
        let state = match report.state {
            Reported::Working => AgentState::Working,
            Reported::Blocked => AgentState::Waiting,
            _ => AgentState::Idle,
        };
        let status = reported(state, report);
        match (state, &scene.dialog) {
            (AgentState::Waiting, Some(question)) if report.message.is_none() => {
                Status { source: report.source, ..seen(state, question) }
            }
            (AgentState::Waiting, _) => status,
            (_, Some(question)) if timer.passed(at, REPAINT_TIME) => {
                seen(AgentState::Waiting, question)
            }
            (AgentState::Working, _) => status,
            (_, Some(_)) => Status { gate: Gate::Settling, ..status },
            _ if facts.rules.kind == Kind::Shell => status,
            _ => match self.obstacle(facts) {
                Some(obstacle) => obstacle,
                // Without a composer to watch, only stillness shows that Enter started nothing.
                None if scene.composer.is_none()
                    && self.entered.is_some_and(|(entered_at, _)| entered_at > at)
                    && !timer.passed(facts.active_at, facts.rules.quiet()) =>
                {
                    Status { gate: Gate::Settling, ..status }
                }
                None => status,
            },
        }
    }

    /// What keeps a program that is not working from taking a prompt.
    fn obstacle(&self, facts: &Facts) -> Option<Status> {
        if let Some(puzzle) = &facts.scene.puzzle {
            let evidence = format!("this looks like a menu or a question: {puzzle}");
            return Some(guessed(AgentState::Unknown, &evidence));
        }
        (facts.rules.has_composer() && facts.scene.composer.is_none())
            .then(|| no_prompt(facts.sight))
    }

    fn by_screen(&self, facts: &Facts, timer: &mut Timer) -> Status {
        let Facts { rules, scene, sight, .. } = facts;
        let is_fresh = !self.was_ready && self.entered.is_none() && !self.is_overruled;
        let blank_time =
            if rules.kind == Kind::Command { COMMAND_BLANK_TIME } else { AGENT_BLANK_TIME };
        let is_blank = sight.filled().next().is_none();
        if is_fresh && is_blank && !timer.passed(self.started_at, blank_time) {
            return starting();
        }
        if rules.kind == Kind::Shell {
            // A job can take the foreground without a word, just after the echo of its command.
            let is_settled = timer.passed(facts.active_at, READY_HOLD);
            timer.passed(facts.active_at, rules.quiet());
            if !facts.has_foreground {
                return guessed(AgentState::Working, "a command has the foreground");
            }
            let idle = seen(AgentState::Idle, "the shell has the foreground");
            let gate = if is_settled { Gate::Ready } else { Gate::Settling };
            return Status { gate, inferred: self.is_overruled, ..idle };
        }
        if let Some(question) = &scene.dialog {
            return seen(AgentState::Waiting, question);
        }
        if let Some(row) = &scene.working {
            return seen(AgentState::Working, row);
        }
        if facts.has_prompt_rule && shows_prompt(facts) && scene.puzzle.is_none() {
            let mut idle = seen(AgentState::Idle, "its prompt is showing");
            if self.is_overruled {
                idle = guessed(AgentState::Idle, "its prompt is showing, despite its last report");
            }
            // With no rule for work, a prompt that shows all the time says nothing by itself.
            let is_settled =
                !rules.working.is_empty() || timer.passed(facts.active_at, REPAINT_TIME);
            if is_settled {
                return idle;
            }
        } else if timer.passed(facts.active_at, rules.quiet()) {
            if scene.puzzle.is_none() && !facts.has_prompt_rule {
                return guessed(AgentState::Idle, "the screen is still");
            }
            let patience = if is_fresh && !rules.reports && rules.working.is_empty() {
                AGENT_BLANK_TIME
            } else if is_fresh {
                AGENT_START_TIME
            } else if rules.working.is_empty() {
                rules.stale_report()
            } else {
                rules.quiet()
            };
            if scene.puzzle.is_some() || timer.passed(facts.active_at, patience) {
                return self.obstacle(facts).unwrap_or_else(|| no_prompt(sight));
            }
        }
        if is_fresh && rules.kind == Kind::Agent && !timer.passed(self.started_at, AGENT_START_TIME)
        {
            starting()
        } else {
            guessed(AgentState::Working, "the screen is changing")
        }
    }

    /// An unreadable screen shuts the gate at once, but becomes the state only if it stays.
    fn wait_out_doubt(&mut self, status: Status, facts: &Facts, timer: &mut Timer) -> Status {
        if status.state != AgentState::Unknown {
            self.doubt_since = None;
            return status;
        }
        let since = *self.doubt_since.get_or_insert(timer.now);
        let is_starting = !self.was_ready && facts.scene.puzzle.is_none();
        let wait = if is_starting { UNPROVEN_HOLD } else { DOUBT_TIME };
        if self.report.is_none()
            || facts.previous.state == AgentState::Unknown
            || timer.passed(since, wait)
        {
            return status;
        }
        let gate = if self.was_ready { Gate::Settling } else { Gate::Starting };
        Status { gate, ..facts.previous.clone() }
    }

    fn at_rest(&mut self, mut status: Status, facts: &Facts, timer: &mut Timer) -> Status {
        if self.interrupted {
            INTERRUPTED.clone_into(&mut status.evidence);
        }
        let is_unproven = self.awaits_first_turn || (facts.rules.reports && self.report.is_none());
        if !self.was_ready && !self.is_overruled && is_unproven {
            let since = *self.ready_since.get_or_insert(timer.now);
            if !timer.passed(since, UNPROVEN_HOLD) {
                return starting();
            }
        }
        self.was_ready = true;
        let is_leaving = self.entered.is_some_and(|(at, is_command)| {
            let is_new_draft = facts.active_at < facts.changed_at;
            (is_command || (facts.has_draft && !is_new_draft)) && !timer.passed(at, ENTER_TIME)
        });
        let is_unsettled = is_leaving || facts.has_unseen_keys;
        status.gate = if is_unsettled || facts.has_draft {
            self.ready_since = None;
            if is_unsettled { Gate::Settling } else { Gate::Draft }
        } else if timer.passed(*self.ready_since.get_or_insert(timer.now), READY_HOLD) {
            Gate::Ready
        } else {
            Gate::Settling
        };
        status
    }
}

/// Where no rule describes the prompt, any screen may be one.
fn shows_prompt(facts: &Facts) -> bool {
    !facts.has_prompt_rule || facts.scene.composer.is_some() || facts.scene.ready.is_some()
}

fn no_prompt(sight: &Sight) -> Status {
    let bottom = sight.bottom_text().unwrap_or("(blank)");
    guessed(
        AgentState::Unknown,
        &format!("its prompt is not showing; the screen ends in: {bottom}"),
    )
}
