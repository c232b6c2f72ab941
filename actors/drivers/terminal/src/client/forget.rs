//! Deletes what terminals have kept on disk of a text.
//!
//! A program can draw a text in ways that no search finds, so the sessions that are known to have
//! had it lose their recordings whatever the search says.

use std::collections::BTreeSet;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use muster_events::SessionId;
use muster_home::files::children;

use super::{Typed, is_alive, read, typed};
use crate::folder;
use crate::recording::{self, Entry};

/// One session's folder, which has or may have the text.
pub struct Trace {
    pub session: SessionId,
    /// Its terminal still runs, and may save the text again.
    pub is_live: bool,
    runs: Vec<PathBuf>,
    /// What is left of its typing without the text, where that differs.
    typing: Option<Typed>,
}

impl Trace {
    /// Changes nothing.
    pub fn find(
        terminals_dir: &Path,
        text: Option<&str>,
        known: &BTreeSet<SessionId>,
    ) -> Vec<Self> {
        let traces = children(terminals_dir).into_iter().filter_map(|session_dir| {
            let (session, _) = folder::owner(&session_dir)?;
            let mut runs = folder::runs_in(&session_dir);
            // The live run comes first, since only its holder has a draft to save.
            runs.sort_by_cached_key(|run| !is_alive(run));
            let first = runs.first()?;
            let is_live = is_alive(first) && folder::final_exit(first).is_none();
            let typing = text.and_then(|text| typing_without(first, text));
            let has_it = known.contains(&session)
                || typing.is_some()
                || text.is_some_and(|text| runs.iter().any(|run| has_shown(run, text)));
            has_it.then_some(Self { session, is_live, runs, typing })
        });
        traces.collect()
    }

    pub fn erase(&self) -> io::Result<()> {
        for run in &self.runs {
            for file in recording::segments(run).into_iter().chain([run.join(folder::CAPTURE)]) {
                match fs::remove_file(file) {
                    Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                    _ => {}
                }
            }
        }
        match (self.runs.first(), &self.typing) {
            (Some(run), Some(typing)) => folder::save(&folder::typed_path(run), typing),
            _ => Ok(()),
        }
    }
}

fn typing_without(run: &Path, text: &str) -> Option<Typed> {
    let before = typed(run);
    let mut after = before.clone();
    after.submitted.retain(|(_, prompt)| !prompt.contains(text));
    if after.draft.contains(text) {
        after.draft.clear();
    }
    (after != before).then_some(after)
}

fn has_shown(run: &Path, text: &str) -> bool {
    // A screen breaks lines where it likes.
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let squeezed = squeeze(text);
    let shows = |screen: &str| squeeze(screen).contains(&squeezed);
    let (finder, mut recent) = (memchr::memmem::Finder::new(text), Vec::new());
    read(run, Some(usize::MAX)).is_ok_and(|screen| shows(&screen))
        || recording::read(run).any(|(_, entry)| match entry {
            Entry::Screen(screen) => shows(&screen.text()),
            Entry::Output(bytes) => {
                recent.drain(..recent.len().saturating_sub(text.len()));
                recent.extend(bytes);
                finder.find(&recent).is_some()
            }
            Entry::Resize(_) => false,
        })
}
