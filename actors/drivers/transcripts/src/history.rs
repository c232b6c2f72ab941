//! The conversations that a scan found, each put together from its files and its sub-agents'.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::{Problem, Timestamp, Tokens, one_line};
use muster_home::Prices;
use muster_home::files::real;
use serde::Serialize;

use crate::activity::{Activity, Pulse};
use crate::limits::Window;
use crate::reading::{Naming, Reading};
use crate::transcript::{Source, Transcript};
use crate::turn::{Spend, Turn};
use crate::{Root, tally};

/// Sub-agents nest no deeper, unless their files claim to be each other's parents.
const ANCESTORS_MAX: usize = 16;

#[derive(Debug, Default)]
pub struct History {
    /// Newest first. It includes those with no messages, which lists leave out.
    pub conversations: Vec<Conversation>,
    pub bytes_read: u64,
    /// The files that could not be read.
    pub problems: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Conversation {
    pub root: Root,
    pub id: String,
    pub title: String,
    pub cwd: Option<PathBuf>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub started: Timestamp,
    pub updated: Timestamp,
    /// Its times come from its records, and not just from its files.
    pub(crate) is_dated: bool,
    pub prompts: u64,
    pub answers: u64,
    pub skipped_lines: u64,
    /// The turns that it and its sub-agents are charged for, with the cost of each.
    pub turns: Vec<(Turn, Option<f64>)>,
    /// Its own, oldest first.
    pub files: Vec<PathBuf>,
    subagent_files: Vec<PathBuf>,
    /// It is a sub-agent whose parent is gone.
    is_subagent: bool,
    /// The conversations whose files it needs.
    pub(crate) based_on: Vec<String>,
    pub(crate) pulse: Pulse,
    pub(crate) windows: Vec<Window>,
    naming: Option<Naming>,
}

/// A conversation as JSON shows it.
#[derive(Clone, Debug, Serialize)]
pub struct Listing<'a> {
    pub agent: &'a str,
    pub profile: Option<&'a str>,
    pub conversation: &'a str,
    pub title: &'a str,
    pub cwd: Option<&'a Path>,
    pub branch: Option<&'a str>,
    pub model: Option<&'a str>,
    pub activity: Activity,
    pub last_tool: Option<&'a str>,
    pub started_at: Timestamp,
    pub last_activity: Timestamp,
    pub messages: u64,
    pub user_messages: u64,
    pub assistant_messages: u64,
    pub tokens: Tokens,
    pub cost_usd: Option<f64>,
    pub unpriced_turns: u64,
    pub subagents: usize,
    pub skipped_lines: u64,
    pub transcript: Option<&'a Path>,
    pub resume_command: Option<Vec<String>>,
}

/// A file that has been read, and where it is.
pub(crate) struct Scanned<'a> {
    pub root: &'a Root,
    pub source: Source,
    pub transcript: Transcript,
}

/// One conversation's share of one file.
struct Part<'a> {
    root: &'a Root,
    path: PathBuf,
    born: Timestamp,
    modified: Timestamp,
    reading: Reading,
}

impl History {
    pub(crate) fn of<'a>(files: impl Iterator<Item = Scanned<'a>>, prices: &Prices) -> Self {
        let mut parts = Vec::new();
        for Scanned { root, source, transcript } in files {
            let (born, modified) = (transcript.born, transcript.modified());
            let part = |reading| Part { root, path: source.path.clone(), born, modified, reading };
            parts.extend(transcript.readings.into_iter().map(part));
        }
        parts.sort_by_key(|part| (part.reading.started.unwrap_or(part.born), part.born));
        tally::settle(&mut parts.iter_mut().map(|part| &mut part.reading).collect::<Vec<_>>());

        let parents: HashMap<_, _> = (parts.iter())
            .map(|part| ((&part.root.folder, part.reading.id.clone()), part.reading.parent.clone()))
            .collect();
        let mut conversations = HashMap::new();
        for part in parts {
            let known = |id: &String| parents.get(&(&part.root.folder, id.clone()));
            let ancestors =
                std::iter::successors(part.reading.parent.clone(), |id| known(id)?.clone());
            let top = ancestors.take(ANCESTORS_MAX).filter(|id| known(id).is_some()).last();
            let id = top.unwrap_or_else(|| part.reading.id.clone());
            (conversations.entry((&part.root.folder, id.clone())))
                .or_insert_with(|| Conversation::new(part.root, id))
                .add(part, prices);
        }
        let mut conversations: Vec<_> = conversations.into_values().collect();
        conversations.sort_by(|a, b| (b.updated, &a.id).cmp(&(a.updated, &b.id)));
        Self { conversations, ..Self::default() }
    }

    /// Adds the titles that an agent keeps apart.
    pub(crate) fn name(&mut self, root: &Root) {
        let mut own = self.conversations.iter_mut().filter(|it| it.root == *root).peekable();
        let titles = own.peek().map(|_| root.provider.titles(&root.folder)).unwrap_or_default();
        for conversation in own {
            if let Some(title) = titles.get(&conversation.id) {
                conversation.title = one_line(title, PREVIEW_CHARS_MAX);
            }
        }
    }

    /// Those that a person had, newest first.
    pub fn listed(&self) -> impl Iterator<Item = &Conversation> {
        self.conversations.iter().filter(|it| it.is_listed())
    }

    /// By its id, or by a start or an end of that which no other has.
    pub fn find(&self, id: &str) -> Result<&Conversation, Problem> {
        if let Some(exact) = self.listed().find(|it| it.id == id) {
            return Ok(exact);
        }
        let is_meant = |it: &&Conversation| it.id.starts_with(id) || it.id.ends_with(id);
        let mut meant = self.listed().filter(is_meant).filter(|_| !id.is_empty());
        let first = meant.next().ok_or_else(|| {
            Problem::new(format!("There is no conversation {id:?}"))
                .hint("`muster history` lists them. An agent may have deleted an old one.")
        })?;
        match meant.find(|other| other.id != first.id) {
            None => Ok(first),
            Some(other) => Err(Problem::usage(format!("Several conversations match {id:?}"))
                .because(format!("{:?} and {:?} are two of them", first.id, other.id))
                .hint("Give more of the id.")),
        }
    }
}

impl Conversation {
    fn new(root: &Root, id: String) -> Self {
        Self {
            root: root.clone(),
            id,
            title: String::new(),
            cwd: None,
            branch: None,
            model: None,
            started: Timestamp(i64::MAX),
            updated: Timestamp::default(),
            is_dated: false,
            prompts: 0,
            answers: 0,
            skipped_lines: 0,
            turns: Vec::new(),
            files: Vec::new(),
            subagent_files: Vec::new(),
            is_subagent: false,
            based_on: Vec::new(),
            pulse: Pulse::default(),
            windows: Vec::new(),
            naming: None,
        }
    }

    fn add(&mut self, Part { path, born, modified, reading, .. }: Part, prices: &Prices) {
        let updated = reading.updated.unwrap_or(modified);
        self.updated = self.updated.max(updated);
        self.is_dated |= reading.updated.is_some();
        self.skipped_lines += reading.skipped_lines;
        self.based_on.extend(reading.based_on);
        self.windows.extend(reading.windows);
        self.turns.reserve_exact(reading.turns.len());
        for mut turn in reading.turns {
            turn.at = if turn.at == Timestamp::default() { updated } else { turn.at };
            turn.model = turn.model.or_else(|| reading.model.clone());
            let cost = turn.cost_usd(prices);
            self.turns.push((turn, cost));
        }
        if reading.id != self.id {
            return self.subagent_files.push(path);
        }
        self.files.push(path);
        self.is_subagent = reading.parent.is_some();
        self.started = self.started.min(reading.started.unwrap_or(born));
        self.cwd = reading.cwd.map(PathBuf::from).or(self.cwd.take());
        self.branch = reading.branch.or(self.branch.take());
        self.model = reading.model.or(self.model.take());
        self.prompts += reading.prompts;
        self.answers += reading.answers;
        if let Some((naming, title)) = reading.title.filter(|it| Some(it.0) > self.naming) {
            (self.naming, self.title) = (Some(naming), title);
        }
        if reading.pulse.step.is_some() {
            self.pulse = reading.pulse;
        }
    }

    pub(crate) fn all_files(&self) -> impl Iterator<Item = &PathBuf> {
        self.files.iter().chain(&self.subagent_files)
    }

    pub fn is_listed(&self) -> bool {
        !self.is_subagent && self.prompts + self.answers > 0
    }

    pub fn activity(&self, now: Timestamp) -> Activity {
        self.pulse.activity(self.updated, now)
    }

    /// When [`Self::activity`] next changes, if nothing more is written.
    pub fn next_change(&self, now: Timestamp) -> Option<Timestamp> {
        self.pulse.next_change(self.updated, now)
    }

    pub fn spend(&self) -> Spend {
        let mut spend = Spend::default();
        self.turns.iter().for_each(|(turn, cost)| spend.add(turn.tokens, *cost));
        spend
    }

    /// Whether it was held in `folder` or below it, by that name or through a link.
    pub fn is_in(&self, folder: &Path) -> bool {
        let is_inside =
            |cwd: &PathBuf| cwd.starts_with(folder) || real(cwd).starts_with(real(folder));
        self.cwd.as_ref().is_some_and(is_inside)
    }

    pub fn listing(&self, now: Timestamp) -> Listing<'_> {
        let Spend { tokens, cost_usd, unpriced_turns, .. } = self.spend();
        Listing {
            agent: &self.root.agent,
            profile: self.root.profile.as_deref(),
            conversation: &self.id,
            title: &self.title,
            cwd: self.cwd.as_deref(),
            branch: self.branch.as_deref(),
            model: self.model.as_deref(),
            activity: self.activity(now),
            last_tool: self.pulse.tool.as_ref().map(|(tool, _)| tool.as_str()),
            started_at: self.started,
            last_activity: self.updated,
            messages: self.prompts + self.answers,
            user_messages: self.prompts,
            assistant_messages: self.answers,
            tokens,
            cost_usd,
            unpriced_turns,
            subagents: self.subagent_files.len(),
            skipped_lines: self.skipped_lines,
            transcript: self.files.last().map(PathBuf::as_path),
            resume_command: self.resume_command(),
        }
    }
}
