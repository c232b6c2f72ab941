//! Rules for prompts: what may be queued, and which step may follow which.
//!
//! A prompt only ever moves forward, which is what keeps it from being written twice.

use std::sync::Arc;

use super::Batch;
use crate::limits::{PROMPT_BYTES_MAX, QUEUED_PROMPTS_MAX};
use crate::{
    AgentState, Event, HoldReason, Lookups, Origin, Phase, Problem, Progress, Prompt, PromptId,
    PromptKind, PromptStatus, Session, SessionId, Text, Wish, printable,
};

pub fn queue(
    batch: &mut Batch,
    id: SessionId,
    text: &Text,
    kind: PromptKind,
    snippet: Option<String>,
) -> Result<PromptId, Problem> {
    let session = batch.session(id)?;
    check_text(text, kind)?;
    check_room(&session, kind)?;
    let is_relayed = kind == PromptKind::Own && batch.origin() != Origin::User;
    let kind = if is_relayed { PromptKind::Relayed } else { kind };
    let prompt = batch.next_prompt_id();
    batch.in_session(id, Event::PromptQueued { prompt, text: text.clone(), kind, snippet });
    Ok(prompt)
}

pub fn check_room(session: &Session, kind: PromptKind) -> Result<(), Problem> {
    let id = session.id;
    if !session.takes_prompts() {
        return Err(Problem::new(format!("Session {id} is not running"))
            .hint(format!("Start it again with `muster restart {id}`, then send the prompt.")));
    }
    // A full queue cannot drain until a recovery has gone before it, so there is room for one.
    let is_recovery_waiting =
        || session.queue.iter().any(|it| it.kind == PromptKind::Recovery && it.is_unsent());
    if session.queue.len() >= QUEUED_PROMPTS_MAX
        && (kind != PromptKind::Recovery || is_recovery_waiting())
    {
        return Err(Problem::new(format!(
            "Session {id} already has {QUEUED_PROMPTS_MAX} prompts waiting"
        ))
        .hint(format!("See why with `muster prompts {id}`, and cancel some or send this later.")));
    }
    Ok(())
}

fn check_text(text: &str, kind: PromptKind) -> Result<(), Problem> {
    if text.len() > PROMPT_BYTES_MAX {
        return Err(Problem::new(format!(
            "The prompt is longer than {} KiB",
            PROMPT_BYTES_MAX >> 10
        ))
        .hint("Save it in a file, and tell the agent to read that."));
    }
    if printable(text).trim().is_empty() {
        return Err(Problem::usage("The prompt is empty").hint("Give the text to send."));
    }
    if kind == PromptKind::Command && (!text.trim().starts_with('/') || text.trim().contains('\n'))
    {
        return Err(Problem::usage("A command is one line that starts with a slash")
            .hint("For example: muster send SESSION --command --text /clear"));
    }
    Ok(())
}

/// Returns the session's recovery prompt, queueing one only if none is on its way.
pub fn queue_recovery(batch: &mut Batch, id: SessionId) -> Result<PromptId, Problem> {
    let session = batch.session(id)?;
    let is_restarting = session.wish == Some(Wish::Restart);
    let on_its_way = |prompt: &&Prompt| {
        prompt.kind == PromptKind::Recovery && (prompt.is_unsent() || !is_restarting)
    };
    if let Some(prompt) = session.queue.iter().find(on_its_way) {
        return Ok(prompt.id);
    }
    let text = batch.state().settings.recovery_prompt.clone().into();
    queue(batch, id, &text, PromptKind::Recovery, None)
}

pub fn continue_now(batch: &mut Batch, id: SessionId) -> Result<(), Problem> {
    let session = batch.session(id)?;
    if session.state() != AgentState::Limited {
        return Err(Problem::new(format!("Session {id} is {}, not limited", session.state()))
            .hint(format!("To tell it something anyway: muster send {id} --text TEXT")));
    }
    let prompt = queue_recovery(batch, id)?;
    if batch
        .session(id)?
        .prompt(prompt)
        .is_some_and(|p| p.is_unsent() && !p.released && !p.dispatched)
    {
        batch.in_session(id, Event::PromptReleased { prompt });
    }
    Ok(())
}

pub fn reset(batch: &mut Batch, id: SessionId, lookups: &Lookups) -> Result<(), Problem> {
    batch.session(id)?;
    let command = lookups.reset_command.as_deref().ok_or_else(|| {
        Problem::new(format!("muster knows no command that clears the context of session {id}"))
            .hint(format!("Send its own: muster send {id} --command --text /COMMAND"))
    })?;
    queue(batch, id, &command.into(), PromptKind::Command, None).map(drop)
}

pub fn hand_off(
    batch: &mut Batch,
    from: SessionId,
    to: SessionId,
    text: &Text,
) -> Result<(), Problem> {
    let (source, target) = (batch.session(from)?, batch.session(to)?);
    let refuse = |why: String| {
        Err(Problem::new(format!("Cannot hand off from {from} to {to}"))
            .because(why)
            .hint("Choose a running agent in another workspace; `muster ls` lists them."))
    };
    if source.workspace == target.workspace {
        return refuse(format!("both are in {}", source.workspace));
    }
    if target.program.agent().is_none() {
        return refuse(format!("{to} is not an agent"));
    }
    let prompt = queue(batch, to, text, PromptKind::Relayed, None)?;
    batch.in_session(
        to,
        Event::HandoffSent { from_workspace: source.workspace.clone(), from, prompt },
    );
    Ok(())
}

/// The prompt and its session, if a person can still change what becomes of it.
fn waiting(batch: &Batch, id: PromptId) -> Result<(Arc<Session>, Prompt), Problem> {
    let see = "`muster prompts` lists the receipts.";
    if id.0 == 0 || id.0 > batch.state().prompt_count {
        return Err(Problem::new(format!("There is no prompt {id}")).hint(see));
    }
    let found = batch.state().sessions.values().find_map(|s| Some((s, s.prompt(id)?)));
    let stage = match found {
        Some((session, prompt)) if prompt.is_unsent() && !prompt.dispatched => {
            return Ok((session.clone(), prompt.clone()));
        }
        Some((_, prompt)) if prompt.is_unsent() => "being written".to_owned(),
        Some((_, prompt)) => prompt.status.to_string(),
        None => "finished".to_owned(),
    };
    Err(Problem::new(format!("Prompt {id} is already {stage}")).hint(see))
}

pub fn release(batch: &mut Batch, id: PromptId) -> Result<(), Problem> {
    let (session, prompt) = waiting(batch, id)?;
    let s = session.id;
    let hold = session.hold_of(&prompt);
    let way_out = match hold {
        Some(HoldReason::Dialog) => {
            format!("Answer it with `muster attach {s}`; the prompt then follows.")
        }
        Some(HoldReason::Down) => format!("Run `muster restart {s}`; the prompt then follows."),
        Some(HoldReason::Busy | HoldReason::Starting) if !session.activity.inferred => {
            format!("It goes by itself when the agent is ready. To interrupt: muster keys {s} esc")
        }
        Some(HoldReason::Draft | HoldReason::Unknown) if prompt.kind == PromptKind::Recovery => {
            format!("Clear the composer with `muster attach {s}`; the prompt then follows.")
        }
        _ => {
            if !prompt.released {
                batch.in_session(s, Event::PromptReleased { prompt: id });
            }
            return Ok(());
        }
    };
    Err(Problem::new(format!("Cannot release prompt {id}"))
        .because(hold.map_or("", HoldReason::explanation))
        .hint(way_out))
}

pub fn cancel(batch: &mut Batch, id: PromptId) -> Result<(), Problem> {
    let (session, _) = waiting(batch, id)?;
    let reason = "cancelled before it was sent".to_owned();
    batch.in_session(session.id, Event::PromptCancelled { prompt: id, reason });
    Ok(())
}

pub fn fail_queue(batch: &mut Batch, id: SessionId, reason: &str) {
    let Ok(session) = batch.session(id) else { return };
    for prompt in &session.queue {
        advance(batch, id, prompt.id, &Progress::Failed { reason: reason.to_owned() });
    }
}

/// Returns whether the step was logged. One that does not follow from the last is dropped.
pub fn advance(batch: &mut Batch, id: SessionId, prompt: PromptId, progress: &Progress) -> bool {
    let Ok(session) = batch.session(id) else { return false };
    let Some(now) = session.prompt(prompt) else { return false };
    let is_open = |status| now.status == status && !now.finished;
    let is_running = matches!(session.phase, Phase::Running(_));
    let event = match progress.clone() {
        Progress::Written | Progress::Submitted { .. } if !is_running => return false,
        Progress::Held(reason) if now.is_unsent() && now.hold != Some(reason) => {
            Event::PromptHeld { prompt, reason }
        }
        Progress::Dispatched { mark }
            if !now.dispatched
                && session.next_prompt() == Some(now)
                && session.in_flight().is_none() =>
        {
            Event::PromptDispatched { prompt, mark }
        }
        Progress::Written if now.is_unsent() => Event::PromptWritten { prompt },
        Progress::Submitted { source, finished }
            if is_open(PromptStatus::Written) || now.status == PromptStatus::Unconfirmed =>
        {
            // Another prompt's turn has begun since, so this one's answer cannot be told from it.
            let is_overtaken = session.queue.iter().any(|p| p.id != prompt && p.dispatched);
            Event::PromptSubmitted { prompt, source, finished: finished || is_overtaken }
        }
        Progress::Answered if is_open(PromptStatus::Submitted) => Event::PromptAnswered { prompt },
        Progress::Interrupted { reason } if is_open(PromptStatus::Submitted) => {
            Event::PromptInterrupted { prompt, reason }
        }
        Progress::Unconfirmed { reason }
            if is_open(PromptStatus::Written) || (now.is_unsent() && now.dispatched) =>
        {
            Event::PromptUnconfirmed { prompt, reason }
        }
        Progress::Failed { reason } if now.is_unsent() => Event::PromptFailed { prompt, reason },
        _ => return false,
    };
    batch.in_session(id, event);
    true
}
