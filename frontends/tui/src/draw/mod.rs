//! Draws a [`Scene`]. The same scene always gives the same picture.

mod canvas;
mod empty;
mod gauges;
mod header;
mod hints;
mod markdown;
mod outside;
mod pane;
mod picture;
mod popups;
pub mod record;
mod sidebar;
mod status;
mod tabs;
pub mod text;
pub mod theme;

use std::collections::BTreeMap;

use jiff::tz::TimeZone;
use muster_events::{SessionId, Timestamp, View};
use muster_terminal::screen::Screen;
use ratatui::layout::{Position, Rect};

pub use canvas::{Canvas, dialog_room};
pub use markdown::markdown;
pub use pane::first_row;
pub use picture::Picture;
pub use tabs::tabs;

use crate::geometry::Geometry;
use crate::keys::Scope;
use crate::overlay::Overlay;
use crate::replay;
use crate::state::Ui;

/// The screens of the sessions that show.
pub type Screens<'a> = BTreeMap<SessionId, &'a Screen>;

pub struct Scene<'a> {
    pub view: &'a View,
    pub screens: &'a Screens<'a>,
    pub ui: &'a Ui,
    pub now: Timestamp,
    pub zone: &'a TimeZone,
}

pub fn draw(scene: &Scene) -> Picture {
    let Scene { ui, view, .. } = *scene;
    let geometry = Geometry::of(ui, view);
    let mut canvas = Canvas::new(ui.window());
    header::draw(scene, &mut canvas, geometry.header);
    sidebar::draw(scene, &mut canvas, geometry.sidebar);
    tabs::draw(scene, &mut canvas, geometry.tabs);
    for area in &geometry.panes {
        pane::draw(scene, &mut canvas, area, geometry.hidden_panes);
    }
    match (geometry.panes.is_empty(), &ui.replay) {
        (true, None) => empty::draw(scene, &mut canvas, geometry.main),
        (true, Some(_)) => replay::bar::empty(scene, &mut canvas, geometry.main),
        (false, _) => {}
    }
    if let Some(timeline) = &ui.replay {
        replay::bar::draw(scene, &mut canvas, geometry.timeline, timeline);
    }
    if let Some(overlay) = covering(ui) {
        let body = geometry.sidebar.union(geometry.main).union(geometry.timeline);
        if crate::inbox::is_open(ui) && !matches!(overlay, Overlay::Inbox) {
            crate::inbox::draw(scene, &mut canvas);
        }
        canvas.buffer.set_style(body, theme::BEHIND);
        overlay.draw(scene, &mut canvas);
    }
    hints::draw(scene, &mut canvas, geometry.hints);
    let above_hints = Rect { height: geometry.timeline.y, ..canvas.buffer.area };
    popups::message(scene, &mut canvas, above_hints);
    let has_menu = popups::menu(scene, &mut canvas, above_hints);

    let cursor_of = ui.typing_to(view).filter(|it| it.is_live() && ui.copy.is_none() && !has_menu);
    Picture::of(&canvas, cursor_of.map(|session| session.id), ui.context.is_monochrome)
}

/// The index of the row at this place in the open overlay's list. Only drawing it tells.
pub fn listed_row_at(ui: &Ui, view: &View, at: Position) -> Option<usize> {
    let mut canvas = Canvas::new(ui.window());
    let scene =
        Scene { view, screens: &Screens::new(), ui, now: Timestamp(0), zone: &TimeZone::UTC };
    ui.overlays.last()?.draw(&scene, &mut canvas);
    canvas.listed.into_iter().find(|(_, area)| area.contains(at)).map(|(index, _)| index)
}

/// Only what takes the keys has a coloured border.
fn has_focus(scene: &Scene, scope: Scope) -> bool {
    scene.ui.focus == scope && covering(scene.ui).is_none()
}

fn covering(ui: &Ui) -> Option<&Overlay> {
    ui.overlays.last().filter(|it| !matches!(it, Overlay::Resize))
}
