//! Getting to a row, a session or an action, and choosing which rows show.

use muster_events::{Command, Problem, SessionView, WorkspaceState};

use super::Choice;
use crate::keys::{Action, Scope};
use crate::overlay::{Item, Overlay, Picker};
use crate::state::{Entry, Filter, Sidebar, group_is_folded};
use crate::status;
use crate::update::Turn;

pub fn open(turn: &mut Turn) -> Result<(), Problem> {
    match &turn.ui.sidebar.cursor {
        Some(Entry::Group(group)) if !Sidebar::members(turn.view, group).is_empty() => fold(turn),
        Some(Entry::Group(_)) | None => super::workspaces::new_task(turn),
        Some(Entry::Workspace(_))
            if turn.session().is_err() && super::lifecycle::needs_resume(turn.workspace()?) =>
        {
            super::lifecycle::resume(turn)?
        }
        Some(Entry::Workspace(_)) if turn.session().is_err() => {
            super::sessions::choose(turn, None)?
        }
        Some(Entry::Workspace(_)) => turn.ui.focus = Scope::Terminal,
    }
    Ok(())
}

/// Goes round the sessions in the sidebar's order. The focus stays in the sidebar or a terminal.
pub fn next(turn: &mut Turn, otherwise: &str, is_wanted: impl Fn(&SessionView) -> bool) {
    let (view, current) = (turn.view, turn.ui.session(turn.view).map(|session| session.id));
    let workspaces = Sidebar::all(view);
    let sessions: Vec<_> =
        workspaces.iter().flat_map(|it| view.sessions_of(&it.workspace)).collect();
    let after = sessions.iter().position(|it| Some(it.id) == current).map_or(0, |index| index + 1);
    let (earlier, later) = sessions.split_at(after);
    match later.iter().chain(earlier).find(|session| is_wanted(session)) {
        Some(session) => turn.ui.show_session(session),
        None => turn.say_briefly(otherwise),
    }
}

pub fn jump(turn: &mut Turn) {
    let mut items = Vec::new();
    for workspace in Sidebar::all(turn.view) {
        let (id, before) = (&workspace.workspace, items.len());
        items.extend(turn.view.sessions_of(id).map(|session| {
            let label = format!("{id} {}", status::name(session));
            let state = format!("{} {}", status::glyph(session), status::word(session));
            Item::new(label, state, Choice::Session(session.id))
        }));
        if items.len() == before {
            let is_parked = workspace.state == WorkspaceState::Parked;
            let why = if is_parked { workspace.state.name() } else { "no session" };
            items.push(Item::new(id.as_str(), why, Choice::Workspace(id.clone())));
        }
    }
    turn.open(Overlay::Picker(Picker::new("Jump to", "There is no workspace yet.", items)));
}

pub fn palette(turn: &mut Turn) {
    let keymap = &turn.ui.context.keymap;
    let offered = keymap.bindings().iter().filter(|it| it.spec.is_offered);
    let items = offered.filter(|it| it.spec.action != Action::Palette).map(|binding| {
        let action = &binding.spec.action;
        let keys = binding.chords.first().map(|_| keymap.key_for(action, turn.ui.focus));
        let item = Item::new(
            &binding.spec.help,
            keys.unwrap_or_default(),
            Choice::Perform(action.clone()),
        );
        Item { keywords: format!("{} {}", binding.spec.label, binding.spec.id), ..item }
    });
    turn.open(Overlay::Picker(Picker::new("Commands", "", items.collect())));
}

pub fn search(turn: &mut Turn) {
    turn.ui.focus = Scope::Sidebar;
    turn.ui.sidebar.is_searching = true;
}

pub fn filter(turn: &mut Turn) {
    turn.ui.focus = Scope::Sidebar;
    let items = Filter::ALL.map(|filter| {
        let mut sidebar = Sidebar::default();
        sidebar.filter = filter;
        let passing =
            Sidebar::all(turn.view).into_iter().filter(|it| sidebar.admits(turn.view, it));
        Item::new(
            filter.name(),
            status::count(passing.count(), "workspace"),
            Choice::Filter(filter),
        )
    });
    turn.open(Overlay::Picker(Picker::new("Show", "", items.into())));
}

pub fn fold(turn: &mut Turn) {
    let Some(repository) = turn.ui.sidebar.group().map(str::to_owned) else { return };
    if turn.ui.sidebar.is_narrowed() {
        return turn.say_briefly("Nothing folds during a search or filter");
    }
    let folded = !group_is_folded(turn.view, &repository);
    turn.command(Command::FoldRepository { repository, folded });
}

/// On a folded group, all of its workspaces.
pub fn select(turn: &mut Turn) {
    let sidebar = &mut turn.ui.sidebar;
    let ids = match &sidebar.cursor {
        Some(Entry::Workspace(id)) => vec![id.clone()],
        Some(Entry::Group(group)) => {
            Sidebar::members(turn.view, group).iter().map(|it| it.workspace.clone()).collect()
        }
        None => Vec::new(),
    };
    if ids.iter().all(|id| sidebar.selected.contains(id)) {
        sidebar.selected.retain(|id| !ids.contains(id));
    } else {
        sidebar.selected.extend(ids);
    }
}

pub fn select_all(turn: &mut Turn) {
    let mut passing = Sidebar::all(turn.view);
    passing.retain(|workspace| turn.ui.sidebar.admits(turn.view, workspace));
    turn.ui.sidebar.selected.extend(passing.iter().map(|it| it.workspace.clone()));
}

pub fn clear(turn: &mut Turn) {
    let sidebar = &mut turn.ui.sidebar;
    if !sidebar.selected.is_empty() {
        sidebar.selected.clear();
    } else if sidebar.is_narrowed() {
        sidebar.search.clear();
        sidebar.filter = Filter::All;
    } else {
        sidebar.watched.clear();
    }
}
