//! What the hooks of agents outside muster say about their state, which a transcript cannot show.
//!
//! A report is a small file, so a hook needs no daemon and waits for none.

use std::io::{self, Write};
use std::path::PathBuf;

use muster_events::limits::OBSERVED_WINDOW;
use muster_events::{AgentState, Outside, Timestamp};
use muster_home::{Home, files};

use crate::Conversation;
use crate::activity::Step;

/// Tells the observer a conversation's state: `working`, `waiting`, `idle` or `exited`.
pub fn report(home: &Home, told: &Outside) -> io::Result<()> {
    let folder = home.reports_dir();
    files::create_private_dir(&folder)?;
    let key = Outside::key(&told.agent, &told.conversation);
    // Not synced: a hook must be quick, and after a crash the agent is gone too.
    let mut draft = tempfile::NamedTempFile::new_in(&folder)?;
    draft.write_all(&serde_json::to_vec(told)?)?;
    draft.persist(folder.join(format!("{:08x}.json", crc32fast::hash(key.as_bytes()))))?;
    Ok(())
}

/// The reports that still count. Older ones are deleted.
pub(crate) fn recent(home: &Home, now: Timestamp) -> Vec<Outside> {
    let read = |path: PathBuf| {
        let told: Outside = serde_json::from_slice(&std::fs::read(&path).ok()?).ok()?;
        let is_recent = now.since(told.since) < OBSERVED_WINDOW;
        if !is_recent {
            let _ = std::fs::remove_file(path);
        }
        is_recent.then_some(told)
    };
    files::children(&home.reports_dir()).into_iter().filter_map(read).collect()
}

impl Conversation {
    /// Its coarse state. A report stands until the transcript shows a later step that denies it.
    pub(crate) fn state(&self, told: Option<&Outside>, now: Timestamp) -> AgentState {
        let stands = |told: &&Outside| match self.pulse.step {
            Some((step, at)) if at.unwrap_or(self.updated) > told.since => match told.state {
                AgentState::Working => step != Step::Answered,
                AgentState::Waiting => false,
                _ => step == Step::Answered,
            },
            _ => true,
        };
        let inferred =
            if self.activity(now).is_active() { AgentState::Working } else { AgentState::Idle };
        told.filter(stands).map_or(inferred, |told| told.state)
    }
}
