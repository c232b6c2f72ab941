//! Rules for closing, resuming, parking and restoring. A workspace does one of them at a time.

use std::sync::Arc;

use super::{Batch, sessions};
use crate::limits::{CHECKPOINTS_MAX, PREVIEW_CHARS_MAX};
use crate::{
    AgentState, Closing, Done, ErrandKind, Event, LifeOutcome, Lookups, OnClose, Origin, PastAgent,
    Problem, Revision, Seq, SessionId, SiteKind, State, Wish, Workspace, WorkspaceId,
    WorkspaceState, one_line,
};

/// The workspace, unless it is in the middle of something.
pub fn at_rest(batch: &mut Batch, id: &WorkspaceId) -> Result<Arc<Workspace>, Problem> {
    let workspace = batch.workspace(id)?;
    batch.about(id);
    let doing = match (workspace.state, &workspace.life.errand) {
        (WorkspaceState::Creating, _) => "is still being made",
        (WorkspaceState::Closing, _) => "is being closed",
        (_, Some(_)) => "is busy with an earlier command",
        (_, None) => return Ok(workspace),
    };
    Err(Problem::new(format!("Workspace {id} {doing}")).hint("Try again in a moment."))
}

/// Refuses a workspace that has no checkout to work in.
pub fn check_open(workspace: &Workspace) -> Result<(), Problem> {
    let id = &workspace.id;
    let state = match workspace.state {
        WorkspaceState::Creating | WorkspaceState::Live => return Ok(()),
        WorkspaceState::Closing => "being closed",
        WorkspaceState::Parked => "parked",
        WorkspaceState::Archived => "archived",
    };
    Err(Problem::new(format!("Workspace {id} is {state}"))
        .hint(format!("Bring it back first: muster resume {id}")))
}

pub fn close(
    batch: &mut Batch,
    id: &WorkspaceId,
    closing: Closing,
    force: bool,
) -> Result<(), Problem> {
    let workspace = batch.workspace(id)?;
    batch.about(id);
    let is_underway =
        workspace.life.errand.as_ref().is_some_and(|it| it.work == ErrandKind::Close(closing));
    match (workspace.state, closing) {
        _ if is_underway => return Ok(()),
        (WorkspaceState::Archived, Closing::Close | Closing::Archive)
        | (WorkspaceState::Parked, Closing::Close) => return Ok(()),
        _ => at_rest(batch, id)?,
    };
    let is_live = workspace.state == WorkspaceState::Live;
    let has_checkout = is_live && workspace.site.kind == SiteKind::Worktree;
    if is_live && let Some(reason) = obstacle(batch.state(), &workspace, force) {
        return Err(reason.context(format!("Cannot close workspace {id}")));
    }
    batch.in_workspace(
        id,
        match closing {
            Closing::Close if !has_checkout => Event::WorkspaceParked {},
            Closing::Archive if !has_checkout => Event::WorkspaceArchived {},
            _ => Event::WorkspaceCloseRequested { closing },
        },
    );
    let cause = Some(batch.state().seq);
    let mut sessions = sessions::ids_in(batch, id).into_iter();
    sessions.try_for_each(|session| sessions::stop(batch.because_of(cause), session, true))
}

fn obstacle(state: &State, workspace: &Workspace, force: bool) -> Option<Problem> {
    let is_inside = |other: &&Arc<Workspace>| {
        other.id != workspace.id
            && other.state.is_open()
            && other.site.path.starts_with(&workspace.site.path)
    };
    // Any other kind of folder stays, with whatever is in it.
    if workspace.site.kind == SiteKind::Worktree
        && let Some(other) = state.workspaces.values().find(is_inside)
    {
        return Some(
            Problem::new(format!("workspace {} is in its folder", other.id))
                .hint(format!("Close that first: muster close {}", other.id)),
        );
    }
    let busy = state.sessions_of(&workspace.id).find(|it| it.background_jobs > 0 && !force)?;
    Some(
        Problem::new(format!("{} has background work running", busy.id))
            .hint("Wait for it, or end it: add --force, or stop that session."),
    )
}

impl State {
    /// Why a workspace may not be reaped, as far as the log knows. git has the last word.
    pub fn reason_to_keep(&self, workspace: &Workspace) -> Option<String> {
        if workspace.site.kind != SiteKind::Worktree {
            return Some("it is not a worktree".to_owned());
        }
        if workspace.state == WorkspaceState::Creating || workspace.life.errand.is_some() {
            return Some("it is busy with an earlier command".to_owned());
        }
        let session = || self.sessions_of(&workspace.id).next();
        (obstacle(self, workspace, false).map(|problem| problem.message))
            .or_else(|| session().map(|it| format!("session {} is open in it", it.id)))
    }
}

/// Leaves out those that must be kept, since a session may have started since they were listed.
pub fn reap(batch: &mut Batch, ids: &[WorkspaceId]) -> Result<(), Problem> {
    for id in ids {
        let Ok(workspace) = batch.workspace(id) else { continue };
        if batch.state().reason_to_keep(&workspace).is_none() {
            close(batch.because_of(None), id, Closing::Reap, false)?;
        }
    }
    Ok(())
}

pub fn stop_session(batch: &mut Batch, id: SessionId, and_close: bool) -> Result<(), Problem> {
    let workspace = batch.session(id)?.workspace.clone();
    sessions::stop(batch, id, and_close)?;
    if and_close && batch.origin() == Origin::User {
        session_closed(batch, &workspace);
    }
    Ok(())
}

/// With `on_close: park`, a person who closes or quits a worktree's last session closes it too.
pub fn session_closed(batch: &mut Batch, id: &WorkspaceId) {
    let state = batch.state();
    let is_last = state.sessions_of(id).all(|it| it.wish == Some(Wish::Close));
    let is_worktree = batch.workspace(id).is_ok_and(|it| it.site.kind == SiteKind::Worktree);
    if is_last && is_worktree && state.settings.on_close == OnClose::Park {
        // The session is closed even if its workspace cannot be.
        let _ = close(batch, id, Closing::Close, true);
    }
}

/// Brings the folder back. Sessions that are asked for meanwhile wait for it.
pub fn reopen(batch: &mut Batch, id: &WorkspaceId) -> Result<(), Problem> {
    let workspace = batch.workspace(id)?;
    batch.about(id);
    if workspace.state.is_open() && !workspace.life.missing {
        return Ok(());
    }
    if workspace.state != WorkspaceState::Creating {
        at_rest(batch, id)?;
        let is_there = workspace.site.kind != SiteKind::Worktree && !workspace.life.missing;
        let event =
            if is_there { Event::WorkspaceResumed {} } else { Event::WorkspaceResumeRequested {} };
        batch.in_workspace(id, event);
    }
    Ok(())
}

pub fn resume(
    batch: &mut Batch,
    id: &WorkspaceId,
    with_agents: bool,
    lookups: &Lookups,
) -> Result<(), Problem> {
    if lookups.folder_is_lost && batch.workspace(id)?.state == WorkspaceState::Live {
        note_folder(batch, id, true);
    }
    reopen(batch, id)?;
    let stays = |it: &&crate::Session| it.program.agent().is_some() && it.wish != Some(Wish::Close);
    if !with_agents || batch.state().sessions_of(id).any(|it| stays(&it)) {
        return Ok(());
    }
    for PastAgent { program, conversation, model, effort } in
        batch.workspace(id)?.life.agents.clone()
    {
        let session = sessions::request(batch, id, program, None)?;
        batch.in_session(session, Event::SessionResumed {});
        let known = conversation.map(Event::SessionConversationChanged).into_iter();
        let known = known.chain(model.map(|model| Event::SessionModelChanged { model, effort }));
        known.for_each(|event| batch.in_session(session, event));
    }
    Ok(())
}

fn working_copy(batch: &mut Batch, id: &WorkspaceId) -> Result<Arc<Workspace>, Problem> {
    let workspace = at_rest(batch, id)?;
    check_open(&workspace).map(|()| workspace)
}

pub fn park(batch: &mut Batch, id: &WorkspaceId, label: Option<&str>) -> Result<(), Problem> {
    working_copy(batch, id)?;
    let label = label.map(|it| one_line(it, PREVIEW_CHARS_MAX)).filter(|it| !it.is_empty());
    batch.in_workspace(id, Event::ChangesParkRequested { label: label.unwrap_or("parked".into()) });
    Ok(())
}

pub fn unpark(batch: &mut Batch, id: &WorkspaceId) -> Result<(), Problem> {
    working_copy(batch, id)?;
    batch.in_workspace(id, Event::ChangesUnparkRequested {});
    Ok(())
}

pub fn restore(batch: &mut Batch, id: &WorkspaceId, revision: Revision) -> Result<(), Problem> {
    let latest = working_copy(batch, id)?.checkpoint.as_ref().map_or(0, |it| it.number);
    if let Revision::Checkpoint(number) = revision
        && !(latest.saturating_sub(CHECKPOINTS_MAX) + 1..=latest).contains(&number)
    {
        return Err(crate::no_checkpoint(id, number));
    }
    if let Some(agent) = batch
        .state()
        .sessions_of(id)
        .find(|it| it.program.agent().is_some() && it.state() == AgentState::Working)
    {
        return Err(Problem::new(format!(
            "Cannot change the files of {id} while {} is working",
            agent.id
        ))
        .hint(format!("Wait for its turn to end, or interrupt it: muster keys {} esc", agent.id)));
    }
    batch.in_workspace(id, Event::CheckpointRestoreRequested { revision });
    Ok(())
}

pub fn attribute(
    batch: &mut Batch,
    id: &WorkspaceId,
    parent: Option<&WorkspaceId>,
    agent: Option<&PastAgent>,
) -> Result<(), Problem> {
    parent.into_iter().chain([id]).try_for_each(|id| batch.workspace(id).map(drop))?;
    let agent = agent.filter(|it| it.program.agent().is_some()).cloned();
    batch.in_workspace(id, Event::WorkspaceAttributed { parent: parent.cloned(), agent });
    Ok(())
}

pub fn outcome(batch: &mut Batch, id: &WorkspaceId, outcome: &LifeOutcome) {
    let workspace = batch.workspace(id).ok();
    match (outcome, workspace) {
        (&LifeOutcome::Expired(record), _)
            if batch.state().deeds.iter().any(|it| it.seq == record) =>
        {
            batch.because_of(Some(record)).in_workspace(id, Event::WorkspaceExpired { record });
        }
        (LifeOutcome::Done(intent, done), Some(workspace)) => {
            finish(batch, &workspace, *intent, done)
        }
        (LifeOutcome::Checkpoint(checkpoint, turn), Some(workspace))
            if workspace.checkpoint.as_ref().is_none_or(|it| it.number < checkpoint.number) =>
        {
            let (turn, prompt) = turn.clone().unzip();
            let cause =
                turn.map(|it| it.seq).or(workspace.life.errand.as_ref().map(|it| it.intent));
            let (checkpoint, turn_of) = (checkpoint.clone(), turn.map(|it| it.session));
            let recorded = Event::CheckpointRecorded {
                checkpoint,
                turn_of,
                prompt_text: prompt.unwrap_or_default(),
            };
            batch.because_of(cause).in_workspace(id, recorded);
        }
        (LifeOutcome::Folder { missing }, Some(it)) if it.state == WorkspaceState::Live => {
            note_folder(batch, id, *missing);
        }
        (LifeOutcome::SweepDue, Some(it)) if it.state == WorkspaceState::Parked => {
            let _ = reap(batch, std::slice::from_ref(id));
        }
        _ => {}
    }
}

fn note_folder(batch: &mut Batch, id: &WorkspaceId, missing: bool) {
    if batch.workspace(id).is_ok_and(|it| it.life.missing != missing) {
        batch.in_workspace(id, Event::WorkspaceFolderChanged { missing });
    }
}

fn finish(batch: &mut Batch, workspace: &Workspace, intent: Seq, done: &Result<Done, Problem>) {
    let Some(errand) = workspace.life.errand.as_ref().filter(|it| it.intent == intent) else {
        return;
    };
    let id = &workspace.id;
    batch.because_of(Some(intent));
    let event = match (done, &errand.work) {
        (Err(problem), _) => Event::WorkspaceRequestFailed { problem: problem.clone() },
        (Ok(Done::Removed { saved, reaped }), ErrandKind::Close(closing)) => {
            saved
                .iter()
                .for_each(|saved| batch.in_workspace(id, Event::WorkspaceSaved(saved.clone())));
            match closing {
                _ if *reaped => Event::WorkspaceReaped {},
                Closing::Archive => Event::WorkspaceArchived {},
                Closing::Close | Closing::Reap => Event::WorkspaceParked {},
            }
        }
        (Ok(Done::Parked(commit)), ErrandKind::Park { .. }) => {
            Event::ChangesParked { commit: commit.clone() }
        }
        (Ok(Done::Unparked), ErrandKind::Unpark) => Event::ChangesUnparked {},
        (Ok(Done::Restored), &ErrandKind::Restore(revision)) => {
            Event::CheckpointRestored { revision }
        }
        (Ok(_), _) => return,
    };
    batch.in_workspace(id, event);
}
