//! What this one frontend knows beyond the View: where its user is, and what is open.

mod messages;
mod panes;
mod sidebar;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;

use muster_client::{AgentInfo, Home};
use muster_events::{
    Answer, LastCommit, LineNote, Pane, Repository, SessionId, SessionView, Timestamp, View,
    WorkspaceId, WorkspaceView,
};
use muster_terminal::Size;
use muster_terminal::host::Leader;
use muster_terminal::input::Input;
use ratatui::layout::Rect;

pub use messages::{Messages, Tone};
pub use panes::Panes;
pub use sidebar::{Entry, Filter, Sidebar, group_is_folded};

use crate::copy::CopyMode;
use crate::flow::past::Absence;
use crate::keys::{self, Chord, Keymap, Scope};
use crate::overlay::Overlay;
use crate::replay::Timeline;

#[derive(Debug)]
pub struct Ui {
    pub context: Context,
    pub size: Size,
    pub focus: Scope,
    pub sidebar: Sidebar,
    pub panes: Panes,
    pub inbox: crate::inbox::Inbox,
    /// The time of day when the present event came.
    pub clock: Timestamp,
    pub copy: Option<CopyMode>,
    /// The last one shows and takes the keys.
    pub overlays: Vec<Overlay>,
    pub keyboard: Keyboard,
    pub pointer: Pointer,
    pub messages: Messages,
    /// What was in the editor when it last closed.
    pub last_text: String,
    /// Notes on each workspace's diff that have not been sent.
    pub notes: BTreeMap<WorkspaceId, Vec<LineNote>>,
    /// By the repository's folder, for those that the cursor has been in.
    pub commits: BTreeMap<PathBuf, Commits>,
    pub is_daemon_away: bool,
    pub gauges: Vec<muster_metering::Gauge>,
    pub absence: Absence,
    /// Set where the View is from the past.
    pub replay: Option<Timeline>,
}

/// By branch.
pub type Commits = BTreeMap<String, LastCommit>;

/// What stays the same for as long as the TUI runs.
#[derive(Debug)]
pub struct Context {
    pub keymap: Keymap,
    pub agents: Vec<AgentInfo>,
    /// A word in the header, such as `demo`.
    pub label: Option<String>,
    /// Where the TUI was started.
    pub folder: PathBuf,
    /// The main checkout of the repository that holds that folder, listed or not.
    pub repository: Option<PathBuf>,
    pub user_home: Option<PathBuf>,
    pub is_monochrome: bool,
}

#[derive(Debug, Default)]
pub struct Keyboard {
    pub leader: Leader,
    /// The start of a chord, while its menu shows.
    pub pending: Option<Chord>,
    /// How often the page of that menu has been turned.
    pub menu_page: usize,
    pub arrival: Option<Arrival>,
    /// The user's terminal has said that it lost the focus.
    pub is_elsewhere: bool,
    /// The session that was last told that it has the focus.
    pub told: Option<SessionId>,
    /// Nothing has been typed since the verdicts for a reap were asked for.
    pub is_waiting: bool,
}

/// A session has been asked for. Keys wait for it, since in the sidebar they would be commands.
#[derive(Debug)]
pub struct Arrival {
    pub answer: Option<Answer>,
    pub held: Vec<Input>,
    pub until: Instant,
}

#[derive(Debug, Default)]
pub struct Pointer {
    /// The mouse is left to the user's terminal.
    pub is_released: bool,
    pub grip: Option<Grip>,
    /// The border that the button went down on, and how far from it.
    pub border: Option<(crate::borders::BorderId, i32)>,
}

/// A button went down in a pane, which gets all that follows until it comes up.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    pub session: SessionId,
    /// The column and row in the pane, where the drag selects text and is not for the program.
    pub selects_from: Option<(u16, u16)>,
}

impl Ui {
    pub fn new(keymap: Keymap, size: Size) -> Self {
        Self {
            context: Context {
                keymap,
                agents: Vec::new(),
                label: None,
                folder: PathBuf::new(),
                repository: None,
                user_home: None,
                is_monochrome: false,
            },
            size,
            focus: Scope::Sidebar,
            sidebar: Sidebar::default(),
            panes: Panes::default(),
            inbox: Default::default(),
            clock: Default::default(),
            copy: None,
            overlays: Vec::new(),
            keyboard: Keyboard::default(),
            pointer: Pointer::default(),
            messages: Messages::default(),
            last_text: String::new(),
            notes: Default::default(),
            commits: BTreeMap::new(),
            is_daemon_away: false,
            gauges: Vec::new(),
            absence: Absence::default(),
            replay: None,
        }
    }

    pub fn window(&self) -> Rect {
        Rect::new(0, 0, self.size.columns, self.size.rows)
    }

    /// The one that the next key is looked up in.
    pub fn keymap(&self) -> &Keymap {
        if crate::inbox::has_keys(self) {
            self.context.keymap.inbox()
        } else {
            &self.context.keymap
        }
    }

    pub fn workspace<'a>(&self, view: &'a View) -> Option<&'a WorkspaceView> {
        match &self.sidebar.cursor {
            Some(Entry::Workspace(id)) => view.workspaces.get(id),
            _ => None,
        }
    }

    pub fn last_commit(&self, view: &View, workspace: &WorkspaceView) -> Option<&LastCommit> {
        let repository = view.overview.repositories.get(workspace.workspace.repository())?;
        self.commits.get(&repository.path)?.get(workspace.branch.as_ref()?)
    }

    /// The cursor's repository.
    pub fn repository<'a>(&self, view: &'a View) -> Option<&'a Repository> {
        view.overview.repositories.get(self.sidebar.group()?)
    }

    /// The tab that shows.
    pub fn tab<'a>(&self, view: &'a View) -> Option<&'a Pane> {
        let layout = &self.workspace(view)?.layout;
        layout.tabs.get(self.panes.tab(layout)?)
    }

    /// The session that actions apply to.
    pub fn session<'a>(&self, view: &'a View) -> Option<&'a SessionView> {
        view.sessions.get(&self.panes.focused(&self.workspace(view)?.layout)?)
    }

    /// The session that typing goes to.
    pub fn typing_to<'a>(&self, view: &'a View) -> Option<&'a SessionView> {
        self.session(view).filter(|_| self.focus == Scope::Terminal && self.overlays.is_empty())
    }

    /// When a [`crate::Event::Tick`] is due. An idle TUI has none.
    pub fn deadline(&self) -> Option<Instant> {
        let deadlines = [
            self.keyboard.leader.deadline(),
            self.keyboard.arrival.as_ref().map(|arrival| arrival.until),
            self.messages.deadline(),
            self.overlays.last().and_then(Overlay::deadline),
        ];
        deadlines.into_iter().flatten().min()
    }

    /// On the workspace that the TUI was started in, or else on its repository.
    pub fn place_cursor(&mut self, view: &View) {
        let here = view.workspace_around(&self.context.folder);
        let mut listed = view.overview.repositories.iter();
        let repository = listed.find(|(_, it)| Some(&it.path) == self.context.repository.as_ref());
        self.sidebar.cursor = (here.map(|it| Entry::Workspace(it.workspace.clone())))
            .or(repository.map(|(name, _)| Entry::Group(name.clone())));
    }

    pub fn show_session(&mut self, session: &SessionView) {
        self.sidebar.cursor = Some(Entry::Workspace(session.workspace.clone()));
        self.panes.focus(session.id);
    }
}

impl Context {
    /// What the live TUI and a replay both take from their surroundings.
    pub fn adapt_to(&mut self, home: &Home) {
        self.user_home = home.user_home().map(Into::into);
        self.is_monochrome = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
    }

    pub fn offered_agents(&self) -> impl Iterator<Item = &AgentInfo> {
        self.agents.iter().filter(|agent| keys::is_offered(agent))
    }

    pub fn unlisted_repository(&self, view: &View) -> Option<&PathBuf> {
        let is_listed =
            |root: &PathBuf| view.overview.repositories.values().any(|it| it.path == *root);
        self.repository.as_ref().filter(|root| !is_listed(root))
    }

    /// With `~` for the user's home.
    pub fn short_path(&self, path: &Path) -> String {
        match self.user_home.as_ref().and_then(|home| path.strip_prefix(home).ok()) {
            Some(rest) => format!("~/{}", rest.display()),
            None => path.display().to_string(),
        }
    }
}
