//! A finished frame, in pieces of lines, and the least output that leads from one to the next.
//!
//! A piece that shows a live terminal knows which, so an echo is drawn without a new frame.

use muster_events::SessionId;
use muster_terminal::screen::paint::{self, Strip};
use muster_terminal::screen::{self, Cell, Cursor, Row, Screen, Underline};
use ratatui::layout::{Position, Rect};
use ratatui::style::{Color, Modifier};

use super::canvas::{Canvas, HOLE, Window};
use super::{pane, text};

#[derive(Debug, Default)]
pub struct Picture {
    lines: Vec<Vec<Piece>>,
    cursor: Option<Cursor>,
    live: Vec<(SessionId, Rect)>,
    /// The session whose cursor is the one that shows.
    cursor_of: Option<SessionId>,
}

#[derive(Debug, PartialEq)]
struct Piece {
    strip: Strip,
    row: Row,
    live: Option<SessionId>,
}

impl Picture {
    pub(super) fn of(canvas: &Canvas, cursor_of: Option<SessionId>, is_monochrome: bool) -> Self {
        let area = canvas.buffer.area;
        let window_at = |x, y| {
            let is_hole = canvas.buffer[(x, y)].symbol() == HOLE;
            canvas.windows.iter().position(|it| is_hole && it.area.contains(Position::new(x, y)))
        };
        let line = |y| {
            let columns: Vec<_> = (0..area.width).map(|x| (x, window_at(x, y))).collect();
            let piece = |run: &[(u16, Option<usize>)]| {
                let strip = Strip { row: y, column: run[0].0, width: text::cells(run.len()) };
                match run[0].1.map(|index| &canvas.windows[index]) {
                    Some(Window { area, rows, live }) => {
                        Piece { strip, row: cut(rows, *area, strip), live: *live }
                    }
                    None => Piece { strip, row: own_row(canvas, strip, is_monochrome), live: None },
                }
            };
            columns.chunk_by(|left, right| left.1 == right.1).map(piece).collect()
        };
        let live = canvas.windows.iter().filter_map(|it| Some((it.live?, it.area))).collect();
        Self { lines: (0..area.height).map(line).collect(), cursor: canvas.cursor, live, cursor_of }
    }

    /// What it shows, without styles.
    #[cfg(test)]
    pub fn text(&self) -> String {
        let piece = |piece: &Piece| {
            let used: u16 = piece.row.cells().map(|cell| cell.width).sum();
            let text: String = piece.row.cells().map(|cell| cell.grapheme).collect();
            text + &" ".repeat(piece.strip.width.saturating_sub(used).into())
        };
        let line = |line: &Vec<Piece>| {
            line.iter().map(piece).collect::<String>().trim_end().to_owned() + "\n"
        };
        self.lines.iter().map(line).collect()
    }

    /// Nothing, where the two are the same.
    pub fn paint_over(&self, before: &Self) -> String {
        let (mut pieces, mut count) = (String::new(), 0);
        for (index, line) in self.lines.iter().enumerate() {
            let old = before.lines.get(index);
            for piece in line.iter().filter(|piece| !old.is_some_and(|old| old.contains(piece))) {
                paint::row(&mut pieces, &piece.row, piece.strip);
                count += 1;
            }
        }
        finish(pieces, count, before.cursor, self.cursor)
    }

    /// Takes in these rows of a session's screen, and returns the output that shows them. `None`
    /// where that takes a new frame.
    pub fn patch(&mut self, session: SessionId, screen: &Screen, rows: &[u16]) -> Option<String> {
        let &(_, area) = self.live.iter().find(|(live, _)| *live == session)?;
        if screen.size().rows > area.height {
            return None;
        }
        let (mut pieces, mut count) = (String::new(), 0);
        for index in rows.iter().filter(|index| **index < area.height) {
            let line = self.lines.get_mut(usize::from(area.y + index))?;
            for piece in line.iter_mut().filter(|piece| piece.live == Some(session)) {
                piece.row = cut(&screen.rows, area, piece.strip);
                paint::row(&mut pieces, &piece.row, piece.strip);
                count += 1;
            }
        }
        let before = self.cursor;
        if self.cursor_of == Some(session) {
            self.cursor = pane::cursor(screen, area);
        }
        Some(finish(pieces, count, before, self.cursor))
    }
}

/// Several pieces appear at once. One alone, the echo of a key, goes out in the fewest bytes.
fn finish(
    mut out: String,
    pieces: usize,
    before: Option<Cursor>,
    cursor: Option<Cursor>,
) -> String {
    if pieces == 0 && before == cursor {
        return out;
    }
    if pieces > 1 {
        out.insert_str(0, "\x1b[?2026h\x1b[?25l");
    }
    match (before, cursor) {
        (Some(old), Some(new)) if pieces <= 1 && old.shape == new.shape => {
            paint::move_to(&mut out, new.row, new.column);
        }
        (_, Some(new)) => paint::cursor(&mut out, new),
        (_, None) => out.push_str("\x1b[?25l"),
    }
    if pieces > 1 {
        out.push_str("\x1b[?2026l");
    }
    out
}

/// The part of a window's rows that `strip` shows. Half of a wide character is a blank.
fn cut(rows: &[Row], window: Rect, strip: Strip) -> Row {
    let (from, mut part) = (strip.column - window.x, Row::default());
    for cell in rows.get(usize::from(strip.row - window.y)).into_iter().flat_map(Row::cells) {
        let end = cell.column.saturating_add(cell.width);
        match (cell.column >= from, end > from) {
            _ if end > from + strip.width => break,
            (true, _) => part.push(cell),
            (false, true) => part.push(Cell { grapheme: " ", width: 1, ..cell }),
            (false, false) => {}
        }
    }
    part
}

fn own_row(canvas: &Canvas, strip: Strip, is_monochrome: bool) -> Row {
    let (mut row, mut column) = (Row::default(), 0);
    while column < strip.width {
        let cell = &canvas.buffer[(strip.column + column, strip.row)];
        let mut grapheme = cell.symbol().trim_matches(is_unruly);
        let mut width = text::cells(text::width(grapheme));
        let is_covered =
            |offset| canvas.buffer[(strip.column + column + offset, strip.row)].symbol() != " ";
        if !(1..=2).contains(&width)
            || column + width > strip.width
            || (width == 2 && is_covered(1))
        {
            (grapheme, width) = (" ", 1);
        }
        let has = |modifier| cell.modifier.contains(modifier);
        let color = |color| if is_monochrome { screen::Color::Default } else { named(color) };
        let style = screen::Style {
            foreground: color(cell.fg),
            background: color(cell.bg),
            bold: has(Modifier::BOLD),
            dim: has(Modifier::DIM),
            italic: has(Modifier::ITALIC),
            strikeout: has(Modifier::CROSSED_OUT),
            underline: if has(Modifier::UNDERLINED) { Underline::Single } else { Underline::None },
            inverse: has(Modifier::REVERSED) || (is_monochrome && cell.bg != Color::Reset),
            ..screen::Style::default()
        };
        row.push(Cell { column, grapheme, width, style, link: None });
        column += width;
    }
    row
}

/// Changes of direction could turn muster's own words around, and terminals disagree on the width
/// of a noncharacter.
fn is_unruly(character: char) -> bool {
    matches!(character, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}' | '\u{FDD0}'..='\u{FDEF}')
        || u32::from(character) & 0xFFFE == 0xFFFE
}

/// The theme uses no others.
fn named(color: Color) -> screen::Color {
    use Color::{Black, Blue, Cyan, Green, Magenta, Red, Yellow};
    let palette = (0..).zip([Black, Red, Green, Yellow, Blue, Magenta, Cyan]);
    let index = palette.into_iter().find(|(_, named)| *named == color);
    index.map_or(screen::Color::Default, |(index, _)| screen::Color::Indexed(index))
}
