//! What can be known of a fleet without its log.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use muster_events::{
    Conversation, PastAgent, Phase, Process, Program, Purpose, SessionId, Site, State, Timestamp,
    WorkspaceId,
};
use serde::{Deserialize, Serialize};

const NOTE_FILE: &str = "run.json";

#[derive(Default)]
pub struct World {
    /// The latest of each session.
    pub runs: Vec<FoundRun>,
    pub workspaces: Vec<FoundWorkspace>,
    /// Worktrees that are closed, each with the time at which it was first asked for.
    pub parked: Vec<(FoundWorkspace, Timestamp)>,
}

pub struct FoundRun {
    pub note: RunNote,
    /// Its holder is there, and its process has not ended.
    pub is_live: bool,
    pub has_exited: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FoundWorkspace {
    pub id: WorkspaceId,
    pub site: Site,
    pub purpose: Purpose,
    /// `None` for a scratch workspace.
    pub repository: Option<PathBuf>,
}

/// Left in a holder's folder, since the holder itself does not know whose it is.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RunNote {
    pub session: SessionId,
    pub created_at: Timestamp,
    pub run: u32,
    pub program: Program,
    pub process: Process,
    pub agent_home: Option<PathBuf>,
    pub conversation: Option<Conversation>,
    pub workspace: FoundWorkspace,
}

impl RunNote {
    /// Not synced, since a start would wait for that, and no holder survives a power cut.
    pub fn save(&self, dir: &Path) -> io::Result<()> {
        let mut options = File::options();
        options.write(true).create(true).truncate(true).mode(0o600);
        options.open(dir.join(NOTE_FILE))?.write_all(&serde_json::to_vec(self)?)
    }

    pub fn load(dir: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(dir.join(NOTE_FILE)).ok()?).ok()
    }
}

impl FoundRun {
    /// Whether it began in records that `state` lacks, and still matters.
    pub(super) fn is_missing_from(&self, state: &State) -> bool {
        let note = &self.note;
        match state.sessions.get(&note.session) {
            Some(known) if known.created_at != note.created_at || known.run > note.run => false,
            Some(known) if known.run == note.run => {
                self.is_live && matches!(known.phase, Phase::Ended(_))
            }
            Some(_) => true,
            // One that died with the machine is worth having, to be restarted.
            None => self.is_live || (!self.has_exited && note.session.0 > state.session_count),
        }
    }
}

impl FoundWorkspace {
    pub(super) fn is_missing_from(&self, state: &State) -> bool {
        let is_known = state.workspaces.contains_key(&self.id)
            || state.workspaces.values().any(|known| known.site.path == self.site.path);
        let namesake = state.repositories.get(self.id.repository());
        !is_known && namesake.is_none_or(|known| Some(&known.path) == self.repository.as_ref())
    }
}

impl World {
    /// The agent that was last started in a workspace, as long as its terminal's folder is kept.
    pub(super) fn last_agent(&self, id: &WorkspaceId, since: Timestamp) -> Option<PastAgent> {
        let notes = self.runs.iter().map(|run| &run.note);
        let its = notes.filter(|it| it.workspace.id == *id && it.created_at >= since);
        let last = its.filter(|it| it.program.agent().is_some()).max_by_key(|it| it.session)?;
        let (program, conversation) = (last.program.clone(), last.conversation.clone());
        Some(PastAgent { program, conversation, model: None, effort: None })
    }

    pub(super) fn strays(&self, state: &State) -> Vec<u32> {
        let is_stray = |note: &RunNote| {
            state.sessions.get(&note.session).is_some_and(|it| it.created_at != note.created_at)
        };
        let strays = self.runs.iter().filter(|run| run.is_live && is_stray(&run.note));
        strays.map(|run| run.note.process.pid).collect()
    }
}
