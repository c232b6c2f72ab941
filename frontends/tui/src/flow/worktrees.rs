//! Worktrees that come from elsewhere than a new task: adopted ones, and children.

use std::path::PathBuf;

use muster_events::{Answer, Command, NewWorkspace, Place, Problem, Purpose, WorkspaceId};

use super::Choice;
use crate::effect::{Call, Effect, Sequel};
use crate::overlay::{Item, Overlay, Picker};
use crate::update::Turn;

/// The list opens once git has named the repository's worktrees.
pub fn adopt(turn: &mut Turn) {
    turn.emit(Effect::Call(Call::Worktrees(super::workspaces::task_folder(turn))));
}

pub fn listed(turn: &mut Turn, mut folders: Vec<PathBuf>) {
    folders.retain(|folder| turn.view.workspaces.values().all(|it| it.path != *folder));
    let item = |folder: PathBuf| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let place = turn.ui.context.short_path(&folder);
        Item::new(name, place, Choice::Start(Command::Adopt { folder, name: None }))
    };
    let items = folders.into_iter().map(item).collect();
    let empty = "This repository has no worktree that is not a workspace.";
    turn.open(Overlay::Picker(Picker::new("Adopt a worktree", empty, items)));
}

pub fn child(turn: &mut Turn) -> Result<(), Problem> {
    let parent = &turn.workspace()?.workspace;
    let listed = turn.view.overview.repositories.iter();
    let items = listed.filter(|(name, _)| *name != parent.repository()).map(|(name, it)| {
        let choice = Choice::Child(parent.clone(), it.path.clone());
        Item::new(name, turn.ui.context.short_path(&it.path), choice)
    });
    let empty = "No other repository is in the sidebar.";
    let picker = Picker::new(format!("Make a child of {parent} in"), empty, items.collect());
    turn.open(Overlay::Picker(picker));
    Ok(())
}

pub fn make_child(turn: &mut Turn, parent: WorkspaceId, folder: PathBuf) {
    let (name, place) = (Some(parent.name().to_owned()), Place::Worktree { folder, base: None });
    let new = NewWorkspace { name, place, purpose: Purpose::Work, start: None };
    turn.job(vec![Command::NewWorkspace(new)], Sequel::Child(parent), None);
}

/// Only the answer tells its name, which gets a number where a branch has that already.
pub fn child_requested(turn: &mut Turn, parent: WorkspaceId, answer: Option<Answer>) {
    let Some(workspace) = answer.and_then(|answer| answer.workspace) else { return };
    let said = Sequel::Say(format!("{workspace} is a child of {parent}."));
    turn.job(vec![Command::Attribute { workspace, parent: Some(parent), agent: None }], said, None);
}
