//! The records that bring a recovered log back in line with the world.
//!
//! Whatever a lost record may have done is taken to have been done: no id is given out again, and
//! no prompt is written again.

use muster_events::{Event, Process, Prompt, PromptStatus, Site, Timestamp, WorkspaceState};

use super::Recovered;
use super::survivors::Replayed;
use super::world::{FoundWorkspace, RunNote, World};
use crate::tail::Tail;

/// Where nobody knows how many records are lost, ids go on from a round number well beyond the
/// last that is known. A holder would take a prompt with a reused id for one that it has entered.
const SESSION_LEAP: u64 = 100;
const PROMPT_LEAP: u64 = 1000;
const PROMPT_LEAP_WITHOUT_NOTE: u64 = 1_000_000;

/// `has_note` says that the log's note of its last record could be read.
pub fn reconcile(
    replayed: Replayed,
    world: &World,
    has_note: bool,
    now: Timestamp,
    recovered: &mut Recovered,
) -> Tail {
    let Replayed { state, lost_count, last_lost, adrift } = replayed;
    let is_end_doubtful = recovered.unknown_after.is_some();
    let beyond = |known: u64, leap: u64| match is_end_doubtful {
        true => (known + lost_count + leap / 2).next_multiple_of(leap),
        false => known + lost_count,
    };
    let highest_seen = world.runs.iter().map(|run| run.note.session.0).max().unwrap_or(0);
    let prompt_leap = if has_note { PROMPT_LEAP } else { PROMPT_LEAP_WITHOUT_NOTE };
    let first = Event::LogRecovered {
        lost: recovered.lost.iter().map(|(first, last)| last - first + 1).sum(),
        session_count: beyond(state.session_count.max(highest_seen), SESSION_LEAP),
        prompt_count: beyond(state.prompt_count, prompt_leap),
    };
    let missed: Vec<_> = world.runs.iter().filter(|run| run.is_missing_from(&state)).collect();
    let mut tail = Tail::new(state, now, first);

    let queued = tail.state.sessions.values().flat_map(|session| {
        session.queue.iter().map(|prompt| (session.workspace.clone(), session.id, prompt.clone()))
    });
    for (workspace, session, prompt) in queued.chain(adrift.into_values()).collect::<Vec<_>>() {
        let is_known = tail.state.sessions.contains_key(&session);
        if let Some(event) =
            ending(&prompt, is_end_doubtful || prompt.latest < last_lost || !is_known)
        {
            if let Event::PromptUnconfirmed { prompt, .. } = event {
                recovered.unconfirmed.push(prompt);
            }
            tail.push_because(Some(prompt.latest), Some(&workspace), Some(session), event);
        }
    }
    for run in missed {
        // Of two sessions with one id, the first has it by now.
        if !tail.state.sessions.contains_key(&run.note.session) || run.is_missing_from(&tail.state)
        {
            adopt(&mut tail, &run.note, recovered);
        }
    }
    for workspace in &world.workspaces {
        if workspace.is_missing_from(&tail.state) {
            list_again(&mut tail, workspace, recovered);
        }
    }
    for (workspace, created_at) in &world.parked {
        if workspace.is_missing_from(&tail.state) {
            let (id, created_at) = (&workspace.id, *created_at);
            list_again(&mut tail, workspace, recovered);
            tail.push(Some(id), None, Event::WorkspaceRecovered { created_at });
            if let agent @ Some(_) = world.last_agent(id, created_at) {
                tail.push(Some(id), None, Event::WorkspaceAttributed { parent: None, agent });
            }
        }
    }
    recovered.strays = world.strays(&tail.state);
    tail
}

/// `is_in_doubt` says that a lost record may have been about it.
fn ending(prompt: &Prompt, is_in_doubt: bool) -> Option<Event> {
    let (id, lost) = (prompt.id, "the log lost the records that would tell".to_owned());
    match prompt.status {
        PromptStatus::Submitted if is_in_doubt => {
            Some(Event::PromptInterrupted { prompt: id, reason: lost })
        }
        _ if is_in_doubt => Some(Event::PromptUnconfirmed { prompt: id, reason: lost }),
        _ if !prompt.is_unsent() || !prompt.text.is_empty() => None,
        _ if prompt.dispatched => Some(Event::PromptUnconfirmed { prompt: id, reason: lost }),
        _ => Some(Event::PromptFailed { prompt: id, reason: "the log lost its text".to_owned() }),
    }
}

fn adopt(tail: &mut Tail, note: &RunNote, recovered: &mut Recovered) {
    let RunNote { session, created_at, run, program, process, agent_home, conversation, workspace } =
        note.clone();
    let id = &workspace.id;
    match tail.state.workspaces.get(id).map(|known| known.state) {
        None => list_again(tail, &workspace, recovered),
        Some(WorkspaceState::Creating) => tail.push(Some(id), None, created(&workspace.site)),
        Some(WorkspaceState::Archived | WorkspaceState::Parked | WorkspaceState::Closing) => {
            tail.push(Some(id), None, Event::WorkspaceResumed {})
        }
        Some(WorkspaceState::Live) => {}
    }
    let Process { pid, holder_pid } = process;
    let event = Event::SessionRecovered { program, created_at, run, pid, holder_pid, agent_home };
    tail.push(Some(id), Some(session), event);
    let lacks_one = tail.state.sessions.get(&session).is_some_and(|it| it.conversation.is_none());
    if let Some(conversation) = conversation.filter(|_| lacks_one) {
        tail.push(Some(id), Some(session), Event::SessionConversationChanged(conversation));
    }
    recovered.sessions.push(session);
}

fn list_again(tail: &mut Tail, workspace: &FoundWorkspace, recovered: &mut Recovered) {
    let FoundWorkspace { id, site, purpose, repository } = workspace.clone();
    if let Some(path) =
        repository.filter(|_| !tail.state.repositories.contains_key(id.repository()))
    {
        tail.push(
            None,
            None,
            Event::RepositoryAdded { repository: id.repository().to_owned(), path },
        );
    }
    let made = created(&site);
    tail.push(Some(&id), None, Event::WorkspaceRequested { site, purpose });
    tail.push(Some(&id), None, made);
    recovered.workspaces.push(id);
}

fn created(site: &Site) -> Event {
    Event::WorkspaceCreated { path: site.path.clone(), branch: site.branch.clone() }
}
