//! What rises from the bottom of the window without moving anything: a message, a menu of keys.

use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span};
use ratatui::widgets::Clear;

use super::{Canvas, Scene, text, theme};
use crate::keys::{Chord, Scope};
use crate::state::Tone;

const LABEL_COLUMNS_MAX: usize = 24;

pub fn message(scene: &Scene, canvas: &mut Canvas, room: Rect) {
    let Some(message) = scene.ui.messages.shown() else { return };
    let width = room.width.saturating_sub(4);
    let mut lines = text::wrap(&message.text, width, theme::STRONG);
    lines.extend(message.hint.iter().flat_map(|hint| text::wrap(hint, width, theme::PLAIN)));
    let content = if message.tone == Tone::Error {
        let title = Span::styled("✗ Error", theme::ERROR).into();
        canvas.frame(at_bottom(room, lines.len() + 2), theme::ERROR, title).inner(Margin::new(1, 0))
    } else {
        let area = at_bottom(room, lines.len());
        canvas.widget(area, Clear);
        canvas.lines(
            area,
            area.rows().map(|_| Line::styled(" ".repeat(area.width.into()), theme::CHIP)),
        );
        area.inner(Margin::new(2, 0))
    };
    canvas.lines(content, lines);
}

/// The keys that can finish the chord that has been begun. Returns whether there is one.
pub fn menu(scene: &Scene, canvas: &mut Canvas, room: Rect) -> bool {
    let keyboard = &scene.ui.keyboard;
    let armed = keyboard.leader.is_armed().then(|| Chord::start(Scope::Terminal));
    let Some(prefix) = keyboard.pending.clone().or(armed) else { return false };
    let mut items: Vec<(String, &str)> = Vec::new();
    let menu = scene.ui.keymap().menu(&prefix);
    for alike in menu.chunk_by(|one, next| one.label == next.label) {
        let keys = match alike {
            [first, .., last]
                if first.key.text().zip(last.key.text()).is_some() && alike.len() > 2 =>
            {
                format!("{}-{}", first.key, last.key)
            }
            [_, _, _, _] => "arrows".to_owned(),
            _ => alike[0].key.to_string(),
        };
        items.push((keys, alike[0].label));
    }

    let widest =
        |width: &dyn Fn(&(String, &str)) -> usize| items.iter().map(width).max().unwrap_or(0);
    let key_width = widest(&|(key, _)| text::width(key));
    let label_width = widest(&|(_, label)| text::width(label)).min(LABEL_COLUMNS_MAX);
    let columns =
        (usize::from(room.width.saturating_sub(3)) / (key_width + label_width + 2)).max(1);
    let rows = items.len().div_ceil(columns).max(items.len().min(4)).max(1);
    let needed = items.len().div_ceil(rows) * (key_width + label_width + 4);
    let gap = if needed <= usize::from(room.width.saturating_sub(3)) { "   " } else { " " };
    let title = Span::styled(prefix.to_string(), theme::KEY).into();
    let area =
        canvas.frame(at_bottom(room, rows + 2), theme::FOCUS, title).inner(Margin::new(1, 0));
    let height = usize::from(area.height).max(1);
    let pages = rows.div_ceil(height);
    let page = keyboard.menu_page % pages;
    let items = items.chunks(height * columns).nth(page).unwrap_or_default();
    let rows = rows.min(height);
    let line = |row: usize| {
        let cells = items.iter().skip(row).step_by(rows).flat_map(|(key, label)| {
            [
                Span::styled(format!("{key:>key_width$} "), theme::KEY),
                text::pad(label, label_width).into(),
                gap.into(),
            ]
        });
        let mut line: Line = cells.collect();
        line.spans.pop();
        line
    };
    canvas.lines(area, (0..rows).map(line));
    if pages > 1 {
        let more = text::keys([("pagedown", format!("more, {} of {pages}", page + 1))]);
        canvas.caption(area, area.bottom(), more);
    }
    canvas.cursor = None;
    true
}

fn at_bottom(room: Rect, rows: usize) -> Rect {
    let height = text::cells(rows).min(room.height);
    Rect { y: room.bottom() - height, height, ..room }
}
