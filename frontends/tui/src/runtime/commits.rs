//! Reads the last commits of the cursor's repository, again whenever the View hints at a new one.

use std::path::PathBuf;
use std::sync::mpsc::Receiver;

use muster_events::{AgentState, Changes, View, WorkspaceState};

use crate::state::Sidebar;
use crate::{Event, Ui};

/// While this stays the same, git is not asked again.
#[derive(PartialEq)]
pub struct Occasion {
    pub root: PathBuf,
    /// For each workspace, also whether an agent is at work: an amended commit changes no count.
    signs: Vec<(WorkspaceState, Changes, bool)>,
}

impl Occasion {
    pub fn of(ui: &Ui, view: &View) -> Option<Self> {
        let repository = ui.sidebar.group()?;
        let root = ui.repository(view)?.path.clone();
        let signs = Sidebar::members(view, repository).into_iter().map(|it| {
            let mut sessions = view.sessions_of(&it.workspace);
            (it.state, it.changes, sessions.any(|it| it.state == AgentState::Working))
        });
        Some(Self { root, signs: signs.collect() })
    }
}

/// Of the repositories that wait, only the last still has the cursor. One that cannot be read shows
/// no commits.
pub fn read(roots: &Receiver<PathBuf>, tell: impl Fn(Event)) {
    let git = super::git();
    for root in roots {
        let root = roots.try_iter().last().unwrap_or(root);
        let commits = git.last_commits(&root).unwrap_or_default();
        tell(Event::Commits(root, commits));
    }
}
