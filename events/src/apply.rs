//! Moves State on by one record.
//!
//! This cannot fail, since the event has already happened: a record about something that State
//! does not have changes nothing. Raise [`State::VERSION`] with any change here.

use std::sync::Arc;

use crate::limits::{
    RECENT_HANDOFFS_MAX, RECENT_RECEIPTS_MAX, RECENT_SNIPPETS_MAX, WORKSPACE_SNIPPETS_MAX,
};
use crate::{
    Activity, AgentState, Ending, Event, Exit, Handoff, HoldReason, Layout, Phase, Placement,
    Process, Program, Prompt, PromptKind, PromptStatus, Record, Repository, Session, SessionId,
    State, Wish, Workspace, WorkspaceId, WorkspaceState,
};

pub fn apply(state: &mut State, record: &Record) {
    state.seq = record.seq;
    state.at = record.at;
    crate::lifecycle::apply(state, record);
    crate::work::apply(state, record);
    crate::task::apply(&mut state.inbox, record);
    crate::bus::apply(state, record);
    crate::outside::apply(state, record);
    match (&record.workspace, record.session) {
        (Some(workspace), Some(session)) => apply_in_session(state, workspace, session, record),
        (Some(workspace), None) => apply_in_workspace(state, workspace, record),
        (None, _) => apply_in_fleet(state, &record.event),
    }
}

fn apply_in_fleet(state: &mut State, event: &Event) {
    match event {
        Event::SettingsChanged(settings) => state.settings = settings.clone(),
        Event::RepositoryAdded { repository, path } => {
            let added = Repository { path: path.clone(), folded: false };
            state.repositories.insert(repository.clone(), added);
        }
        Event::RepositoryFolded { repository, folded } if repository == WorkspaceId::SCRATCH => {
            state.scratch_folded = *folded;
        }
        Event::RepositoryFolded { repository, folded } => {
            if let Some(repository) = state.repositories.get_mut(repository) {
                repository.folded = *folded;
            }
        }
        Event::RepositoryRemoved { repository } => {
            state.repositories.remove(repository);
            state.approvals.remove(repository);
        }
        Event::RepositoryApproved { repository, digest } => {
            let approved = state.approvals.entry(repository.clone()).or_default();
            remember(approved, digest, crate::limits::APPROVALS_MAX);
        }
        Event::RepositoryRevoked { repository } => drop(state.approvals.remove(repository)),
        // Whoever wrote that log is not the person here.
        Event::LogImported {} => state.approvals.clear(),
        Event::LogRecovered { session_count, prompt_count, .. } => {
            state.session_count = state.session_count.max(*session_count);
            state.prompt_count = state.prompt_count.max(*prompt_count);
        }
        _ => {}
    }
}

fn apply_in_workspace(state: &mut State, id: &WorkspaceId, record: &Record) {
    match &record.event {
        Event::WorkspaceRequested { site, purpose } => {
            let workspace = Workspace {
                id: id.clone(),
                site: site.clone(),
                purpose: *purpose,
                link: None,
                state: WorkspaceState::Creating,
                created_at: record.at,
                intent: record.seq,
                request: record.key.clone(),
                pinned: false,
                readiness: Default::default(),
                changes: Default::default(),
                conflicts: Vec::new(),
                layout: Layout::default(),
                snippets: Vec::new(),
                checkpoint: None,
                life: crate::Life::default(),
            };
            state.workspaces.insert(id.clone(), Arc::new(workspace));
        }
        Event::WorkspaceFailed { .. } => drop(state.workspaces.remove(id)),
        Event::WorkspaceCreated { .. } | Event::WorkspaceResumed {} => {
            change_workspace(state, id, |workspace| workspace.state = WorkspaceState::Live);
        }
        Event::WorkspaceArchived {} => {
            change_workspace(state, id, |workspace| workspace.state = WorkspaceState::Archived);
        }
        Event::CheckpointRecorded { checkpoint, .. } => {
            change_workspace(state, id, |it| it.checkpoint = Some(checkpoint.clone()));
        }
        Event::WorkspaceMeasured(changes) => {
            change_workspace(state, id, |it| it.changes = *changes)
        }
        Event::WorkspaceConflictsChanged { conflicts } => {
            change_workspace(state, id, |workspace| workspace.conflicts.clone_from(conflicts));
        }
        Event::WorkspacePrepared(readiness) => {
            change_workspace(state, id, |workspace| workspace.readiness = readiness.clone());
        }
        Event::WorkspacePinned { pinned } => {
            change_workspace(state, id, |workspace| workspace.pinned = *pinned);
        }
        _ => {}
    }
}

pub(crate) fn change_workspace(
    state: &mut State,
    id: &WorkspaceId,
    change: impl FnOnce(&mut Workspace),
) {
    if let Some(workspace) = state.workspaces.get_mut(id) {
        change(Arc::make_mut(workspace));
    }
}

fn apply_in_session(state: &mut State, workspace: &WorkspaceId, id: SessionId, record: &Record) {
    match &record.event {
        Event::SessionRequested { program, placement } => {
            state.session_count = state.session_count.max(id.0);
            let mut session = requested(id, workspace, program, record);
            if program.chore().is_some() && session.request.is_none() {
                // It runs in the environment of whoever asked for the folder.
                session.request = state.workspaces.get(workspace).and_then(|it| it.request.clone());
            }
            state.sessions.insert(id, Arc::new(session));
            change_workspace(state, workspace, |workspace| workspace.layout.insert(id, *placement));
        }
        Event::SessionRecovered { program, .. } if !state.sessions.contains_key(&id) => {
            state.session_count = state.session_count.max(id.0);
            state.sessions.insert(id, Arc::new(requested(id, workspace, program, record)));
            change_workspace(state, workspace, |it| it.layout.insert(id, Placement::Tab));
        }
        Event::SessionClosed {} => {
            state.sessions.remove(&id);
            change_workspace(state, workspace, |workspace| workspace.layout.remove(id));
        }
        Event::PromptQueued { prompt, .. } => state.prompt_count = state.prompt_count.max(prompt.0),
        Event::PromptSubmitted { prompt, .. } => {
            let prompt = state.sessions.get(&id).and_then(|session| session.prompt(*prompt));
            if let Some(key) = prompt.and_then(|prompt| prompt.snippet.clone()) {
                remember(&mut state.recent_snippets, &key, RECENT_SNIPPETS_MAX);
                change_workspace(state, workspace, |workspace| {
                    remember(&mut workspace.snippets, &key, WORKSPACE_SNIPPETS_MAX);
                });
            }
        }
        Event::HandoffSent { from_workspace, from, prompt } => {
            state.handoffs.push(Handoff {
                at: record.at,
                from_workspace: from_workspace.clone(),
                from: *from,
                to_workspace: workspace.clone(),
                to: id,
                prompt: *prompt,
            });
            keep_last(&mut state.handoffs, RECENT_HANDOFFS_MAX);
        }
        _ => {}
    }
    if let Some(session) = state.sessions.get_mut(&id) {
        let session = Arc::make_mut(session);
        let before = session.state();
        apply_to_process(session, record);
        apply_to_prompts(session, record);
        if session.state() != before {
            (session.since, session.state_record) = (record.at, record.seq);
        } else if matches!(record.event, Event::SessionSpawned { .. }) {
            session.state_record = record.seq;
        }
    }
}

fn requested(
    id: SessionId,
    workspace: &WorkspaceId,
    program: &Program,
    record: &Record,
) -> Session {
    Session {
        id,
        workspace: workspace.clone(),
        program: program.clone(),
        unattended: record.origin == crate::Origin::Agent,
        created_at: record.at,
        run: 1,
        resumed: false,
        phase: Phase::Spawning,
        wish: None,
        intent: record.seq,
        request: record.key.clone(),
        activity: Activity::own(AgentState::Starting, ""),
        since: record.at,
        state_record: record.seq,
        agent_home: None,
        conversation: None,
        model: None,
        effort: None,
        background_jobs: 0,
        limit: None,
        unattended_limit: None,
        last_error: None,
        queue: Vec::new(),
        finished: Vec::new(),
    }
}

fn apply_to_process(session: &mut Session, record: &Record) {
    match &record.event {
        Event::SessionSpawned { pid, holder_pid, agent_home, .. } => {
            session.phase = Phase::Running(Process { pid: *pid, holder_pid: *holder_pid });
            session.agent_home.clone_from(agent_home);
        }
        Event::SessionRecovered { created_at, run, pid, holder_pid, agent_home, .. } => {
            (session.created_at, session.run, session.wish) = (*created_at, *run, None);
            (session.limit, session.unattended_limit) = (None, None);
            session.phase = Phase::Running(Process { pid: *pid, holder_pid: *holder_pid });
            session.agent_home.clone_from(agent_home);
        }
        Event::SessionStateChanged(activity) => {
            if activity.state == AgentState::Working {
                session.last_error = None;
            }
            session.activity = activity.clone();
        }
        Event::SessionConversationChanged(conversation) => {
            session.conversation = Some(conversation.clone());
        }
        Event::SessionResumed {} => session.resumed = true,
        Event::SessionConversationLost {} => session.conversation = None,
        Event::SessionModelChanged { model, effort } => {
            session.model = Some(model.clone());
            session.effort.clone_from(effort);
        }
        Event::SessionBackgroundChanged { jobs } => session.background_jobs = *jobs,
        Event::SessionLimitHit(limit) => {
            session.limit = Some(limit.clone());
            session.unattended_limit = Some(record.seq);
        }
        Event::SessionLimitEnded {} => (session.limit, session.unattended_limit) = (None, None),
        Event::PromptQueued { kind: PromptKind::Recovery, .. } => session.unattended_limit = None,
        Event::SessionErrorReported { message } => session.last_error = Some(message.clone()),
        Event::SessionStopRequested { close } => {
            session.intent = record.seq;
            match &mut session.phase {
                Phase::Ended(exit) => exit.ending = Ending::Stopped,
                _ => session.wish = Some(if *close { Wish::Close } else { Wish::Stop }),
            }
        }
        Event::SessionRestartRequested { profile: moved_to } => {
            if let crate::Program::Agent { profile, .. } = &mut session.program {
                *profile = moved_to.clone().or(profile.take());
            }
            session.intent = record.seq;
            session.request.clone_from(&record.key);
            match session.phase {
                Phase::Ended(_) => begin_next_run(session),
                _ => session.wish = Some(Wish::Restart),
            }
        }
        Event::SessionExited { ending, exit_code: code, exit_signal: signal } => {
            end_run(session, Exit { ending: *ending, code: *code, signal: *signal, problem: None });
        }
        Event::SessionFailed { ending, problem } => {
            let problem = Some(problem.clone());
            end_run(session, Exit { ending: *ending, code: None, signal: None, problem });
        }
        _ => {}
    }
}

fn end_run(session: &mut Session, exit: Exit) {
    session.phase = Phase::Ended(exit);
    session.background_jobs = 0;
    (session.limit, session.unattended_limit) = (None, None);
    if session.wish.take() == Some(Wish::Restart) {
        begin_next_run(session);
    }
}

fn begin_next_run(session: &mut Session) {
    session.run = session.run.saturating_add(1);
    session.phase = Phase::Spawning;
    session.activity = Activity::own(AgentState::Starting, "");
    session.last_error = None;
}

fn apply_to_prompts(session: &mut Session, record: &Record) {
    let Some(id) = record.event.prompt() else { return };
    session.queue.extend(Prompt::queued_by(record));
    // Late evidence takes an unconfirmed prompt back into the queue.
    if let Some(index) = session.finished.iter().position(|prompt| prompt.id == id) {
        session.queue.insert(0, session.finished.remove(index));
    }
    let Some(index) = session.queue.iter().position(|prompt| prompt.id == id) else { return };
    session.queue[index].apply(record);
    if session.queue[index].finished {
        session.finished.push(session.queue.remove(index));
        keep_last(&mut session.finished, RECENT_RECEIPTS_MAX);
    }
}

impl Prompt {
    /// The prompt that a `prompt.queued` record makes.
    pub fn queued_by(record: &Record) -> Option<Self> {
        let Event::PromptQueued { prompt, text, kind, snippet } = &record.event else {
            return None;
        };
        Some(Self {
            id: *prompt,
            text: text.clone(),
            kind: *kind,
            snippet: snippet.clone(),
            queued_at: record.at,
            latest: record.seq,
            status: PromptStatus::Queued,
            hold: None,
            reason: None,
            released: false,
            dispatched: false,
            mark: None,
            finished: false,
        })
    }

    /// Moves the prompt on by one of its own records.
    pub fn apply(&mut self, record: &Record) {
        self.latest = record.seq;
        let (status, finished, reason) = match &record.event {
            Event::PromptHeld { reason, .. } => {
                (self.status, self.hold) = (PromptStatus::Held, Some(*reason));
                self.dispatched = false;
                // A release was meant for the screen of the run that has ended.
                self.released &= !matches!(reason, HoldReason::Starting | HoldReason::Down);
                return;
            }
            Event::PromptReleased { .. } => {
                self.released = true;
                (PromptStatus::Queued, false, None)
            }
            Event::PromptDispatched { mark, .. } => {
                (self.dispatched, self.mark) = (true, *mark);
                (PromptStatus::Queued, false, None)
            }
            Event::PromptWritten { .. } => (PromptStatus::Written, false, None),
            Event::PromptSubmitted { finished, .. } => (PromptStatus::Submitted, *finished, None),
            Event::PromptAnswered { .. } => (PromptStatus::Answered, true, None),
            Event::PromptInterrupted { reason, .. } => {
                (PromptStatus::Submitted, true, Some(reason))
            }
            Event::PromptUnconfirmed { reason, .. } => {
                (PromptStatus::Unconfirmed, true, Some(reason))
            }
            Event::PromptFailed { reason, .. } => (PromptStatus::Failed, true, Some(reason)),
            Event::PromptCancelled { reason, .. } => (PromptStatus::Cancelled, true, Some(reason)),
            _ => return,
        };
        (self.status, self.finished) = (status, finished);
        (self.reason, self.hold) = (reason.cloned(), None);
    }
}

fn remember(keys: &mut Vec<String>, key: &str, max: usize) {
    keys.retain(|other| other != key);
    keys.insert(0, key.to_owned());
    keys.truncate(max);
}

pub(crate) fn keep_last<T>(items: &mut Vec<T>, max: usize) {
    items.drain(..items.len().saturating_sub(max));
}
