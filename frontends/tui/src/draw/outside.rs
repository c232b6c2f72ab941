//! The agents that muster did not start, in the room that the sidebar has to spare.

use muster_events::{AgentState, Outside};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, text, theme};
use crate::keys::{Action, Scope};
use crate::status::Urgency;

/// `used` is how many of the area's rows the workspaces take.
pub fn draw(scene: &Scene, canvas: &mut Canvas, area: Rect, used: usize) {
    let mut all: Vec<_> = scene.view.outside.values().collect();
    all.sort_by_key(|it| (it.state != AgentState::Waiting, std::cmp::Reverse(it.since)));
    let rows = (all.len() + 1).min(usize::from(area.height).saturating_sub(used + 1));
    if all.is_empty() || rows == 0 {
        return;
    }
    let key = scene.ui.context.keymap.key_for(&Action::Conversations, Scope::Sidebar);
    let heading =
        Line::from(Span::styled(format!(" outside muster ({})", all.len()), theme::STRONG));
    let heading =
        text::spread(heading, Span::styled(format!("{key} "), theme::KEY).into(), area.width);
    let lines = [heading].into_iter().chain(all.into_iter().map(|it| row(it, area.width)));
    let height = text::cells(rows);
    canvas.lines(Rect { y: area.bottom() - height, height, ..area }, lines.take(rows));
}

fn row(outside: &Outside, width: u16) -> Line<'static> {
    let folder = outside.cwd.as_ref().and_then(|cwd| cwd.file_name()).unwrap_or_default();
    let name = muster_events::one_line(&format!("{} {}", outside.agent, folder.display()), 80);
    let urgency = match outside.state {
        AgentState::Waiting => Urgency::Waiting,
        AgentState::Working => Urgency::Working,
        _ => Urgency::Finished,
    };
    let state = Span::styled(format!("{} ", outside.state), theme::words(urgency));
    text::spread(Line::from(format!("   {name}")), state.into(), width)
}
