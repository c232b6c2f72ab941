//! One session: its screen, with what it is on the top border and what is up on the bottom one.

use muster_events::{AgentState, SessionView};
use muster_terminal::screen::{Cursor, Screen};
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};

use super::{Canvas, Scene, has_focus, status, text, theme};
use crate::geometry::PaneArea;
use crate::keys::{Action, Scope};
use crate::status::{Remark, Urgency, glyph, name};

pub(super) fn draw(scene: &Scene, canvas: &mut Canvas, pane: &PaneArea, hidden_panes: usize) {
    let Scene { ui, view, .. } = *scene;
    let Some(session) = view.sessions.get(&pane.session) else { return };
    let is_current = ui.session(view).is_some_and(|current| current.id == session.id);
    let is_focused = is_current && has_focus(scene, Scope::Terminal);
    let (border, name_style) = match (is_focused, is_current) {
        (true, _) => (theme::FOCUS, theme::KEY),
        (false, true) => (theme::MUTED, theme::STRONG),
        (false, false) => (theme::MUTED, theme::PLAIN),
    };
    let mut title = Line::from(Span::styled(name(session), name_style));
    title.spans.extend(
        facts(scene, session, pane, hidden_panes).into_iter().flat_map(|it| ["  ".into(), it]),
    );
    let area = canvas.frame(pane.frame, border, title);
    let bottom = pane.frame.bottom().saturating_sub(1);

    if let Some(copy) = ui.copy.as_ref().filter(|copy| copy.session == session.id) {
        canvas.window(area, copy.shown(area.height, ui.context.is_monochrome), None);
        let (back, all) = copy.position(area.height);
        let screen = scene.screens.get(&session.id);
        let place = match all == 0 && screen.is_some_and(|it| it.modes.alternate) {
            true => " no scrollback: this program scrolls by itself ".to_owned(),
            false => format!(" scrollback {back}/{all} "),
        };
        canvas.caption(pane.frame, bottom, Span::styled(place, theme::CHIP).into());
        let cursor = copy.cursor().filter(|(_, row)| !copy.is_by_mouse && *row < area.height);
        canvas.cursor = cursor.map(|(column, row)| {
            let column = area.x + column.min(area.width.saturating_sub(1));
            Cursor { row: area.y + row, column, visible: true, ..Cursor::default() }
        });
        return;
    }
    canvas.caption(pane.frame, bottom, footer(scene, session));
    match scene.screens.get(&session.id) {
        Some(screen) => {
            let first = first_row(screen, area.height);
            let rows = screen.rows.iter().skip(first).take(area.height.into()).cloned().collect();
            canvas.window(area, rows, Some(session.id));
            if is_focused && session.is_live() {
                canvas.cursor = cursor(screen, area);
            }
        }
        None => without_screen(scene, canvas, area.inner(Margin::new(1, 0)), session),
    }
}

/// A screen is taller than its pane while another viewer sets its size. Its cursor stays in sight.
pub fn first_row(screen: &Screen, height: u16) -> usize {
    (usize::from(screen.cursor.row) + 1).saturating_sub(height.into())
}

pub(super) fn cursor(screen: &Screen, area: Rect) -> Option<Cursor> {
    let Cursor { row, column, visible, .. } = screen.cursor;
    (visible && column < area.width && !area.is_empty()).then(|| Cursor {
        row: area.y + row.min(area.height - 1),
        column: area.x + column,
        ..screen.cursor
    })
}

fn facts(
    scene: &Scene,
    session: &SessionView,
    pane: &PaneArea,
    hidden_panes: usize,
) -> Vec<Span<'static>> {
    let mut facts = Vec::new();
    if session.agent.is_some() || session.needs_you || !session.is_live() {
        let (urgency, state) = (Urgency::of(session), status::state(scene, session).content);
        let margin = if urgency >= Urgency::Limited { " " } else { "" };
        facts.push(Span::styled(
            format!("{margin}{} {state}{margin}", glyph(session)),
            theme::badge(urgency),
        ));
    }
    facts.extend(session.tier.as_ref().map(|tier| Span::raw(format!("◆ {}", tier.label))));
    let hidden = if scene.ui.panes.is_zoomed { "zoomed, hiding" } else { "no room for" };
    let counts = [(hidden, hidden_panes), ("covers", pane.covered)]
        .into_iter()
        .filter(|(_, count)| *count > 0);
    facts.extend(
        counts.map(|(words, count)| Span::styled(format!("{words} {count}"), theme::MUTED)),
    );
    if session.background_jobs > 0 {
        facts
            .push(Span::styled(format!("{} in background", session.background_jobs), theme::MUTED));
    }
    facts
}

/// What is up with the session and the key for it, or else its latest receipt.
fn footer(scene: &Scene, session: &SessionView) -> Line<'static> {
    let held = session.prompts.iter().find(|receipt| receipt.hold.is_some());
    let (remark, action) = match (Remark::about(session), held) {
        (Some(remark @ Remark::Ended(_)), _) => (remark, Some(Action::Restart)),
        (Some(remark @ Remark::Limited(_)), _) => (remark, Some(Action::Continue)),
        (_, Some(held)) => (Remark::Receipt(held), Some(Action::Receipts)),
        (Some(remark @ Remark::Error(_)), _) => (remark, None),
        _ => match session.prompts.last() {
            Some(receipt) => (Remark::Receipt(receipt), None),
            None => return Line::default(),
        },
    };
    let mut remark = status::remark(scene, remark);
    if action.is_none() && remark.style != theme::words(Urgency::Failed) {
        remark.style = theme::MUTED;
    }
    let hint = action.and_then(|action| scene.ui.context.keymap.hint(&action, scene.ui.focus));
    let keys = text::keys(hint.map(|(chord, label)| (chord.to_string(), label)));
    let mut line = Line::from(remark);
    if keys.width() > 0 {
        // First, since a long remark would push the key out of sight.
        line.spans.splice(0..0, keys.spans.into_iter().chain([Span::styled(" · ", theme::MUTED)]));
    }
    line
}

fn without_screen(scene: &Scene, canvas: &mut Canvas, area: Rect, session: &SessionView) {
    let blank = scene.ui.replay.as_ref().and_then(|timeline| timeline.blanks.get(&session.id));
    let mut lines = match session.epitaph() {
        Some(epitaph) => text::wrap(&epitaph, area.width, theme::words(Urgency::of(session))),
        None if blank.is_some() => Vec::new(),
        None if scene.view.awaited_setup(session).is_some() => {
            text::wrap("It starts when set-up has ended.", area.width, theme::MUTED)
        }
        None if session.state == AgentState::Starting => {
            text::wrap("Starting…", area.width, theme::MUTED)
        }
        None => text::wrap("Its terminal cannot be reached.", area.width, theme::MUTED),
    };
    lines.extend(blank.into_iter().flat_map(|why| text::wrap(why, area.width, theme::MUTED)));
    if let Some(hint) = session.problem.as_ref().and_then(|problem| problem.hint.as_ref()) {
        lines.extend(text::wrap(hint, area.width, theme::PLAIN));
    }
    canvas.lines(area, lines);
}
