//! A screen reduced to what the pilot reads: its text, its cursor, and what follows the cursor.

use crate::screen::{Row, Screen};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Sight {
    /// Without trailing blanks.
    pub rows: Vec<String>,
    pub columns: usize,
    pub cursor_row: usize,
    pub cursor_column: u16,
    pub cursor_visible: bool,
    pub rest: Rest,
    pub alternate: bool,
    pub bracketed: bool,
    scrolled: u64,
}

/// What the cursor's row holds from the cursor on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Rest {
    #[default]
    Blank,
    /// Dim text, which nobody typed.
    Placeholder,
    Text,
}

impl Sight {
    pub fn of(screen: &Screen) -> Self {
        let text = |row: &Row| row.text().replace('\u{a0}', " ").trim_end().to_owned();
        let mut rows: Vec<String> = screen.rows.iter().map(text).collect();
        let cursor_row = usize::from(screen.cursor.row);
        rows.resize(rows.len().max(cursor_row + 1), String::new());
        let row = screen.rows.get(cursor_row);
        Self {
            rows,
            columns: usize::from(screen.columns),
            cursor_row,
            cursor_column: screen.cursor.column,
            cursor_visible: screen.cursor.visible,
            rest: row.map_or(Rest::Blank, |row| rest(row, screen.cursor.column)),
            alternate: screen.modes.alternate,
            bracketed: screen.modes.bracketed_paste,
            scrolled: screen.scrolled,
        }
    }

    pub fn cursor_text(&self) -> &str {
        self.rows.get(self.cursor_row).map_or("", String::as_str)
    }

    /// A row without the blanks and the frame around it.
    pub fn body(&self, row: usize) -> &str {
        let is_border = |c| ('\u{2500}'..='\u{259f}').contains(&c);
        self.rows[row].trim_matches(|c: char| c.is_whitespace() || is_border(c))
    }

    /// The rows that hold anything.
    pub fn filled(&self) -> impl DoubleEndedIterator<Item = (usize, &str)> {
        self.rows.iter().map(String::as_str).enumerate().filter(|(_, text)| !text.is_empty())
    }

    pub fn bottom(&self) -> usize {
        self.filled().next_back().map_or(0, |(row, _)| row)
    }

    pub fn bottom_text(&self) -> Option<&str> {
        self.filled().next_back().map(|(_, text)| text)
    }

    /// A number for a row that stays with its text as the screen scrolls.
    pub fn line(&self, row: usize) -> u64 {
        self.scrolled.saturating_add(row as u64)
    }

    pub fn at_line(&self, line: u64) -> Option<&str> {
        let row = usize::try_from(line.checked_sub(self.scrolled)?).ok()?;
        self.rows.get(row).map(String::as_str)
    }
}

fn rest(row: &Row, column: u16) -> Rest {
    let mut rest = Rest::Blank;
    let cells = row.cells().filter(|cell| cell.column >= column);
    for cell in cells.filter(|cell| !cell.grapheme.trim().is_empty()) {
        // A program that draws its own cursor shows a placeholder's first letter in reverse.
        let is_drawn_cursor = cell.column == column && cell.style.inverse;
        match (cell.style.dim, is_drawn_cursor) {
            (true, _) => rest = Rest::Placeholder,
            (false, true) => rest = Rest::Text,
            (false, false) => return Rest::Text,
        }
    }
    rest
}
