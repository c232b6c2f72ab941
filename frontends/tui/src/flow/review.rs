//! Opens a workspace's diff, keeps the notes written on it, and sends them as one prompt.

use muster_events::limits::REVIEW_NOTES_MAX;
use muster_events::{FileDiff, LineNote, Problem, View, WorkspaceId, WorkspaceState};

use super::Choice;
use crate::effect::{Call, Effect, Sequel};
use crate::keys::Action;
use crate::overlay::{Confirm, Overlay, Review};
use crate::status;
use crate::update::Turn;

pub fn begin(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = turn.workspace()?.workspace.clone();
    turn.open(Overlay::Review(Box::new(Review::new(workspace.clone()))));
    turn.emit(Effect::Call(Call::Diff(workspace)));
    Ok(())
}

pub fn loaded(turn: &mut Turn, workspace: &WorkspaceId, files: Result<Vec<FileDiff>, Problem>) {
    let review = turn.ui.overlays.iter_mut().find_map(|overlay| match overlay {
        Overlay::Review(review) if review.workspace == *workspace => Some(review),
        _ => None,
    });
    let Some(review) = review else { return };
    if let (Ok(files), Some(notes)) = (&files, turn.ui.notes.get_mut(workspace)) {
        notes.iter_mut().for_each(|note| follow(note, files));
    }
    review.show(files);
}

/// The agent may have added or removed lines above a note's since it was written.
fn follow(note: &mut LineNote, files: &[FileDiff]) {
    let Some(was) = &mut note.line else { return };
    let lines = files.iter().filter(|file| file.path == note.path).flat_map(|file| &file.lines);
    let same = lines.filter(|line| (line.kind, &line.text) == (was.kind, &was.text));
    was.number =
        same.map(|line| line.number).min_by_key(|it| it.abs_diff(was.number)).unwrap_or(was.number);
}

/// Replaces the note in that place. A blank text deletes it.
pub fn keep(turn: &mut Turn, workspace: WorkspaceId, note: LineNote) {
    let notes = turn.ui.notes.entry(workspace).or_default();
    notes.retain(|other| (&other.path, &other.line) != (&note.path, &note.line));
    if notes.len() >= REVIEW_NOTES_MAX {
        let problem = Problem::new(format!("There are {REVIEW_NOTES_MAX} notes already"));
        turn.complain(problem.hint("Send those first. ctrl-o in the editor brings this one back."));
    } else if !note.text.trim().is_empty() {
        notes.push(note);
    }
}

/// The notes stay until the daemon has taken the prompt.
pub fn send(turn: &mut Turn, workspace: &WorkspaceId) -> Result<(), Problem> {
    let notes = turn.ui.notes.get(workspace).filter(|notes| !notes.is_empty()).cloned();
    let notes = notes
        .ok_or_else(|| Problem::new("There are no notes yet").hint("c writes one on a line."))?;
    let agent = turn.agent_in(workspace)?;
    turn.job(
        vec![LineNote::send(&notes, agent.id)],
        Sequel::Reviewed(workspace.clone(), notes),
        None,
    );
    Ok(())
}

pub fn sent(turn: &mut Turn, workspace: &WorkspaceId, notes: &[LineNote]) {
    turn.ui.notes.entry(workspace.clone()).or_default().retain(|note| !notes.contains(note));
    turn.say(format!("{} queued for {workspace}", status::count(notes.len(), "note")));
}

/// Asks first if that would lose notes, which only this TUI has.
pub fn quit(turn: &mut Turn) {
    let notes = turn.ui.notes.iter();
    let unsent =
        notes.filter(|(id, notes)| !notes.is_empty() && turn.view.workspaces.contains_key(*id));
    let unsent: Vec<_> = unsent
        .map(|(id, notes)| format!("{} on {id}", status::count(notes.len(), "note")))
        .collect();
    if unsent.is_empty() {
        return turn.emit(Effect::Quit);
    }
    let detail =
        format!("{}. {} and then s sends them.", unsent.join(", "), turn.key_for(&Action::Review));
    let question = "Quit, and lose the review notes that are not sent?".to_owned();
    turn.open(Overlay::Confirm(Confirm::new(question, detail, Choice::Quit)));
}

/// Tells of each new conflict once.
pub fn changed(turn: &mut Turn, before: &View) {
    let news = turn.view.workspaces.values().find_map(|now| {
        let old =
            before.workspaces.get(&now.workspace).filter(|it| it.state == WorkspaceState::Live)?;
        let new =
            now.conflicts.iter().find(|it| old.conflicts.iter().all(|old| old.with != it.with))?;
        Some(format!("{} {new}", now.workspace))
    });
    news.into_iter().for_each(|news| turn.say(news));
}
