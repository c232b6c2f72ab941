//! What is drawn on. muster's own text goes into a ratatui buffer; a terminal's rows show through
//! holes in it, so that their cells, widths and links stay exactly as the holder has them.

use muster_events::SessionId;
use muster_terminal::screen::{Cursor, Row};
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::style::Style;
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, BorderType, Clear, Widget};

use super::{text, theme};
use crate::geometry::{bar_height, inside};

/// A noncharacter, which marks the cells of a window that nothing has been drawn over.
pub(super) const HOLE: &str = "\u{FDD0}";

pub struct Canvas {
    pub(super) buffer: Buffer,
    pub(super) windows: Vec<Window>,
    pub(super) cursor: Option<Cursor>,
    /// Where each row of a list went, by its index.
    pub(super) listed: Vec<(usize, Rect)>,
}

pub(super) struct Window {
    pub area: Rect,
    pub rows: Vec<Row>,
    /// Set where the rows are a session's live screen, from its first row on.
    pub live: Option<SessionId>,
}

impl Canvas {
    pub(super) fn new(area: Rect) -> Self {
        Self { buffer: Buffer::empty(area), windows: Vec::new(), cursor: None, listed: Vec::new() }
    }

    pub fn widget(&mut self, area: Rect, widget: impl Widget) {
        let area = area.intersection(self.buffer.area);
        if !area.is_empty() {
            widget.render(area, &mut self.buffer);
        }
    }

    pub fn lines<'a>(&mut self, area: Rect, lines: impl IntoIterator<Item = Line<'a>>) {
        for (row, line) in area.rows().zip(lines) {
            self.widget(row, text::fit(line, area.width));
        }
    }

    /// Keeps the cursor's row in sight, and marks it. The line below `area` must be a border.
    pub fn list(&mut self, area: Rect, rows: Vec<Line>, cursor: usize) {
        let height = usize::from(area.height);
        let wanted = if cursor < rows.len() { cursor.saturating_sub(height / 2) } else { 0 };
        let top = wanted.min(rows.len().saturating_sub(height));
        self.more(area, rows.len().saturating_sub(top + height));
        self.listed = (top..rows.len()).zip(area.rows()).collect();
        let marked =
            rows.into_iter().enumerate().skip(top).map(|(index, row)| match index == cursor {
                true => Line::styled(row.to_string(), theme::CURSOR_ROW),
                false => row,
            });
        self.lines(area, marked);
    }

    /// A line being typed, with the cursor at its end.
    pub fn query(&mut self, area: Rect, prompt: Span, query: &str) {
        let room = usize::from(area.width).saturating_sub(prompt.width() + 1);
        let line = Line::from(vec![prompt, text::end_of(query, room).into()]);
        let column = area.x.saturating_add(text::cells(line.width()));
        self.lines(area, [line]);
        self.cursor = (!area.is_empty() && column < area.right()).then(|| Cursor {
            row: area.y,
            column,
            visible: true,
            ..Cursor::default()
        });
    }

    /// Clears `area`, and returns what its border leaves.
    pub fn frame(&mut self, area: Rect, style: Style, title: Line) -> Rect {
        self.widget(area, Clear);
        self.widget(area, Block::bordered().border_type(BorderType::Rounded).border_style(style));
        self.caption(area, area.y, title);
        inside(area)
    }

    /// Writes over the top or bottom border of `frame`, from the left.
    pub fn caption(&mut self, frame: Rect, y: u16, mut line: Line) {
        if line.width() == 0 || frame.width < 6 || frame.is_empty() {
            return;
        }
        line = text::fit(line, frame.width - 4);
        line.spans.insert(0, " ".into());
        line.spans.push(" ".into());
        let area = Rect::new(frame.x + 1, y, text::cells(line.width()), 1);
        self.widget(area, Clear);
        self.widget(area, line);
    }

    /// Says on the border below `content` how many lines are out of sight.
    pub fn more(&mut self, content: Rect, lines: usize) {
        if lines > 0 {
            let more = Line::styled(format!("↓ {lines} more"), theme::MUTED);
            self.caption(content, content.bottom(), more);
        }
    }

    /// The width for text in a dialog that would like to be `width` wide.
    pub fn dialog_width(&self, width: u16) -> u16 {
        dialog_room(self.buffer.area, width).width
    }

    /// Whether a text leaves at least half of the tallest such dialog to the rest.
    pub fn fits_heading(&self, width: u16, heading: &str) -> bool {
        let room = dialog_room(self.buffer.area, width);
        text::wrap(heading, room.width, theme::PLAIN).len() <= usize::from(room.height / 2)
    }

    /// Opens a box with room for `rows` lines if it can, and returns where they go.
    pub fn dialog(&mut self, title: &str, width: u16, rows: usize) -> Rect {
        let room = dialog_room(self.buffer.area, width);
        let height = text::cells(rows).min(room.height);
        let content = Rect { y: room.y + (room.height - height) / 3, height, ..room };
        let frame = Rect::new(
            content.x.saturating_sub(2),
            content.y.saturating_sub(1),
            content.width + 4,
            height + 2,
        );
        self.cursor = None;
        self.frame(frame, theme::FOCUS, Line::styled(title, theme::KEY));
        content
    }

    pub(super) fn window(&mut self, area: Rect, rows: Vec<Row>, live: Option<SessionId>) {
        let area = area.intersection(self.buffer.area);
        for position in area.positions() {
            self.buffer[position].set_symbol(HOLE);
        }
        self.windows.push(Window { area, rows, live });
    }
}

/// The most that a dialog's content can have: all but the bars, its border and its margin.
pub fn dialog_room(window: Rect, width: u16) -> Rect {
    let body = window.inner(Margin::new(0, bar_height(window)));
    let width = width.min(body.width);
    Rect { x: (body.width - width) / 2, width, ..body }.inner(Margin::new(2, 1))
}
