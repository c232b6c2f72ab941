//! Clicks, drags and the wheel. A program that asked for the mouse gets it, unless Shift is held.

use muster_terminal::input::{Button, Input, Key, KeyCode, Modifiers, Mouse, MouseAction};
use muster_terminal::screen::MouseMode;
use ratatui::layout::{Position, Rect};

use super::{Shows, Turn};
use crate::borders::Border;
use crate::copy::{self, Opening};
use crate::effect::Effect;
use crate::flow::navigate;
use crate::geometry::{Geometry, PaneArea, inside, sidebar_lines};
use crate::keys::{Action, Scope};
use crate::overlay::Overlay;
use crate::state::{Entry, Grip};
use crate::{draw, overlay};

const CLICK: MouseAction = MouseAction::Press(Button::Left);

pub(super) fn toggle(turn: &mut Turn) {
    turn.ui.pointer.is_released ^= true;
    let key = turn.key_for(&Action::Mouse);
    turn.say(match turn.ui.pointer.is_released {
        true => format!("The mouse is your terminal's. {key} takes it back."),
        false => "The mouse is muster's again.".to_owned(),
    });
}

pub(super) fn report(turn: &mut Turn, mouse: Mouse) -> Shows {
    let wheel = match mouse.action {
        MouseAction::WheelUp => Some(KeyCode::Up),
        MouseAction::WheelDown => Some(KeyCode::Down),
        _ => None,
    };
    let at = Position::new(mouse.column, mouse.row);
    if !turn.ui.overlays.is_empty() {
        match wheel {
            Some(arrow) => overlay::input(turn, &Key::plain(arrow).into()),
            None if mouse.action == CLICK => click_overlay(turn, at),
            None => return Shows::Same,
        }
        return Shows::Changed;
    }
    let is_press = matches!(mouse.action, MouseAction::Press(_));
    if is_press {
        turn.ui.messages.dismiss();
        turn.ui.keyboard.pending = None;
        turn.ui.keyboard.menu_page = 0;
        turn.ui.keyboard.leader = Default::default();
        turn.ui.sidebar.is_searching = false;
        turn.ui.pointer.grip = None;
        let border = Border::at(turn.ui, turn.view, at).filter(|_| mouse.action == CLICK);
        turn.ui.pointer.border = border.map(|it| (it.id.clone(), it.distance_to(at)));
    } else if let Some((id, distance)) = turn.ui.pointer.border.take()
        && matches!(mouse.action, MouseAction::Drag(_))
        && let Some(border) = Border::find(turn.ui, turn.view, &id)
    {
        border.shift(turn.ui, turn.view, border.distance_to(at) - distance);
        turn.ui.pointer.border = Some((id, distance));
        return Shows::Changed;
    }
    let geometry = Geometry::of(turn.ui, turn.view);
    let pane = match turn.ui.pointer.grip {
        Some(grip) => geometry.pane(grip.session),
        None => geometry.panes.iter().find(|pane| pane.frame.contains(at)),
    };
    if let Some(pane) = pane {
        let shows = in_pane(turn, pane, mouse);
        return if is_press { Shows::Changed } else { shows };
    }
    match (mouse.action, wheel) {
        (CLICK, _) if inside(geometry.sidebar).contains(at) => {
            click_row(turn, geometry.sidebar, usize::from(at.y - inside(geometry.sidebar).y));
        }
        (CLICK, _) if geometry.tabs.contains(at) => {
            let tabs = draw::tabs(turn.ui, turn.view, geometry.tabs);
            if let Some(tab) = tabs.iter().find(|tab| tab.area.contains(at)) {
                turn.ui.panes.focus(tab.session);
                turn.ui.focus = Scope::Terminal;
            }
        }
        (_, Some(arrow)) if geometry.sidebar.contains(at) => {
            turn.ui.focus = Scope::Sidebar;
            turn.ui.sidebar.step(turn.view, if arrow == KeyCode::Up { -1 } else { 1 });
        }
        _ if is_press => {}
        _ => return Shows::Same,
    }
    Shows::Changed
}

/// A snippet opens in the editor, because a click alone must not send anything.
fn click_overlay(turn: &mut Turn, at: Position) {
    turn.ui.messages.dismiss();
    let Some(row) = draw::listed_row_at(turn.ui, turn.view, at) else { return };
    let window = turn.ui.window();
    let key = match turn.ui.overlays.last_mut() {
        Some(Overlay::Picker(picker)) => {
            picker.point_at(row);
            Key::ENTER
        }
        Some(Overlay::Snippets(picker)) => match picker.point_at(row) {
            true => Key::plain(KeyCode::Tab),
            false => return,
        },
        Some(Overlay::Inbox) => return crate::inbox::click(turn, row),
        Some(Overlay::Events(events)) => return events.point_at(row),
        Some(Overlay::Report(report)) => return report.point_at(window, row),
        Some(Overlay::Board(board)) => return board.point_at(turn.view, row),
        Some(Overlay::Receipts(receipts)) => return receipts.point_at(turn.view, row),
        _ => return,
    };
    overlay::input(turn, &key.into());
}

/// A second click on a workspace opens it.
fn click_row(turn: &mut Turn, sidebar: Rect, row: usize) {
    let was_in_sidebar = std::mem::take(&mut turn.ui.focus) == Scope::Sidebar;
    let lines = sidebar_lines(turn.ui, turn.view, sidebar);
    let Some(line) = lines.get(turn.ui.sidebar.top + row) else { return };
    let before = turn.ui.sidebar.cursor.replace(line.entry.clone());
    match line.entry {
        Entry::Group(_) => navigate::fold(turn),
        _ if was_in_sidebar && before == turn.ui.sidebar.cursor => turn.ui.focus = Scope::Terminal,
        _ => {}
    }
}

fn in_pane(turn: &mut Turn, pane: &PaneArea, mouse: Mouse) -> Shows {
    let (session, area) = (pane.session, inside(pane.frame));
    let column = mouse.column.saturating_sub(area.x).min(area.width.saturating_sub(1));
    let row = mouse.row.saturating_sub(area.y).min(area.height.saturating_sub(1));
    let is_inside = area.contains(Position::new(mouse.column, mouse.row));
    let is_copying = turn.ui.copy.as_ref().is_some_and(|copy| copy.session == session);
    let is_live = turn.view.sessions.get(&session).is_some_and(|session| session.is_live());
    let is_for_program = is_live && !is_copying && !mouse.modifiers.contains(Modifiers::SHIFT);
    let screen = turn.screens.get(&session).filter(|_| is_for_program);
    let modes = screen.map(|screen| screen.modes).unwrap_or_default();
    let forward = |turn: &mut Turn| {
        turn.emit(Effect::Type(session, Input::Mouse(Mouse { column, row, ..mouse })));
        Shows::Same
    };
    let grip = turn.ui.pointer.grip;
    match (mouse.action, grip.map(|grip| grip.selects_from)) {
        (MouseAction::Press(button), _) => {
            let had_focus = turn.ui.typing_to(turn.view).is_some_and(|it| it.id == session);
            turn.ui.panes.focus(session);
            turn.ui.focus = Scope::Terminal;
            if is_inside && modes.mouse == MouseMode::Off && button == Button::Left {
                turn.ui.pointer.grip = Some(Grip { session, selects_from: Some((column, row)) });
                turn.ui.copy.iter_mut().for_each(|copy| copy.unselect());
            // A click that only moves the focus must not also press a button in a dialog.
            } else if is_inside && modes.mouse != MouseMode::Off && had_focus {
                turn.ui.pointer.grip = Some(Grip { session, selects_from: None });
                forward(turn);
            }
        }
        (MouseAction::Drag(_), Some(None)) => return forward(turn),
        (MouseAction::Drag(_), Some(Some(from))) => {
            let beyond = isize::from(mouse.row >= area.bottom()) - isize::from(mouse.row < area.y);
            match &mut turn.ui.copy {
                Some(copy) => copy.drag(from, (column, row), beyond, area.height),
                None => turn.emit(Effect::Scrollback(session, Opening::Drag(from, (column, row)))),
            }
        }
        (MouseAction::Release(_), Some(selects_from)) => {
            turn.ui.pointer.grip = None;
            match selects_from {
                Some(_) => copy::release(turn),
                None => return forward(turn),
            }
        }
        (MouseAction::Move, _) if modes.mouse == MouseMode::Motion && is_inside => {
            return forward(turn);
        }
        (MouseAction::Drag(_) | MouseAction::Release(_) | MouseAction::Move, _) => {
            return Shows::Same;
        }
        _ if modes.takes_wheel() => return forward(turn),
        (MouseAction::WheelUp, _) if is_copying => copy::wheel(turn, -1),
        (MouseAction::WheelDown, _) if is_copying => copy::wheel(turn, 1),
        (MouseAction::WheelUp, _) => turn.emit(Effect::Scrollback(session, Opening::Wheel)),
        _ => return Shows::Same,
    }
    Shows::Changed
}
