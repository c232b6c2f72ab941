//! Moving between panes and tabs, and choosing how new ones open.

use muster_events::{NewLayout, Problem};
use ratatui::layout::Rect;

use crate::geometry::arrange;
use crate::keys::{Direction, Scope};
use crate::update::Turn;

/// Neighbours are found on a sheet of this size, so that zoom and a small window hide none.
const SHEET: Rect = Rect::new(0, 0, 5040, 5040);

pub fn focus(turn: &mut Turn, direction: Direction) -> Result<(), Problem> {
    let focused = turn.session()?.id;
    let Some(tab) = turn.ui.tab(turn.view) else {
        return Ok(());
    };
    let panes = arrange(tab, SHEET, &turn.ui.panes);
    let Some(from) = panes.iter().find(|pane| pane.session == focused).map(|pane| pane.frame)
    else {
        return Ok(());
    };
    let touches = |to: Rect| {
        let shares_rows = to.top() < from.bottom() && from.top() < to.bottom();
        let shares_columns = to.left() < from.right() && from.left() < to.right();
        match direction {
            Direction::Left => shares_rows && to.right() == from.left(),
            Direction::Right => shares_rows && to.left() == from.right(),
            Direction::Up => shares_columns && to.bottom() == from.top(),
            Direction::Down => shares_columns && to.top() == from.bottom(),
        }
    };
    let neighbours = panes.iter().filter(|pane| touches(pane.frame));
    let neighbours = neighbours.filter_map(|pane| turn.view.sessions.get(&pane.session));
    match turn.ui.panes.favourite(neighbours) {
        Some(session) => turn.ui.panes.focus(session.id),
        None if direction == Direction::Left => turn.ui.focus = Scope::Sidebar,
        None => {}
    }
    Ok(())
}

/// `choose` gets the present tab's index and the number of tabs.
pub fn tab(turn: &mut Turn, choose: impl Fn(usize, usize) -> usize) -> Result<(), Problem> {
    let layout = &turn.workspace()?.layout;
    let Some(present) = turn.ui.panes.tab(layout) else { return Ok(()) };
    let index = choose(present, layout.tabs.len());
    match layout.tabs.get(index).and_then(|tab| turn.ui.panes.focused_in(tab)) {
        Some(session) => turn.ui.panes.focus(session),
        None => turn.say_briefly(format!("There is no tab {}", index + 1)),
    }
    Ok(())
}

/// From the sidebar it always leads into the terminal, without the sidebar.
pub fn toggle_sidebar(turn: &mut Turn) -> Result<(), Problem> {
    turn.session()?;
    turn.ui.panes.hides_sidebar = turn.ui.focus == Scope::Sidebar || !turn.ui.panes.hides_sidebar;
    turn.ui.focus = Scope::Terminal;
    Ok(())
}

pub fn layout_saved(turn: &mut Turn, layout: NewLayout) {
    turn.ui.panes.saved_layout = Some(layout);
    turn.say(match layout {
        NewLayout::Split => "New sessions open as splits",
        NewLayout::Tabs => "New sessions open as tabs",
    });
}
