//! A workspace's checkpoints: their list, what one changed, and going back to it.

use muster_events::{ListedCheckpoint, Problem, Timestamp, WorkspaceId, age};

use super::Choice;
use crate::effect::{Call, Effect};
use crate::overlay::{Item, Overlay, Pager, Picker};
use crate::update::Turn;

pub fn begin(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = Box::new(turn.workspace()?.clone());
    turn.emit(Effect::Call(Call::Checkpoints(workspace)));
    Ok(())
}

pub fn listed(turn: &mut Turn, id: &WorkspaceId, listed: Vec<ListedCheckpoint>, now: Timestamp) {
    let item = |it: ListedCheckpoint| {
        let label = format!("{} {}", it.checkpoint.number, it.about());
        let detail = format!("{} ago", age(now.since(it.at)));
        Item::new(label, detail, Choice::Checkpoint(id.clone(), Box::new(it)))
    };
    let empty = "None yet. Each agent turn that changes a file makes one.";
    let items = listed.into_iter().rev().map(item).collect();
    turn.open(Overlay::Picker(Picker::new(format!("Checkpoints of {id}"), empty, items)));
}

pub fn show_changes(
    turn: &mut Turn,
    workspace: WorkspaceId,
    listed: &ListedCheckpoint,
    patch: &str,
) {
    let checkpoint = listed.checkpoint.number;
    let yes = Choice::Restore(workspace, checkpoint);
    let title = format!("Checkpoint {checkpoint} · y restores the files as this turn left them");
    turn.open(Overlay::Pager(Pager::question(title, listed.about(), yes).with_patch(patch)));
}
