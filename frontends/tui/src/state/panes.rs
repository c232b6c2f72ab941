//! Which pane has the focus. The layout itself is the daemon's, and the same in every frontend.
//!
//! The focus is the session that was used last among those that show, so it falls back by itself
//! when a pane closes.

use std::collections::BTreeMap;

use muster_events::{Layout, NewLayout, Pane, SessionId, SessionView, View, WorkspaceId};

#[derive(Debug, Default)]
pub struct Panes {
    /// The last was focused last.
    used: Vec<SessionId>,
    /// A session that shows here although another was started in its place.
    raised: Option<SessionId>,
    pub is_zoomed: bool,
    /// The preference that was just saved, until the View has it too.
    pub saved_layout: Option<NewLayout>,
    pub hides_sidebar: bool,
    pub sizes: Sizes,
}

/// Where the user has moved a border. Whatever is not here has its usual size.
#[derive(Clone, Debug, Default)]
pub struct Sizes {
    pub sidebar: Option<u16>,
    /// The shares of each split's panes, by [`Panes::key`].
    pub splits: BTreeMap<Vec<SessionId>, Vec<u16>>,
}

impl Panes {
    pub fn focus(&mut self, session: SessionId) {
        self.used.retain(|other| *other != session);
        self.used.push(session);
        self.raised = Some(session);
    }

    /// Forgets closed sessions, and lets a session that is new in a pane cover the one before it.
    pub fn follow(&mut self, before: &View, view: &View) {
        self.used.retain(|session| view.sessions.contains_key(session));
        self.sizes.splits.retain(|key, _| key.iter().all(|id| view.sessions.contains_key(id)));
        let Some(raised) = self.raised.and_then(|id| view.sessions.get(&id)) else { return };
        let shows = |view: &View| {
            let workspace = view.workspaces.get(&raised.workspace);
            workspace.is_some_and(|it| it.layout.visible().contains(&raised.id))
        };
        if shows(before) && !shows(view) {
            self.raised = None;
        }
    }

    pub fn focused(&self, layout: &Layout) -> Option<SessionId> {
        self.latest(layout.tabs.iter().flat_map(stacks))
    }

    pub fn focused_in(&self, tab: &Pane) -> Option<SessionId> {
        self.latest(stacks(tab).into_iter())
    }

    /// The index of the tab with the focus.
    pub fn tab(&self, layout: &Layout) -> Option<usize> {
        let focused = self.focused(layout)?;
        layout.tabs.iter().position(|tab| Self::sessions_in(tab).contains(&focused))
    }

    /// The one that shows, of sessions that share a pane.
    pub fn top(&self, stack: &[SessionId]) -> Option<SessionId> {
        self.raised.filter(|raised| stack.contains(raised)).or(stack.last().copied())
    }

    /// Covered ones too.
    pub fn sessions_in(tab: &Pane) -> Vec<SessionId> {
        stacks(tab).concat()
    }

    /// Names a split by each pane's first session, so it is even again once a pane comes or goes.
    pub fn key(panes: &[Pane]) -> Vec<SessionId> {
        panes.iter().filter_map(|pane| stacks(pane).first()?.first().copied()).collect()
    }

    /// Of these, the one used last here, or else the newest.
    pub fn favourite<'a>(
        &self,
        sessions: impl Iterator<Item = &'a SessionView>,
    ) -> Option<&'a SessionView> {
        sessions.max_by_key(|session| (self.rank(session.id), session.id))
    }

    pub fn live_agent<'a>(
        &self,
        view: &'a View,
        workspace: &WorkspaceId,
    ) -> Option<&'a SessionView> {
        let sessions = view.sessions_of(workspace);
        self.favourite(sessions.filter(|session| session.agent.is_some() && session.is_live()))
    }

    fn latest<'a>(
        &self,
        stacks: impl DoubleEndedIterator<Item = &'a [SessionId]>,
    ) -> Option<SessionId> {
        // Of equals the last wins, and that should be the first pane.
        self.top(stacks.rev().max_by_key(|stack| stack.iter().map(|id| self.rank(*id)).max())?)
    }

    fn rank(&self, session: SessionId) -> Option<usize> {
        self.used.iter().position(|other| *other == session)
    }
}

fn stacks(pane: &Pane) -> Vec<&[SessionId]> {
    match pane {
        Pane::Stack(sessions) => vec![sessions],
        Pane::Split { panes, .. } => panes.iter().flat_map(stacks).collect(),
    }
}
