//! What the pickers share: a query, a cursor in what it lets through, and how both are drawn.

use muster_terminal::input::Input;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::text::{Line, Span};

use crate::draw::{Canvas, text, theme};
use crate::query::edit_line;

const PAGE_ROWS: isize = 10;
/// A lower box has no preview.
const PREVIEW_BOX_ROWS_MIN: u16 = 12;
pub const PREVIEW_ROWS: usize = 7;

#[derive(Debug, Default)]
pub struct List {
    pub query: String,
    pub cursor: usize,
}

/// A list as it is to be drawn.
pub struct Shown<'a> {
    pub rows: Vec<Line<'a>>,
    /// The index in `rows` of the cursor's.
    pub cursor: usize,
    /// For when there are no rows and no query.
    pub empty: &'a str,
    pub preview: Option<Vec<Line<'a>>>,
}

impl List {
    /// Returns whether the query has changed.
    pub fn input(&mut self, input: &Input, length: usize) -> bool {
        let name = if let Input::Key(key) = input { key.to_string() } else { String::new() };
        let rows = match name.as_str() {
            "down" | "ctrl-n" | "ctrl-j" => 1,
            "up" | "ctrl-p" | "ctrl-k" => -1,
            "pagedown" => PAGE_ROWS,
            "pageup" => -PAGE_ROWS,
            _ => {
                let before = self.query.clone();
                edit_line(&mut self.query, input);
                self.cursor *= usize::from(self.query == before);
                return self.query != before;
            }
        };
        self.cursor = self.cursor.saturating_add_signed(rows).min(length.saturating_sub(1));
        false
    }

    pub fn draw(&self, canvas: &mut Canvas, area: Rect, shown: Shown) {
        let preview = shown.preview.filter(|_| area.height >= PREVIEW_BOX_ROWS_MIN);
        let preview_rows = preview.as_ref().map_or(0, |_| text::cells(PREVIEW_ROWS));
        let [query, body, below] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(preview_rows),
        ])
        .areas(area);
        canvas.query(query, Span::styled("› ", theme::KEY), &self.query);
        if shown.rows.is_empty() {
            let why = if self.query.is_empty() { shown.empty } else { "Nothing matches." };
            canvas.lines(body, text::wrap(why, body.width, theme::MUTED));
        }

        if let Some(preview) = preview {
            let rule = text::rule(below.width);
            canvas.lines(below, [rule].into_iter().chain(preview));
        }
        canvas.list(body, shown.rows, shown.cursor);
    }
}
