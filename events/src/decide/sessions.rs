//! Rules for a session's life: spawn, stop, restart, and what each way of ending means.

use super::{Batch, lifecycle, observations, prompts};
use crate::limits::SESSIONS_MAX;
use crate::{
    Ending, Event, HoldReason, Lookups, NewLayout, Phase, Placement, Problem, Program, Progress,
    PromptKind, PromptStatus, Purpose, Session, SessionId, SessionOutcome, Start, Wish,
    WorkspaceId, WorkspaceState,
};

pub fn ids_in(batch: &Batch, workspace: &WorkspaceId) -> Vec<SessionId> {
    batch.state().sessions_of(workspace).map(|session| session.id).collect()
}

/// Asks for a session on the program that was looked up, and queues what it is told first.
pub fn spawn(
    batch: &mut Batch,
    id: &WorkspaceId,
    start: &Start,
    placement: Option<Placement>,
    lookups: &Lookups,
) -> Result<SessionId, Problem> {
    let purpose = batch.workspace(id)?.purpose;
    let program =
        lookups.program.clone().ok_or_else(|| Problem::usage("There is nothing to run"))?;
    let session = request(batch, id, program, placement)?;
    if let crate::Run::Resume { conversation, .. } = &start.run {
        super::outside::resume(batch, session, conversation)?;
    }
    if let Some(brief) = lookups.briefing.as_deref().filter(|_| purpose == Purpose::Coordination) {
        prompts::queue(batch, session, &brief.into(), PromptKind::Own, None)?;
    }
    if let Some(text) = &start.prompt {
        prompts::queue(batch, session, text, PromptKind::Own, None)?;
    }
    Ok(session)
}

pub fn request(
    batch: &mut Batch,
    id: &WorkspaceId,
    program: Program,
    placement: Option<Placement>,
) -> Result<SessionId, Problem> {
    let workspace = batch.workspace(id)?;
    lifecycle::check_open(&workspace)?;
    super::work::check_spawn(batch, &workspace)?;
    let state = batch.state();
    if state.sessions.len() >= SESSIONS_MAX {
        return Err(Problem::new(format!("There are {SESSIONS_MAX} sessions, which is the limit"))
            .hint("Close some with `muster stop --close SESSION`."));
    }
    let placement = placement.unwrap_or_else(|| {
        match (state.settings.new_layout, workspace.layout.visible().last()) {
            (NewLayout::Split, Some(last)) => Placement::Right(*last),
            _ => Placement::Tab,
        }
    });
    let session = batch.next_session_id();
    batch.push(Some(id.clone()), Some(session), Event::SessionRequested { program, placement });
    Ok(session)
}

pub fn stop(batch: &mut Batch, id: SessionId, close: bool) -> Result<(), Problem> {
    let session = batch.session(id)?;
    let changes_nothing = match &session.phase {
        Phase::Ended(exit) => exit.ending == Ending::Stopped && !close,
        _ => session.wish == Some(Wish::Close) || (session.wish == Some(Wish::Stop) && !close),
    };
    if changes_nothing {
        return Ok(());
    }
    batch.in_session(id, Event::SessionStopRequested { close });
    match session.phase {
        Phase::Ended(_) if close => self::close(batch, id, "its session was closed"),
        Phase::Ended(_) => prompts::fail_queue(batch, id, "its session was stopped"),
        _ => {}
    }
    Ok(())
}

pub fn close(batch: &mut Batch, id: SessionId, reason: &str) {
    let cause = Some(batch.state().seq);
    prompts::fail_queue(batch, id, reason);
    batch.because_of(cause).in_session(id, Event::SessionClosed {});
}

pub fn restart(
    batch: &mut Batch,
    id: SessionId,
    recover: bool,
    profile: Option<&str>,
) -> Result<(), Problem> {
    let session = batch.session(id)?;
    if session.wish == Some(Wish::Close) {
        return Err(Problem::new(format!("Session {id} is closing"))
            .hint(format!("Start a new one: muster spawn {}", session.workspace)));
    }
    let is_underway = match session.wish {
        Some(wish) => wish == Wish::Restart,
        None => session.phase == Phase::Spawning,
    };
    if profile.is_some() && session.program.agent().is_none() {
        return Err(Problem::new(format!("Session {id} is not an agent, and so has no profile"))
            .hint("Restart it without --profile."));
    }
    let profile = profile.filter(|_| profile != session.program.profile()).map(str::to_owned);
    if !is_underway || profile.is_some() {
        batch.in_session(id, Event::SessionRestartRequested { profile });
    }
    if recover {
        prompts::queue_recovery(batch, id)?;
    }
    Ok(())
}

pub fn outcome(batch: &mut Batch, id: SessionId, run: u32, outcome: &SessionOutcome) {
    let Ok(session) = batch.session(id) else { return };
    if session.run != run || matches!(session.phase, Phase::Ended(_)) {
        return;
    }
    match outcome {
        SessionOutcome::Spawned { process, agent_home, conversation } => {
            let has_folder = batch
                .workspace(&session.workspace)
                .is_ok_and(|w| w.state != WorkspaceState::Creating);
            if session.phase == Phase::Spawning && has_folder {
                let id_of = |it: &Option<crate::Conversation>| it.as_ref().map(|it| it.id.clone());
                let wanted = id_of(&session.conversation).filter(|_| session.resumed && run == 1);
                if wanted.is_some() && wanted != id_of(conversation) {
                    batch
                        .because_of(Some(session.intent))
                        .in_session(id, Event::SessionConversationLost {});
                }
                let (pid, holder_pid) = (process.pid, process.holder_pid);
                let agent_home = agent_home.clone();
                let spawned = Event::SessionSpawned { run, pid, holder_pid, agent_home };
                batch.because_of(Some(session.intent)).in_session(id, spawned);
                if let Some(new) =
                    conversation.clone().filter(|_| *conversation != session.conversation)
                {
                    batch.in_session(id, Event::SessionConversationChanged(new));
                }
            }
        }
        SessionOutcome::Observed(seen) => {
            seen.iter().for_each(|observation| observations::observe(batch, id, observation));
        }
        &SessionOutcome::Exited { code, signal, ran_ms, engaged, heard_all } => {
            let at_once = ran_ms < batch.state().settings.agent_dead_on_arrival_ms && !engaged;
            let ending = match code {
                _ if session.wish.is_some() => Ending::Stopped,
                _ if at_once && session.program.agent().is_some() => Ending::FailedToStart,
                Some(0) => Ending::Clean,
                // A shell that is told to exit passes on the status of its last command.
                Some(_) if session.program == Program::Shell && !at_once => Ending::Clean,
                _ => Ending::Crashed,
            };
            end(
                batch,
                &session,
                ending,
                heard_all,
                Event::SessionExited { ending, exit_code: code, exit_signal: signal },
            );
        }
        SessionOutcome::Failed { ending, problem } => {
            let heard_all = *ending == Ending::FailedToStart;
            let ending = if session.wish.is_some() { Ending::Stopped } else { *ending };
            end(
                batch,
                &session,
                ending,
                heard_all,
                Event::SessionFailed { ending, problem: problem.clone() },
            );
        }
        SessionOutcome::LimitPassed => observations::pass_limit(batch, &session),
        SessionOutcome::RecoveryDue => {
            if session.unattended_limit.is_some() {
                // A session that is being stopped refuses, and needs no recovery.
                let _ = prompts::queue_recovery(batch.because_of(session.unattended_limit), id);
            }
        }
    }
}

/// Unless everything was heard, a prompt that was being written may or may not have been entered.
fn end(batch: &mut Batch, session: &Session, ending: Ending, heard_all: bool, event: Event) {
    let id = session.id;
    let was_asked_for = session.wish.is_some() || session.phase == Phase::Spawning;
    batch
        .because_of(was_asked_for.then_some(session.intent).or(session.impetus()))
        .in_session(id, event);

    for prompt in &session.queue {
        let progress = match prompt.status {
            PromptStatus::Submitted => {
                Progress::Interrupted { reason: "its session ended before the answer".to_owned() }
            }
            PromptStatus::Written => Progress::Unconfirmed {
                reason: "its session ended before the agent confirmed it".to_owned(),
            },
            _ if prompt.dispatched && !heard_all => Progress::Unconfirmed {
                reason: "its terminal was lost while it was being written".to_owned(),
            },
            _ if session.wish == Some(Wish::Restart) => Progress::Held(HoldReason::Starting),
            _ if ending.is_failure() => Progress::Held(HoldReason::Down),
            _ => continue,
        };
        prompts::advance(batch, id, prompt.id, &progress);
    }
    match (session.wish, ending) {
        (Some(Wish::Stop), _) => prompts::fail_queue(batch, id, "its session was stopped"),
        (Some(Wish::Close), _) => close(batch, id, "its session was closed"),
        (None, Ending::Clean) => {
            close(batch, id, "its session exited");
            // A command ends by itself; an agent or a shell ends because someone quits it.
            if matches!(session.program, Program::Agent { .. } | Program::Shell) {
                lifecycle::session_closed(batch, &session.workspace);
            }
        }
        _ => {}
    }
}
