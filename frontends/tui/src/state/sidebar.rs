//! Which rows the sidebar has, in which order, and where its cursor is.
//!
//! The cursor's own row is never folded or filtered away, so it cannot vanish under someone who
//! is typing in its terminal.

use std::collections::BTreeSet;

use muster_events::{PromptId, SessionId, View, WorkspaceId, WorkspaceState, WorkspaceView};

use crate::query::has_words;
use crate::status::Urgency;

#[derive(Debug, Default)]
pub struct Sidebar {
    pub cursor: Option<Entry>,
    /// Where the cursor was among its stops, for when its row goes.
    index: usize,
    /// Lines scrolled off the top.
    pub top: usize,
    pub filter: Filter,
    pub search: String,
    pub is_searching: bool,
    pub selected: BTreeSet<WorkspaceId>,
    /// The prompts last sent from here, whose receipts stay under their rows.
    pub watched: Vec<PromptId>,
    /// A repository is being added from here, and the cursor will go to it.
    pub awaits_repository: bool,
    /// The session last closed from here, after which its workspace may be offered for closing.
    pub closing: Option<SessionId>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A repository, or the scratch workspaces.
    Group(String),
    Workspace(WorkspaceId),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Filter {
    #[default]
    All,
    NeedsYou,
    Limited,
    Working,
    Finished,
    Pinned,
}

impl Sidebar {
    pub fn is_narrowed(&self) -> bool {
        self.filter != Filter::All || !self.search.is_empty()
    }

    /// Nothing folds during a search or filter.
    pub fn shows_folded(&self, view: &View, group: &str) -> bool {
        group_is_folded(view, group) && !self.is_narrowed()
    }

    pub fn entries(&self, view: &View) -> Vec<Entry> {
        let mut entries = Vec::new();
        for group in groups(view) {
            let is_folded = self.shows_folded(view, group);
            let rows: Vec<_> = (Self::members(view, group).into_iter())
                .map(|it| (Entry::Workspace(it.workspace.clone()), it))
                .filter(|(entry, it)| {
                    self.cursor.as_ref() == Some(entry)
                        || ((it.pinned || !is_folded) && self.admits(view, it))
                })
                .map(|(entry, _)| entry)
                .collect();
            if !rows.is_empty() || !self.is_narrowed() {
                entries.push(Entry::Group(group.to_owned()));
                entries.extend(rows);
            }
        }
        entries
    }

    /// Pinned ones first, then oldest first, so that no row moves when a state changes.
    pub fn members<'a>(view: &'a View, group: &str) -> Vec<&'a WorkspaceView> {
        let mut members: Vec<_> = (view.workspaces.values())
            .filter(|it| it.workspace.repository() == group && it.state != WorkspaceState::Archived)
            .collect();
        members.sort_by_key(|workspace| (!workspace.pinned, workspace.created_at));
        members
    }

    /// Every workspace that is not archived, in the sidebar's order.
    pub fn all(view: &View) -> Vec<&WorkspaceView> {
        groups(view).flat_map(|group| Self::members(view, group)).collect()
    }

    pub fn admits(&self, view: &View, workspace: &WorkspaceView) -> bool {
        let sessions = || view.sessions_of(&workspace.workspace);
        let has = |wanted| sessions().any(|it| it.agent.is_some() && Urgency::of(it) == wanted);
        let passes_filter = match self.filter {
            Filter::All => true,
            Filter::NeedsYou => sessions().any(|session| session.needs_you),
            Filter::Limited => has(Urgency::Limited),
            Filter::Working => has(Urgency::Working),
            Filter::Finished => has(Urgency::Finished),
            Filter::Pinned => workspace.pinned,
        };
        let names = || {
            let own = [workspace.workspace.as_str()].into_iter().chain(workspace.branch.as_deref());
            own.chain(sessions().map(|session| session.program())).collect::<Vec<_>>().join(" ")
        };
        passes_filter && (self.search.is_empty() || has_words(&names(), &self.search))
    }

    /// The repository that the cursor is in.
    pub fn group(&self) -> Option<&str> {
        self.cursor.as_ref().map(|entry| match entry {
            Entry::Group(group) => group.as_str(),
            Entry::Workspace(id) => id.repository(),
        })
    }

    pub fn step(&mut self, view: &View, rows: isize) {
        let stops = self.stops(view);
        self.index = self.index.saturating_add_signed(rows).min(stops.len().saturating_sub(1));
        self.cursor = stops.get(self.index).cloned();
    }

    /// After the search or filter has changed: stays on its row only if that passes.
    pub fn narrow(&mut self, view: &View) {
        let before = self.cursor.take();
        self.index = 0;
        self.cursor = before.filter(|entry| self.entries(view).contains(entry));
    }

    /// Puts the cursor on a row that exists, and forgets selected workspaces that are gone.
    pub fn settle(&mut self, view: &View) {
        let is_listed = |it: &WorkspaceView| it.state != WorkspaceState::Archived;
        self.selected.retain(|id| view.workspaces.get(id).is_some_and(is_listed));
        let stops = self.stops(view);
        let exact = stops.iter().position(|stop| Some(stop) == self.cursor.as_ref());
        let first_member = || {
            let Some(Entry::Group(group)) = &self.cursor else { return None };
            stops
                .iter()
                .position(|it| matches!(it, Entry::Workspace(id) if id.repository() == group))
        };
        let index = exact.or_else(first_member).unwrap_or(self.index);
        self.index = index.min(stops.len().saturating_sub(1));
        self.cursor = stops.get(self.index).cloned();
    }

    /// The cursor passes over the heading of a group whose rows all show.
    fn stops(&self, view: &View) -> Vec<Entry> {
        let mut entries = self.entries(view);
        entries.retain(|entry| match entry {
            Entry::Group(_) if self.is_narrowed() => false,
            Entry::Group(it) => group_is_folded(view, it) || Self::members(view, it).is_empty(),
            Entry::Workspace(_) => true,
        });
        entries
    }
}

impl Filter {
    pub const ALL: [Self; 6] =
        [Self::All, Self::NeedsYou, Self::Limited, Self::Working, Self::Finished, Self::Pinned];

    pub fn name(self) -> &'static str {
        match self {
            Self::All => "all",
            Self::NeedsYou => "needs you",
            Self::Limited => "limited",
            Self::Working => "working",
            Self::Finished => "finished",
            Self::Pinned => "pinned",
        }
    }
}

pub fn group_is_folded(view: &View, group: &str) -> bool {
    match group {
        WorkspaceId::SCRATCH => view.overview.scratch_folded,
        _ => view.overview.repositories.get(group).is_some_and(|repository| repository.folded),
    }
}

fn groups(view: &View) -> impl Iterator<Item = &str> {
    let has_scratch = !Sidebar::members(view, WorkspaceId::SCRATCH).is_empty();
    let repositories = view.overview.repositories.keys().map(String::as_str);
    repositories.chain(has_scratch.then_some(WorkspaceId::SCRATCH))
}
