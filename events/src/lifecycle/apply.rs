//! The part of `apply` that follows workspaces' errands, turns, past agents and what can be undone.

use std::sync::Arc;

use super::{Deed, DeedKind, Errand, ErrandKind, PastAgent};
use crate::limits::UNDO_STEPS_MAX;
use crate::{
    AgentState, Event, Record, Revision, Session, State, Turn, Workspace, WorkspaceId,
    WorkspaceState,
};

/// Comes before the rest of `apply`, so it sees sessions as they were.
pub(crate) fn apply(state: &mut State, record: &Record) {
    match (&record.workspace, record.session.and_then(|id| state.sessions.get(&id).cloned())) {
        (Some(id), Some(session)) => follow_session(state, id, &session, record),
        (Some(id), None) => follow_workspace(state, id, record),
        // Those deeds, and what they saved, belong to the home that exported the log.
        (None, _) if record.event == (Event::LogImported {}) => state.deeds.clear(),
        (None, _) => {}
    }
}

fn follow_session(state: &mut State, id: &WorkspaceId, session: &Session, record: &Record) {
    let is_agent = session.program.agent().is_some();
    let was_at_work = matches!(session.activity.state, AgentState::Working | AgentState::Waiting);
    let ends_turn = match &record.event {
        Event::SessionStateChanged(now) => {
            was_at_work && !matches!(now.state, AgentState::Working | AgentState::Waiting)
        }
        Event::SessionExited { .. } | Event::SessionFailed { .. } => was_at_work,
        // A turn can be over before anyone has seen it begin.
        Event::PromptAnswered { .. } => true,
        _ => false,
    };
    let is_live = |it: &&mut Arc<Workspace>| is_agent && it.state == WorkspaceState::Live;
    let Some(workspace) = state.workspaces.get_mut(id).filter(is_live) else { return };
    if ends_turn {
        let prompt = session.in_flight().map(|prompt| prompt.id);
        Arc::make_mut(workspace).life.turn =
            Some(Turn { seq: record.seq, session: session.id, prompt });
    } else if let Event::SessionClosed {} = record.event {
        Arc::make_mut(workspace).life.agents = PastAgent::of(session).into_iter().collect();
    }
}

fn follow_workspace(state: &mut State, id: &WorkspaceId, record: &Record) {
    if let Event::WorkspaceUndone { record: seq } | Event::WorkspaceExpired { record: seq } =
        &record.event
    {
        let index = state.deeds.iter().position(|deed| deed.seq == *seq);
        let deed = index.map(|index| state.deeds.remove(index).kind);
        if let (Some(DeedKind::Reaped { mut workspace, .. }), Event::WorkspaceUndone { .. }) =
            (deed, &record.event)
        {
            // Its ports were free while it was away. It gets others as it is prepared.
            Arc::make_mut(&mut workspace).readiness.ports.take_if(|it| state.ports_are_taken(*it));
            state.workspaces.entry(id.clone()).or_insert(workspace);
        }
        return;
    }
    let Some(before) = state.workspaces.get(id).cloned() else { return };
    let running: Vec<_> = state.sessions_of(id).filter_map(PastAgent::of).collect();
    let is_torn_down = state.chore_in(id, crate::Chore::Teardown).is_some()
        || matches!(&record.event, Event::SessionRequested { program, .. } if program.chore() == Some(crate::Chore::Teardown));
    let errand = |work| Errand {
        work,
        intent: record.seq,
        request: record.key.clone(),
        was: before.state,
        had_agents: !running.is_empty(),
        is_torn_down,
    };
    // A folder that stays is closed with no errand.
    let ended = before.life.errand.clone().unwrap_or_else(|| errand(ErrandKind::Rebuild));
    let mut workspace = Workspace::clone(&before);
    let life = &mut workspace.life;
    let mut deed = None;
    match &record.event {
        Event::SessionRequested { program, .. } if program.chore() == Some(crate::Chore::Setup) => {
            life.is_set_up = true;
        }
        Event::SessionRequested { .. } if is_torn_down => {
            life.errand.iter_mut().for_each(|errand| errand.is_torn_down = true);
        }
        Event::WorkspaceCloseRequested { closing } => {
            life.errand = Some(errand(ErrandKind::Close(*closing)));
            workspace.state = WorkspaceState::Closing;
        }
        Event::WorkspaceParked {} | Event::WorkspaceArchived {} | Event::WorkspaceReaped {} => {
            (life.errand, life.turn, life.missing) = (None, None, false);
            workspace.state = WorkspaceState::Parked;
            deed = match record.event {
                Event::WorkspaceArchived {} => Some(DeedKind::Archived { was: ended.was }),
                Event::WorkspaceReaped {} => {
                    state.repositories.get(id.repository()).map(|it| DeedKind::Reaped {
                        workspace: Arc::new(workspace.clone()),
                        root: it.path.clone(),
                    })
                }
                _ => (ended.was == WorkspaceState::Live).then_some(DeedKind::Closed),
            };
        }
        Event::WorkspaceResumeRequested {} => {
            life.errand = Some(errand(ErrandKind::Rebuild));
            workspace.state = WorkspaceState::Creating;
            (workspace.intent, workspace.request) = (record.seq, record.key.clone());
        }
        Event::WorkspaceResumed {} => (life.errand, life.missing) = (None, false),
        Event::WorkspaceRequestFailed { .. } => (life.errand, workspace.state) = (None, ended.was),
        Event::WorkspaceRecovered { created_at } => {
            (workspace.created_at, workspace.state) = (*created_at, WorkspaceState::Parked);
        }
        Event::WorkspaceFolderChanged { missing } => life.missing = *missing,
        Event::WorkspaceAttributed { parent, agent } => {
            life.parent.clone_from(parent);
            life.agents.extend(agent.clone());
        }
        Event::ChangesParkRequested { label } => {
            life.errand = Some(errand(ErrandKind::Park { label: label.clone() }));
        }
        Event::ChangesUnparkRequested {} => life.errand = Some(errand(ErrandKind::Unpark)),
        Event::CheckpointRestoreRequested { revision } => {
            life.errand = Some(errand(ErrandKind::Restore(*revision)))
        }
        Event::ChangesParked { .. } | Event::ChangesUnparked {} => life.errand = None,
        Event::CheckpointRestored { revision } => {
            life.errand = None;
            // An undo is not itself undone: the next one goes further back.
            let is_new = matches!(revision, Revision::Checkpoint(_));
            deed = is_new.then_some(DeedKind::Restored { intent: ended.intent });
        }
        Event::CheckpointRecorded { .. } => {
            life.turn.take_if(|turn| Some(turn.seq) == record.cause);
        }
        _ => return,
    }
    let is_ending = before.state == WorkspaceState::Live && workspace.state != WorkspaceState::Live;
    if is_ending && !running.is_empty() {
        workspace.life.agents = running;
    }
    state.workspaces.insert(id.clone(), Arc::new(workspace));
    if let Event::WorkspaceResumed {} | Event::WorkspaceReaped {} = record.event {
        let is_over = |it: &Deed| match it.kind {
            DeedKind::Closed | DeedKind::Archived { .. } => true,
            DeedKind::Restored { .. } => record.event == Event::WorkspaceReaped {},
            DeedKind::Reaped { .. } => false,
        };
        state.deeds.retain(|it| it.workspace != *id || !is_over(it));
    }
    if let Event::WorkspaceReaped {} = record.event {
        state.workspaces.remove(id);
    }
    if let Some(kind) = deed {
        let Errand { request, had_agents, .. } = ended;
        let (workspace, seq, at) = (id.clone(), record.seq, record.at);
        remember(&mut state.deeds, Deed { workspace, seq, at, request, had_agents, kind });
    }
}

/// A reap stays until it expires, since nothing else knows of what it saved.
fn remember(deeds: &mut Vec<Deed>, deed: Deed) {
    deeds.push(deed);
    let others: Vec<_> = deeds.iter().filter(|it| it.expiry().is_none()).map(|it| it.seq).collect();
    if others.len() > UNDO_STEPS_MAX {
        deeds.retain(|it| it.seq != others[0]);
    }
}
