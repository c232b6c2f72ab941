//! Finds what a person named, and says what they might have meant when it is not there.

use std::collections::BTreeMap;
use std::path::Path;

use crate::{
    Problem, Repository, SessionId, SessionView, View, WorkspaceId, WorkspaceState, WorkspaceView,
    names,
};

impl View {
    /// By `repository/name`, or by `name` where that is unique. Archived ones come second.
    pub fn find_workspace(&self, name: &str) -> Result<&WorkspaceView, Problem> {
        let mut found: Vec<_> =
            self.workspaces.values().filter(|w| w.workspace.is_called(name)).collect();
        if found.iter().any(|workspace| workspace.state != WorkspaceState::Archived) {
            found.retain(|workspace| workspace.state != WorkspaceState::Archived);
        }
        match found.as_slice() {
            [] => Err(no_workspace(name, self.workspaces.keys())),
            [only] => Ok(only),
            several => Err(Problem::new(format!("Several workspaces are called {name}")).hint(
                format!("Say which: {}", list(several.iter().map(|w| w.workspace.to_string()))),
            )),
        }
    }

    /// The innermost workspace that holds `folder`.
    pub fn workspace_around(&self, folder: &Path) -> Option<&WorkspaceView> {
        let around =
            self.workspaces.values().filter(|workspace| folder.starts_with(&workspace.path));
        around.max_by_key(|w| (w.path.as_os_str().len(), w.state != WorkspaceState::Archived))
    }

    /// A live agent in this checkout, through any workspace.
    pub fn resident_of(&self, checkout: &Path) -> Option<&SessionView> {
        let is_there = |id| self.workspaces.get(id).is_some_and(|it| it.path == checkout);
        self.sessions
            .values()
            .find(|it| it.agent.is_some() && it.is_live() && is_there(&it.workspace))
    }

    /// By id, or by a workspace that has exactly one live agent, or else one session.
    pub fn find_session(&self, target: &str) -> Result<&SessionView, Problem> {
        match target.parse() {
            Ok(id) => self.session(id),
            Err(_) => self.only_session(&self.find_workspace(target)?.workspace),
        }
    }

    pub fn session(&self, id: SessionId) -> Result<&SessionView, Problem> {
        self.sessions.get(&id).ok_or_else(|| no_session(id, self.overview.session_count))
    }

    /// The session that a workspace stands for.
    pub fn only_session(&self, workspace: &WorkspaceId) -> Result<&SessionView, Problem> {
        let all: Vec<_> = self.sessions_of(workspace).collect();
        let live: Vec<_> = all.iter().copied().filter(|session| session.is_live()).collect();
        let agents: Vec<_> =
            live.iter().copied().filter(|session| session.agent.is_some()).collect();
        // A shell never stands in for an agent that has crashed: it would run the prompt.
        match (agents.as_slice(), all.as_slice()) {
            ([only], _) | ([], [only]) => Ok(only),
            (_, []) => Err(Problem::new(format!("Workspace {workspace} has no session"))
                .hint(format!("Start one: muster spawn {workspace}"))),
            _ => {
                let described = all.iter().map(|session| session.described());
                Err(Problem::new(format!("Workspace {workspace} has several sessions"))
                    .hint(format!("Say which: {}", list(described))))
            }
        }
    }
}

pub(crate) fn no_session(id: SessionId, session_count: u64) -> Problem {
    let problem = match id.0 {
        number if (1..=session_count).contains(&number) => format!("Session {id} has closed"),
        _ => format!("There is no session {id}"),
    };
    Problem::new(problem).hint("`muster ls` lists the sessions.")
}

pub(crate) fn no_workspace<'a>(
    name: &str,
    known: impl Iterator<Item = &'a WorkspaceId>,
) -> Problem {
    let spellings = known.map(|id| if name.contains('/') { id.as_str() } else { id.name() });
    let hint = names::suggestion(name, spellings);
    Problem::new(format!("There is no workspace {name:?}")).hint(
        hint.as_deref().unwrap_or("`muster ls` lists the workspaces, and `muster new` makes one."),
    )
}

pub fn no_checkpoint(id: &WorkspaceId, number: u32) -> Problem {
    Problem::new(format!("Workspace {id} has no checkpoint {number}"))
        .hint(format!("`muster checkpoints {id}` lists them."))
}

pub(crate) fn no_repository(name: &str, known: &BTreeMap<String, Repository>) -> Problem {
    let hint = names::suggestion(name, known.keys().map(String::as_str));
    Problem::new(format!("There is no repository {name:?}"))
        .hint(hint.as_deref().unwrap_or("`muster repo` lists the repositories."))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
