//! The blackboard: notes that outlive the session that posted them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{NoteId, Problem, SessionId, SessionView, Text, Timestamp, View, WorkspaceId};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Note {
    pub note: NoteId,
    pub at: Timestamp,
    /// `None` for a note from outside any session, such as a person's.
    pub session: Option<SessionId>,
    pub workspace: Option<WorkspaceId>,
    pub agent: Option<String>,
    pub scope: NoteScope,
    pub tags: Vec<String>,
    pub text: Text,
}

impl Note {
    pub fn author(&self) -> String {
        describe(self.session.zip(self.workspace.as_ref()), self.agent.as_deref())
    }

    /// A tag as it is stored and compared.
    pub fn tag(word: &str) -> String {
        word.trim().trim_start_matches('#').to_lowercase()
    }
}

/// Whoever wrote something, for a reader who has to weigh it.
pub(crate) fn describe(session: Option<(SessionId, &WorkspaceId)>, agent: Option<&str>) -> String {
    match session {
        Some((id, workspace)) => format!("{id} ({} in {workspace})", agent.unwrap_or("a program")),
        None => "outside the fleet".to_owned(),
    }
}

/// Who gets a note without asking for its scope. It hides nothing from anyone.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NoteScope {
    #[default]
    Global,
    Session(SessionId),
    Workspace(WorkspaceId),
}

impl fmt::Display for NoteScope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Global => f.write_str("global"),
            Self::Session(id) => id.fmt(f),
            Self::Workspace(id) => id.fmt(f),
        }
    }
}

impl NoteScope {
    /// What a session reads unless it asks for something else.
    pub fn around(reader: Option<&SessionView>) -> Vec<Self> {
        let own = reader.map(|it| [Self::Session(it.id), Self::Workspace(it.workspace.clone())]);
        [Self::Global].into_iter().chain(own.into_iter().flatten()).collect()
    }
}

/// A note passes if it matches every part that is not empty.
#[derive(Clone, Debug, Default)]
pub struct NoteFilter {
    /// It is in one of these.
    pub scopes: Vec<NoteScope>,
    /// It has all of these.
    pub tags: Vec<String>,
    /// Its text or tags have all of these words, in any case.
    pub search: String,
}

impl View {
    /// `global`, a session's id, a workspace's name, or `session` or `workspace` for one's own.
    pub fn find_scope(&self, word: &str, own: Option<&SessionView>) -> Result<NoteScope, Problem> {
        let known = "A scope is global, session, workspace, a session's id or a workspace's name.";
        let own = own.ok_or_else(|| {
            Problem::usage(format!("There is no {word} of your own outside a session")).hint(known)
        });
        // Notes outlive both sessions and workspaces.
        let mut scopes = self.notes.values().map(|note| &note.scope);
        match (word, word.parse::<SessionId>()) {
            ("global", _) => Ok(NoteScope::Global),
            ("session", _) => Ok(NoteScope::Session(own?.id)),
            ("workspace", _) => Ok(NoteScope::Workspace(own?.workspace.clone())),
            (_, Ok(id)) if (1..=self.overview.session_count).contains(&id.0) => {
                Ok(NoteScope::Session(id))
            }
            _ => match self.find_workspace(word) {
                Ok(found) => Ok(NoteScope::Workspace(found.workspace.clone())),
                Err(problem) => {
                    scopes.find(|it| it.to_string() == word).cloned().ok_or_else(|| {
                        problem.context(format!("There is no scope {word:?}")).hint(known)
                    })
                }
            },
        }
    }

    /// Newest first.
    pub fn notes_matching(&self, filter: &NoteFilter) -> Vec<&Note> {
        let search = filter.search.to_lowercase();
        let passes = |note: &&Note| {
            let words = format!("{} {}", note.text, note.tags.join(" ")).to_lowercase();
            (filter.scopes.is_empty() || filter.scopes.contains(&note.scope))
                && filter.tags.iter().all(|tag| note.tags.contains(&Note::tag(tag)))
                && search.split_whitespace().all(|word| words.contains(word))
        };
        self.notes.values().rev().filter(passes).collect()
    }
}
