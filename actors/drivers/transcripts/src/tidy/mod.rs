//! Deletes or shrinks old conversations. This is the only code that changes an agent's files.
//!
//! A plan says what would be done and what is spared, and why. Carrying it out looks again at
//! each conversation, since a person may have taken their time to say yes.

pub(crate) mod claim;
mod compact;
pub(crate) mod cuts;
mod prune;
mod rewrite;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use muster_events::limits::UNTOUCHED_MIN;
use muster_events::{Problem, Timestamp};
use muster_home::files::real;

pub use compact::Compaction;
pub use prune::Pruning;

use crate::transcript::Stamp;
use crate::{Conversation, History};

/// The others keep their conversations in a database, on a server, or in a way that is not known
/// well enough.
pub const TIDIED_AGENTS: [&str; 5] = ["claude", "codex", "pi", "grok", "kimi"];

/// The conversations that muster may yet resume.
#[derive(Clone, Debug, Default)]
pub struct Wanted {
    pub ids: BTreeSet<String>,
    /// Those of parked workspaces, which have no folder for now.
    pub folders: Vec<PathBuf>,
}

impl Wanted {
    /// Why the conversation must stay as it is, if it must.
    pub fn objection(&self, conversation: &Conversation) -> Option<&'static str> {
        if self.folders.iter().any(|folder| conversation.is_in(folder)) {
            return Some("its workspace is parked");
        }
        self.ids.contains(&conversation.id).then_some("a workspace or a session resumes it")
    }
}

#[derive(Debug, Default)]
pub struct Plan<'a> {
    pub jobs: Vec<Job<'a>>,
    /// Those that were asked for, and are left alone.
    pub spared: Vec<(&'a Conversation, &'static str)>,
}

#[derive(Debug)]
pub struct Job<'a> {
    pub conversation: &'a Conversation,
    /// What is deleted or rewritten.
    pub paths: Vec<PathBuf>,
    /// How much that frees.
    pub bytes: u64,
    stamps: Vec<Option<Stamp>>,
}

fn is_older(conversation: &Conversation, age: Duration, now: Timestamp) -> bool {
    conversation.is_dated && now.since(conversation.updated) > age
}

fn stamps(conversation: &Conversation) -> Vec<Option<Stamp>> {
    conversation.all_files().map(|path| Stamp::of(path).ok()).collect()
}

impl<'a> Plan<'a> {
    /// `job` gives the paths and bytes of a conversation that nothing protects, or why not.
    fn of(
        chosen: impl Iterator<Item = &'a Conversation>,
        wanted: &Wanted,
        now: Timestamp,
        mut job: impl FnMut(&Conversation) -> Result<(Vec<PathBuf>, u64), &'static str>,
    ) -> Self {
        let (mut plan, open) = (Self::default(), claim::open_files());
        let is_tidied = |it: &&Conversation| TIDIED_AGENTS.contains(&it.root.agent.as_str());
        for conversation in chosen.filter(is_tidied).filter(|it| it.is_listed()) {
            let stamps = stamps(conversation);
            let is_fresh = |stamp: &Stamp| now.since(stamp.modified()) < UNTOUCHED_MIN;
            let outcome = if let Some(reason) = wanted.objection(conversation) {
                Err(reason)
            } else if stamps.iter().flatten().any(is_fresh) {
                Err("it was written in the last few minutes")
            } else {
                is_contained(conversation)
                    .and_then(|()| claim::take(conversation, open.as_ref()))
                    .and_then(|_| job(conversation))
            };
            match outcome {
                Ok((paths, _)) if paths.is_empty() => {}
                Ok((paths, bytes)) => plan.jobs.push(Job { conversation, paths, bytes, stamps }),
                Err(reason) => plan.spared.push((conversation, reason)),
            }
        }
        plan
    }
}

impl Job<'_> {
    /// Readies the files for a change, if they are as the plan found them. The agent is kept out
    /// while this is held.
    fn claim(&self) -> Result<claim::Claim, Problem> {
        let conversation = self.conversation;
        is_contained(conversation).map_err(Problem::new)?;
        let claim = claim::take(conversation, claim::open_files().as_ref());
        let claim = claim.map_err(Problem::new)?;
        if stamps(conversation) != self.stamps {
            return Err(changed());
        }
        if conversation.root.agent == "codex" {
            crate::providers::codex::forget_offsets(&conversation.root.folder, &conversation.id)
                .map_err(|error| Problem::new("cannot update Codex's index").because(error))?;
        }
        Ok(claim)
    }
}

fn changed() -> Problem {
    Problem::new("it has been written to meanwhile")
}

fn is_contained(conversation: &Conversation) -> Result<(), &'static str> {
    let root = real(&conversation.root.folder);
    let is_plain = |path: &PathBuf| !path.is_symlink() && real(path).starts_with(&root);
    // The id becomes part of paths.
    let is_name =
        conversation.id.starts_with(char::is_alphanumeric) && !conversation.id.contains('/');
    if !is_name {
        return Err("its id is not a plain name");
    }
    conversation.all_files().all(is_plain).then_some(()).ok_or("a link leads to its files")
}

/// Whether one of `others` begins with a part of one of this conversation's files.
fn is_base<'a>(
    conversation: &Conversation,
    others: impl Iterator<Item = &'a Conversation>,
) -> bool {
    let is_named = |id: &String| {
        *id == conversation.id
            || conversation.all_files().any(|it| it.to_string_lossy().contains(id))
    };
    others.flat_map(|other| &other.based_on).any(is_named)
}

impl History {
    fn dependants(&self) -> Vec<&Conversation> {
        self.conversations.iter().filter(|it| !it.based_on.is_empty()).collect()
    }
}

fn failed(action: &str, path: &Path) -> impl FnOnce(std::io::Error) -> Problem + use<> {
    let message = format!("cannot {action} {}", path.display());
    move |error| Problem::new(message).because(error)
}
