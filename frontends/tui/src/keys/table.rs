//! The one list of what a key can do. Menus, hints, help, the palette and `docs/keys.md` read it.

use muster_client::AgentInfo;

use crate::replay::Control;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Action {
    Down,
    Up,
    PageDown,
    PageUp,
    First,
    Last,
    Open,
    Leave,
    Jump,
    NextWaiting,
    NextLimited,
    Search,
    Filter,
    Fold,
    Pin,
    Select,
    SelectAll,
    Clear,
    NewTask,
    NewScratch,
    NewWithScreenshot,
    SetUp,
    Review,
    NewCoordination,
    AddRepository,
    Archive,
    Archived,
    CloseWorkspace,
    Resume,
    Undo,
    Reap,
    Park,
    Unpark,
    Checkpoints,
    Adopt,
    Child,
    ShellOnMain,
    AgentOnMain,
    Work { agent: Option<String>, tier: Option<String> },
    Join,
    Policies,
    MergeOnGreen,
    SpawnDefault,
    SpawnAgent(String),
    SpawnTier(String),
    Shell,
    Restart,
    CloseSession,
    Continue,
    ContinueAll,
    RestartLimited,
    Reset,
    Prompt,
    Broadcast,
    Snippets,
    NextSnippet,
    Handoff,
    Notes,
    Epics,
    Role,
    Receipts,
    RestoreDraft,
    History,
    SplitRight,
    SplitDown,
    NewTab,
    InPlace,
    Focus(Direction),
    NextTab,
    PreviousTab,
    Tab(usize),
    Zoom,
    Resize,
    HideSidebar,
    ToggleLayout,
    Copy,
    Find,
    Inbox(crate::inbox::Control),
    Events,
    Conversations,
    Links,
    Digest,
    Replay(Control),
    Help,
    Palette,
    Messages,
    Mouse,
    Redraw,
    Quit,
}

impl Action {
    /// With whichever agent the task has, or else the default one.
    pub const WORK: Self = Self::Work { agent: None, tier: None };
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Left,
    Right,
    Up,
    Down,
}

#[derive(Clone, Debug)]
pub struct Spec {
    /// Its name in `ui.action_keys`.
    pub id: String,
    pub action: Action,
    /// The default, as it would be written in the config.
    pub keys: String,
    /// For menus and hints.
    pub label: String,
    pub help: String,
    pub group: &'static str,
    /// False for an agent that is not installed. Its key still works, and says so.
    pub is_offered: bool,
}

/// Id, action, keys, label and help.
pub type Row = (&'static str, Action, &'static str, &'static str, &'static str);

const AGENTS: &str = "Agents";
pub const WORK: &str = "Work on a task";
const PANES: &str = "Panes and tabs";

#[rustfmt::skip]
const TABLE: &[(&str, &[Row])] = &[
    ("Moving around", &[
        ("down", Action::Down, "j | down", "down", "Go to the next row"),
        ("up", Action::Up, "k | up", "up", "Go to the previous row"),
        ("page_down", Action::PageDown, "pagedown | ctrl-d", "page down", "Go down half a page"),
        ("page_up", Action::PageUp, "pageup | ctrl-u", "page up", "Go up half a page"),
        ("first", Action::First, "home", "first", "Go to the first row"),
        ("last", Action::Last, "G | end", "last", "Go to the last row"),
        ("open", Action::Open, "enter | tab", "open", "Type in the workspace's terminal"),
        ("leave", Action::Leave, "]]q", "sidebar", "Go back to the sidebar; the session runs on"),
        ("jump", Action::Jump, "` | ]]`", "jump", "Jump to any session or workspace"),
        ("next_waiting", Action::NextWaiting, "! | ]]!", "next waiting", "Go to the next session that needs you"),
        ("next_limited", Action::NextLimited, "L | ]]L", "next limited", "Go to the next agent at a limit"),
    ]),
    ("Sidebar", &[
        ("search", Action::Search, "/ | #", "search", "Search by repository, name, branch or agent"),
        ("filter", Action::Filter, "f", "filter", "Show only workspaces in one state"),
        ("fold", Action::Fold, "space", "fold", "Fold or unfold the repository"),
        ("pin", Action::Pin, "p", "pin", "Keep the workspace first in its repository, folded or not"),
        ("select", Action::Select, "v", "select", "Select or unselect the row, for a broadcast"),
        ("select_all", Action::SelectAll, "ctrl-a", "select all", "Select all that the search and filter let through"),
        ("clear", Action::Clear, "esc", "clear", "Clear the selection, or else the search and filter"),
    ]),
    ("Workspaces", &[
        ("new_task", Action::NewTask, "n | W", "new task", "Make a worktree and start an agent on a task"),
        ("new_with_screenshot", Action::NewWithScreenshot, "x S", "task with screenshot", "Pick an area of the screen, and start a task about it"),
        ("review", Action::Review, "V | ]]V", "diff", "See all that the workspace has changed, and send notes on its lines"),
        ("set_up", Action::SetUp, "x e", "set up", "See the workspace's set-up; approve it or run it again"),
        ("new_scratch", Action::NewScratch, "x n", "new scratch", "Start an agent in a new folder, in no repository"),
        ("new_coordination", Action::NewCoordination, "x c", "new coordination", "Start an agent that plans across repositories"),
        ("add_repository", Action::AddRepository, "x p", "add repository", "Add a repository to the sidebar"),
        ("adopt", Action::Adopt, "x a", "adopt", "Make a workspace of a worktree that muster did not make"),
        ("child", Action::Child, "x C", "child", "Make a worktree of another repository, for the same work"),
        ("close_workspace", Action::CloseWorkspace, "x d", "close workspace", "Save the work and remove the checkout"),
        ("resume", Action::Resume, "x r", "resume", "Build the checkout again, and carry on with its agent"),
        ("undo", Action::Undo, "x z", "undo", "Reverse the last close, archive, reap or restore"),
        ("checkpoints", Action::Checkpoints, "x k", "checkpoints", "See what each turn changed, or go back to one"),
        ("park", Action::Park, "x P", "park", "Turn the uncommitted changes into a wip commit"),
        ("unpark", Action::Unpark, "x U", "unpark", "Rewind the parked commit"),
        ("reap", Action::Reap, "x R", "reap", "Remove the worktrees whose work has landed"),
        ("archive", Action::Archive, "x x", "archive", "Archive the workspace, or unlist an empty repository"),
        ("archived", Action::Archived, "x u", "unarchive", "Bring back an archived workspace"),
    ]),
    (WORK, &[
        ("work", Action::WORK, "w w", "work on this", "Brief the task's agent, or start one, on what the task needs most"),
        ("join", Action::Join, "x j", "join PR", "Make one row of the issue and the pull request that closes it"),
        ("policies", Action::Policies, "g p", "policies", "See and change auto-fix and merge on green"),
        ("merge_on_green", Action::MergeOnGreen, "g g", "merge on green", "Merge the pull request once its checks pass, or no longer"),
    ]),
    (AGENTS, &[
        ("spawn_default", Action::SpawnDefault, "a a | ]]a a", "default agent", "Start the default agent"),
        ("shell", Action::Shell, "s | ]]a s", "shell", "Start a shell"),
        ("agent_on_main", Action::AgentOnMain, "b a", "agent", "Start the default agent in the repository's main checkout"),
        ("shell_on_main", Action::ShellOnMain, "b s", "shell", "Start a shell in the repository's main checkout"),
        ("restart", Action::Restart, "a r | ]]R", "restart", "Restart the session, on the same conversation"),
        ("close", Action::CloseSession, "x q | ]]x", "close pane", "End the session and close its pane"),
        ("continue", Action::Continue, "ctrl-k | ]]k", "continue", "Tell the limited agent to carry on"),
        ("continue_all", Action::ContinueAll, "K | ]]K", "resume limited", "Tell every limited agent to carry on"),
        ("restart_limited", Action::RestartLimited, "a R | ]]a R", "restart limited", "Restart every limited agent with fresh credentials, or on another profile"),
        ("reset", Action::Reset, "x w | ]]w", "reset context", "Clear the agent's context"),
    ]),
    ("Prompts", &[
        ("prompt", Action::Prompt, "i | ]]i", "prompt", "Write a prompt, which waits until the agent is ready"),
        ("broadcast", Action::Broadcast, "B", "broadcast", "Send one prompt to every selected workspace"),
        ("snippets", Action::Snippets, "] | ]]s", "snippet", "Send a snippet"),
        ("next_snippet", Action::NextSnippet, "N | ]]n", "next snippet", "Send the snippet that follows the last one"),
        ("handoff", Action::Handoff, "x s | ]]H", "hand off", "Hand this agent's output to another"),
        ("receipts", Action::Receipts, "P | ]]P", "receipts", "See receipts; release or cancel a held prompt"),
        ("restore", Action::RestoreDraft, "]]r", "restore draft", "Put the draft or last prompt back, without sending"),
        ("history", Action::History, "]]h", "history", "Put an earlier prompt back, without sending"),
    ]),
    ("The bus", &[
        ("notes", Action::Notes, "x b | ]]B", "blackboard", "Read the notes that agents share, or post one"),
        ("epics", Action::Epics, "x g | ]]G", "epics", "See each epic's graph, who is on what, and the blockers"),
        ("role", Action::Role, "x o", "role", "Give the session a role, such as coordinator"),
    ]),
    (PANES, &[
        ("split_right", Action::SplitRight, "]]|", "split right", "Open a shell to the right"),
        ("split_down", Action::SplitDown, "]]-", "split down", "Open a shell below"),
        ("new_tab", Action::NewTab, "]]c", "new tab", "Open a shell in a new tab"),
        ("in_place", Action::InPlace, "]]o", "open in place", "Start a session over this pane, which comes back after"),
        ("focus_left", Action::Focus(Direction::Left), "]]left", "pane", "Go to the pane on the left"),
        ("focus_right", Action::Focus(Direction::Right), "]]right", "pane", "Go to the pane on the right"),
        ("focus_up", Action::Focus(Direction::Up), "]]up", "pane", "Go to the pane above"),
        ("focus_down", Action::Focus(Direction::Down), "]]down", "pane", "Go to the pane below"),
        ("next_tab", Action::NextTab, "> | ]]tab", "next tab", "Go to the next tab"),
        ("previous_tab", Action::PreviousTab, "< | ]]shift-tab", "previous tab", "Go to the previous tab"),
        ("zoom", Action::Zoom, "]]z", "zoom", "Show this pane alone, or all again"),
        ("resize", Action::Resize, "S | ]]S", "resize", "Move the border of the sidebar or a pane with the arrows"),
        ("focus_mode", Action::HideSidebar, ". | ]]f", "focus mode", "Hide the sidebar while you type in a terminal"),
        ("toggle_layout", Action::ToggleLayout, "]]t", "tabs or splits", "Open new sessions as tabs or as splits, and save that"),
        ("copy_mode", Action::Copy, "]][ | ]]pageup", "scroll, copy", "Scroll back and copy"),
        ("find", Action::Find, "]]/", "find", "Search the scrollback"),
    ]),
    ("GitHub", &[
        ("inbox", Action::Inbox(crate::inbox::Control::Open), "I | ]]I", "inbox", "See your pull requests, review requests and issues"),
        ("update_branch", Action::Inbox(crate::inbox::Control::UpdateBranch), "g u", "update branch", "Merge the base into the pull request, or each selected one, if it is behind"),
        ("merge", Action::Inbox(crate::inbox::Control::Merge), "g m", "merge", "Merge the workspace's pull request"),
        ("browser", Action::Inbox(crate::inbox::Control::Browser), "g o", "browser", "Open the workspace's task in the browser"),
    ]),
    ("Looking back", &[
        ("events", Action::Events, "E | ]]E", "events", "See the log's records, and why each came to be"),
        ("conversations", Action::Conversations, "O | ]]O", "conversations", "Read or resume any agent's conversation, whoever started it"),
        ("links", Action::Links, "]]u", "links", "Open a URL that the session has seen"),
        ("digest", Action::Digest, "D | ]]D", "digest", "See what finished, failed or hit a limit while you were away"),
    ]),
    ("General", &[
        ("help", Action::Help, "? | ]]?", "help", "List the keys"),
        ("palette", Action::Palette, ": | ctrl-p | ]]:", "commands", "Find any action by name"),
        ("messages", Action::Messages, "M | ]]M", "messages", "See past messages and handoffs"),
        ("mouse", Action::Mouse, "f8 | ]]f8", "mouse", "Leave the mouse to your terminal, or take it back"),
        ("redraw", Action::Redraw, "ctrl-l | ]]ctrl-l", "redraw", "Draw the whole window again"),
        ("quit", Action::Quit, "q q | ctrl-c ctrl-c", "quit", "Quit; every session runs on"),
    ]),
];

const AGENT_KEYS: [(&str, char); 5] =
    [("claude", 'c'), ("codex", 'x'), ("cursor", 'u'), ("copilot", 'p'), ("opencode", 'o')];

/// The fixed actions, and one for each agent, tier and tab.
pub fn specs(agents: &[AgentInfo]) -> Vec<Spec> {
    let mut specs = Vec::new();
    for &(group, rows) in TABLE {
        if group == AGENTS {
            specs.extend(agents.iter().map(agent_spec));
            specs.extend(tier_specs(agents));
        }
        for (id, action, keys, label, help) in rows.iter().cloned() {
            specs.push(spec(group, id, action, keys, label, help));
        }
        if group == WORK {
            specs.extend(work_specs(agents));
        }
        if group == PANES {
            specs.extend((1..=9).map(|number| {
                let (id, keys) = (format!("tab.{number}"), format!("]]{number}"));
                spec(group, &id, Action::Tab(number), &keys, "tab", &format!("Go to tab {number}"))
            }));
        }
    }
    specs
}

/// The actions of a screen that has a table of its own.
pub fn specs_of(group: &'static str, rows: &[Row]) -> Vec<Spec> {
    let rows = rows.iter().cloned();
    rows.map(|(id, action, keys, label, help)| spec(group, id, action, keys, label, help)).collect()
}

fn spec(
    group: &'static str,
    id: &str,
    action: Action,
    keys: &str,
    label: &str,
    help: &str,
) -> Spec {
    let (id, keys, label, help) = (id.into(), keys.into(), label.into(), help.into());
    Spec { id, action, keys, label, help, group, is_offered: true }
}

/// It is installed, and the config does not leave it out.
pub fn is_offered(agent: &AgentInfo) -> bool {
    agent.enabled && agent.path.is_some()
}

fn agent_spec(agent: &AgentInfo) -> Spec {
    let key = AGENT_KEYS.iter().find(|(id, _)| agent.enabled && *id == agent.id);
    let keys = key.map(|(_, key)| format!("a {key} | ]]a {key}")).unwrap_or_default();
    let (id, help) = (format!("spawn_agent.{}", agent.id), format!("Start {}", agent.name));
    Spec {
        is_offered: is_offered(agent),
        ..spec(AGENTS, &id, Action::SpawnAgent(agent.id.clone()), &keys, &agent.name, &help)
    }
}

/// Only a tier whose alias is one character gets a key.
fn tier_specs(agents: &[AgentInfo]) -> impl Iterator<Item = Spec> {
    agents.iter().filter(|agent| agent.default).flat_map(|agent| &agent.tiers).map(|tier| {
        let alias = &tier.alias;
        let keys = alias.parse::<char>().map(|key| format!("a {key} | ]]a {key}"));
        spec(
            AGENTS,
            &format!("spawn_tier.{alias}"),
            Action::SpawnTier(alias.clone()),
            &keys.unwrap_or_default(),
            &format!("◆ {}", tier.label),
            &format!("Start the default agent at tier {alias} ({})", tier.label),
        )
    })
}

/// Whatever `a` can start by name or by tier, `w` can set to work, with the same second key.
fn work_specs(agents: &[AgentInfo]) -> impl Iterator<Item = Spec> {
    agents.iter().map(agent_spec).chain(tier_specs(agents)).filter_map(|spawn| {
        let (action, help) = match spawn.action {
            Action::SpawnAgent(id) => (
                Action::Work { agent: Some(id), tier: None },
                format!("Work on the task with {}", spawn.label),
            ),
            Action::SpawnTier(alias) => {
                let help = format!("Work on the task, with a new agent at tier {alias}");
                (Action::Work { agent: None, tier: Some(alias) }, help)
            }
            _ => return None,
        };
        let second = spawn.keys.split(' ').nth(1).filter(|key| *key != "w");
        let keys = second.map(|key| format!("w {key}")).unwrap_or_default();
        Some(Spec {
            id: spawn.id.replacen("spawn", "work", 1),
            action,
            keys,
            help,
            group: WORK,
            ..spawn
        })
    })
}

/// What the menu under a first key is called.
pub fn menu_name(key: char) -> &'static str {
    match key {
        'a' => "agent",
        'b' => "on main",
        'w' => "work",
        'g' => "GitHub",
        'x' => "workspace",
        _ => "more",
    }
}
