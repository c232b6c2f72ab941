//! The tab bar of a workspace that has several tabs.

use muster_events::{SessionId, View};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, status, text, theme};
use crate::state::{Panes, Ui};
use crate::status::Badge;

/// Room for the count of tabs that do not fit.
const MORE_COLUMNS: u16 = 4;

pub struct Tab {
    /// The one that gets the focus with it.
    pub session: SessionId,
    pub area: Rect,
    label: Line<'static>,
}

/// Those that fit, the present one among them.
pub fn tabs(ui: &Ui, view: &View, area: Rect) -> Vec<Tab> {
    let Some(layout) = ui.workspace(view).map(|workspace| &workspace.layout) else {
        return Vec::new();
    };
    let present = ui.panes.tab(layout).unwrap_or_default();
    let labelled = layout.tabs.iter().enumerate().filter_map(|(index, tab)| {
        let ids = Panes::sessions_in(tab);
        let sessions = || ids.iter().filter_map(|id| view.sessions.get(id));
        let namesake = sessions().find(|session| session.agent.is_some()).or(sessions().next())?;
        let style = if index == present { theme::CHIP } else { theme::PLAIN };
        let mut label =
            Line::from(Span::styled(format!(" {} {} ", index + 1, namesake.program()), style));

        label.spans.extend(Badge::of(sessions()).map(status::badge));
        label.push_span(" ");
        Some((ui.panes.focused_in(tab)?, label))
    });
    let labelled: Vec<_> = labelled.collect();
    let room = usize::from(area.width.saturating_sub(MORE_COLUMNS));
    let width_from = |first| {
        labelled.iter().take(present + 1).skip(first).map(|(_, it)| it.width()).sum::<usize>()
    };
    let first = (0..present).find(|first| width_from(*first) <= room).unwrap_or(present);

    let (mut tabs, mut used) = (Vec::new(), 0);
    for (session, label) in labelled.into_iter().skip(first) {
        if used > 0 && used + label.width() > room {
            break;
        }
        let place =
            Rect { x: area.x + text::cells(used), width: text::cells(label.width()), ..area };
        used += label.width();
        tabs.push(Tab { session, area: place.intersection(area), label });
    }
    tabs
}

pub(super) fn draw(scene: &Scene, canvas: &mut Canvas, area: Rect) {
    let tabs = tabs(scene.ui, scene.view, area);
    let all = scene.ui.workspace(scene.view).map_or(0, |workspace| workspace.layout.tabs.len());
    if all > tabs.len() {
        canvas.widget(
            area,
            Line::styled(format!("+{} ", all - tabs.len()), theme::MUTED).right_aligned(),
        );
    }
    for tab in tabs {
        canvas.lines(tab.area, [tab.label]);
    }
}
