//! The top line: how the whole fleet stands. It gives way in steps as the window narrows.

use muster_events::task::TaskView;
use muster_events::{AgentState, SessionView};
use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, gauges, text, theme};
use crate::status::{self, Urgency};

/// With less room than this, the last commit is left out.
const COMMIT_COLUMNS_MIN: usize = 20;

pub fn draw(scene: &Scene, canvas: &mut Canvas, area: Rect) {
    let fits = |line: &Line| line.width() <= usize::from(area.width);
    let mut line = Some(counts(scene, true)).filter(fits).unwrap_or_else(|| counts(scene, false));
    let room = usize::from(area.width).saturating_sub(line.width());
    line.spans.extend(gauges::line(&scene.ui.gauges, room).spans);
    if let Some(workspace) = scene.ui.workspace(scene.view) {
        let name = Span::styled(format!("{} ", workspace.workspace), theme::STRONG);
        let commit = (scene.ui.last_commit(scene.view, workspace)).map(|it| {
            Span::styled(format!("◉ {} ", super::status::commit(scene, it)), theme::MUTED)
        });
        let branch =
            workspace.branch.as_ref().map(|it| Span::styled(format!("{it} "), theme::MUTED));
        let room = usize::from(area.width).saturating_sub(line.width());
        // muster's own branches repeat the name, so the commit says more.
        let branch = branch.filter(|it| {
            commit.is_none() || !it.content.trim_end().ends_with(workspace.workspace.name())
        });
        let mut place = Line::from(name);
        for (part, can_be_cut) in [(branch, false), (commit, true)] {
            let left = room.saturating_sub(place.width() + 2);
            if let Some(part) = part
                && (part.width() <= left || can_be_cut && left >= COMMIT_COLUMNS_MIN)
            {
                place.spans.extend(text::fit(part.into(), text::cells(left)).spans);
            }
        }
        if place.width() < room {
            line.push_span(" ".repeat(room - place.width()));
            line.spans.extend(place.spans);
        }
    }
    canvas.lines(area, [line]);
}

fn counts(scene: &Scene, has_words: bool) -> Line<'static> {
    let Scene { ui, view, .. } = scene;
    let count = |is_counted: &dyn Fn(&SessionView) -> bool| {
        view.sessions.values().filter(|session| is_counted(session)).count()
    };
    let mut parts = vec![Span::styled("muster", theme::STRONG)];
    parts.extend(
        ui.context.label.as_ref().map(|label| Span::styled(format!(" {label} "), theme::CHIP)),
    );
    if ui.is_daemon_away {
        let words =
            if has_words { " ✗ no daemon; terminals still work " } else { " ✗ no daemon " };
        parts.push(Span::styled(words, theme::badge(Urgency::Failed)));
    }
    if has_words {
        parts.push(status::count(count(&|it| it.agent.is_some()), "agent").into());
    }
    let is = |urgency| move |session: &SessionView| Urgency::of(session) == urgency;
    let waiting = count(&is(Urgency::Waiting));
    for (glyph, number, words, urgency) in [
        ("!", waiting, if waiting == 1 { " needs you" } else { " need you" }, Urgency::Waiting),
        ("✗", count(&is(Urgency::Failed)), " failed", Urgency::Failed),
        ("⏳", count(&is(Urgency::Limited)), " limited", Urgency::Limited),
        (
            "●",
            count(&|it| it.agent.is_some() && it.state == AgentState::Working),
            " working",
            Urgency::Working,
        ),
    ] {
        let words = if has_words { words } else { "" };
        if number > 0 {
            parts.push(Span::styled(format!(" {glyph} {number}{words} "), theme::badge(urgency)));
        }
    }
    let is_news =
        |row: &&TaskView| row.is_due(ui.clock) && (row.unread > 0 || row.review_requested);
    if let news @ 1.. = view.tasks.values().filter(is_news).count() {
        let words = if has_words { " in the inbox" } else { "" };
        parts.push(Span::styled(format!(" ✉ {news}{words} "), theme::PLAIN));
    }
    if !ui.sidebar.selected.is_empty() {
        let words = if has_words { " selected" } else { "" };
        parts.push(Span::styled(format!(" ■ {}{words} ", ui.sidebar.selected.len()), theme::CHIP));
    }
    parts.into_iter().flat_map(|part| [Span::raw(" "), part]).collect()
}
