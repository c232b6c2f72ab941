//! Follows a transcript: for the prompts that await evidence, and for the latest turn, whoever
//! began it. Each byte is read once for each purpose.

use std::ops::ControlFlow;
use std::path::PathBuf;

use muster_events::{AgentState, Observation, PromptId, PromptKind, Source};
use muster_terminal::pilot::FAILED;
use muster_terminal::protocol::{Reported, Signal, Status};

use super::look::{Look, Stage};
use super::receipts::{Receipts, is_text_of};
use crate::transcript::{self, Ending, Entry};

/// The latest turn is looked for in this much of a transcript that has not been read before.
const TAIL_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub struct Readings {
    prompts: Vec<PromptReading>,
    /// The transcript, and how far it has been read for turns.
    position: Option<(PathBuf, u64)>,
    /// How the latest turn ended, until that has been observed.
    ending: Option<Ending>,
    /// A turn was seen to run, so a failure in the transcript is not one of an earlier run.
    has_seen_turn: bool,
}

struct PromptReading {
    prompt: PromptId,
    path: PathBuf,
    position: u64,
    is_found: bool,
    ending: Option<Ending>,
    /// Another turn has begun, so the ending is final.
    is_over: bool,
}

impl Readings {
    pub fn follow_prompts(&mut self, is_at_rest: bool, receipts: &mut Receipts, look: &mut Look) {
        let mut prompts = look.prompts();
        prompts.retain(|(prompt, _)| prompt.kind != PromptKind::Command);
        self.prompts
            .retain(|reading| prompts.iter().any(|(prompt, _)| prompt.id == reading.prompt));
        // A hook is sooner and surer, so the transcript only stands in for one that did not come.
        if prompts.is_empty() || (look.about.has_hooks && !is_at_rest) {
            return;
        }
        let Some(path) = look.transcript() else { return };
        // A later prompt with the same text is not evidence for an earlier one.
        let is_crowded = prompts.len() > 1;
        for (prompt, stage) in prompts {
            let index =
                self.prompts.iter().position(|it| it.prompt == prompt.id && it.path == path);
            let index = index.unwrap_or_else(|| {
                self.prompts.push(PromptReading {
                    prompt: prompt.id,
                    path: path.clone(),
                    position: prompt.mark.unwrap_or(0),
                    is_found: false,
                    ending: None,
                    is_over: false,
                });
                self.prompts.len() - 1
            });
            let reading = &mut self.prompts[index];
            let is_overtaken = is_crowded && stage == Stage::Unconfirmed;
            if !reading.is_over && !is_overtaken {
                reading.position =
                    transcript::read(look.adapter, &path, reading.position, |entry| {
                        reading.note(entry, |text| is_text_of(text, prompt, stage))
                    });
            }
            if reading.is_found && stage != Stage::Submitted {
                receipts.submit(prompt.id, stage, Source::Transcript, look);
            }
            // Some agents record the end of each step of a turn as they do the end of the turn.
            if let Some(ending) = reading.ending.clone().filter(|_| is_at_rest || reading.is_over) {
                receipts.ended(ending, look);
            }
        }
    }

    /// For an agent without hooks, this is where its model and its errors come from.
    pub fn follow_turns(&mut self, signal: Option<&Signal>, status: &Status, look: &mut Look) {
        let is_error = matches!(signal, Some(Signal::Report(it)) if it.state == Reported::Error);
        self.has_seen_turn |=
            is_error || status.state == AgentState::Working || look.in_flight().is_some();
        if look.about.has_hooks || !self.has_seen_turn {
            return;
        }
        let Some(path) = look.transcript() else { return };
        let start = match self.position.take() {
            Some((known, position)) if known == path => position,
            _ => look
                .in_flight()
                .and_then(|(prompt, _)| prompt.mark)
                .unwrap_or_else(|| transcript::length(&path).saturating_sub(TAIL_BYTES)),
        };
        let mut model = None;
        let end = transcript::read(look.adapter, &path, start, |entry| {
            match entry {
                Entry::Prompt(_) => self.ending = None,
                Entry::Ended(ending) => self.ending = Some(ending),
                Entry::Model { model: name, effort } => {
                    (model, self.ending) = (Some(Observation::Model { model: name, effort }), None);
                }
            }
            ControlFlow::Continue(())
        });
        self.position = Some((path, end));
        model.into_iter().for_each(|model| look.push(model));
        // A program that reports its state has said whether its latest turn failed.
        let has_failed = match status.source {
            Source::Terminal => status.state == AgentState::Idle && status.evidence == FAILED,
            _ => status.state == AgentState::Idle,
        };
        if let Some(Ending::Failed(failure)) = self
            .ending
            .take_if(|ending| (is_error || has_failed) && matches!(ending, Ending::Failed(_)))
        {
            look.fail(&failure);
        }
    }
}

impl PromptReading {
    fn note(&mut self, entry: Entry, is_ours: impl Fn(&str) -> bool) -> ControlFlow<()> {
        match entry {
            Entry::Prompt(_) if self.ending.is_some() => self.is_over = true,
            Entry::Prompt(text) => self.is_found |= is_ours(&text),
            Entry::Ended(Ending::Answered) if self.ending.is_some() => {}
            Entry::Ended(ending) if self.is_found => self.ending = Some(ending),
            Entry::Ended(_) | Entry::Model { .. } => {}
        }
        if self.is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}
