//! Scrolling back, searching and copying, on a still picture of a terminal.
//!
//! The program runs on meanwhile. A mode that the mouse began ends at the first key, which then
//! reaches the program.

mod text;

use muster_events::{Problem, SessionId};
use muster_terminal::Scrollback;
use muster_terminal::input::{Input, Key, KeyCode};
use muster_terminal::screen::{Cell, Color, Row, Style, Underline};

use crate::effect::Effect;
use crate::geometry::{Geometry, inside, scroll_to};
use crate::keys::Scope;
use crate::overlay::is_cancel;
use crate::query::edit_line;
use crate::status;
use crate::update::Turn;
use text::{Point, Way};

const WHEEL_ROWS: isize = 3;

#[derive(Debug)]
pub struct CopyMode {
    pub session: SessionId,
    rows: Vec<Row>,
    /// The first row that shows.
    top: usize,
    cursor: Point,
    selection: Option<Selection>,
    pub query: String,
    pub is_typing_query: bool,
    pub is_by_mouse: bool,
}

#[derive(Clone, Copy, Debug)]
struct Selection {
    anchor: Point,
    is_by_line: bool,
}

/// How the mode was entered. Places are a pane's column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opening {
    Keys,
    Search,
    Wheel,
    Drag((u16, u16), (u16, u16)),
}

pub fn begin(turn: &mut Turn, opening: Opening) -> Result<(), Problem> {
    match &mut turn.ui.copy {
        Some(copy) => copy.start(opening, 0),
        None => turn.emit(Effect::Scrollback(turn.session()?.id, opening)),
    }
    Ok(())
}

pub fn enter(turn: &mut Turn, session: SessionId, scrollback: Scrollback, opening: Opening) {
    let Scrollback { mut rows, screen } = scrollback;
    if opening == Opening::Wheel && rows.is_empty() {
        return;
    }
    turn.ui.panes.focus(session);
    turn.ui.focus = Scope::Terminal;
    let height = height(turn, session);
    let top = rows.len() + crate::draw::first_row(&screen, height);
    let row = rows.len() + usize::from(screen.cursor.row);
    rows.extend(screen.rows);
    let mut copy = CopyMode {
        session,
        top,
        cursor: Point { row: row.min(rows.len().saturating_sub(1)), column: screen.cursor.column },
        rows,
        selection: None,
        query: String::new(),
        is_typing_query: false,
        is_by_mouse: true,
    };
    copy.start(opening, height);
    turn.ui.copy = Some(copy);
}

/// Returns false for an input that has ended the mode and belongs to the program.
pub fn takes(turn: &mut Turn, input: &Input) -> bool {
    let Some(mut copy) = turn.ui.copy.take() else { return false };
    let height = height(turn, copy.session);
    let page = isize::try_from(height).unwrap_or(1);
    match *input {
        Input::Key(key) if copy.is_typing_query && is_cancel(key) => {
            copy.is_typing_query = false;
            copy.query.clear();
        }
        Input::Key(Key::ENTER) if copy.is_typing_query => {
            copy.is_typing_query = false;
            copy.find(turn, Way::Up, height);
        }
        _ if copy.is_typing_query => edit_line(&mut copy.query, input),
        Input::Key(Key { code: KeyCode::PageUp, .. }) => copy.scroll(-page, height),
        Input::Key(Key { code: KeyCode::PageDown, .. }) => copy.scroll(page, height),
        Input::Key(Key::ESC) if copy.selection.is_some() => copy.unselect(),
        Input::Key(Key::ESC) => return true,
        _ if copy.is_by_mouse => return false,
        Input::Key(key) if is_cancel(key) || key == Key::char('q') => return true,
        Input::Key(key) if key == Key::ENTER || key == Key::char('y') => {
            copy.yank(turn);
            return true;
        }
        Input::Key(key) if key == Key::char('n') => copy.find(turn, Way::Up, height),
        Input::Key(key) if key == Key::char('N') => copy.find(turn, Way::Down, height),
        Input::Key(key) => copy.press(key, height),
        _ => {}
    }
    turn.ui.copy = Some(copy);
    true
}

pub fn wheel(turn: &mut Turn, notches: isize) {
    let Some(mut copy) = turn.ui.copy.take() else { return };
    let height = height(turn, copy.session);
    copy.scroll(notches * WHEEL_ROWS, height);
    turn.ui.copy = Some(copy).filter(|copy| !copy.is_done(height));
}

/// The button has come up, which copies what it selected.
pub fn release(turn: &mut Turn) {
    let Some(mut copy) = turn.ui.copy.take_if(|copy| copy.selection.is_some()) else { return };
    copy.yank(turn);
    copy.unselect();
    let height = height(turn, copy.session);
    turn.ui.copy = Some(copy).filter(|copy| !copy.is_done(height));
}

fn height(turn: &Turn, session: SessionId) -> u16 {
    Geometry::of(turn.ui, turn.view).pane(session).map_or(1, |pane| inside(pane.frame).height)
}

impl CopyMode {
    pub fn unselect(&mut self) {
        self.selection = None;
    }

    /// `beyond` is -1 above the pane and 1 below it, where the text scrolls.
    pub fn drag(&mut self, from: (u16, u16), to: (u16, u16), beyond: isize, height: u16) {
        let anchor = self.point_at(from);
        self.selection.get_or_insert(Selection { anchor, is_by_line: false });
        self.scroll(beyond, height);
        self.cursor = self.point_at(to);
    }

    /// How many rows lie below those that show, and how many could.
    pub fn position(&self, height: u16) -> (usize, usize) {
        let furthest = self.rows.len().saturating_sub(height.into());
        (furthest.saturating_sub(self.top), furthest)
    }

    /// The cursor's column and row in the pane.
    pub fn cursor(&self) -> Option<(u16, u16)> {
        Some((self.cursor.column, u16::try_from(self.cursor.row.checked_sub(self.top)?).ok()?))
    }

    /// The rows that show, with the selection and the matches marked.
    pub fn shown(&self, height: u16, is_monochrome: bool) -> Vec<Row> {
        let range = self.range();
        let found_style = if is_monochrome {
            Style { bold: true, underline: Underline::Single, ..Style::default() }
        } else {
            Style {
                foreground: Color::Indexed(0),
                background: Color::Indexed(3),
                ..Style::default()
            }
        };
        let mark = |(index, row): (usize, &Row)| {
            let matches = text::matches(&self.rows, index, &self.query);
            let mut marked = Row::default();
            for cell in row.cells() {
                let point = Point { row: index, column: cell.column };
                let style = if range.as_ref().is_some_and(|range| range.contains(&point)) {
                    Style { inverse: true, ..Style::default() }
                } else if matches.iter().any(|found| found.contains(&point)) {
                    found_style
                } else {
                    cell.style
                };
                marked.push(Cell { style, ..cell });
            }
            marked
        };
        self.rows.iter().enumerate().skip(self.top).take(height.into()).map(mark).collect()
    }

    fn start(&mut self, opening: Opening, height: u16) {
        match opening {
            Opening::Keys => self.is_by_mouse = false,
            Opening::Search => self.ask_query(),
            Opening::Wheel => self.scroll(-WHEEL_ROWS, height),
            Opening::Drag(from, to) => self.drag(from, to, 0, height),
        }
    }

    fn press(&mut self, key: Key, height: u16) {
        let page = isize::try_from(height).unwrap_or(1);
        let Point { row, column } = self.cursor;
        let last = self.rows.len().saturating_sub(1);
        match key.to_string().as_str() {
            "j" | "down" => self.cursor.row = (row + 1).min(last),
            "k" | "up" => self.cursor.row = row.saturating_sub(1),
            "h" | "left" => self.cursor.column = text::column_before(&self.rows, self.cursor),
            "l" | "right" => self.cursor.column = text::column_after(&self.rows, self.cursor),
            "w" => self.cursor = text::next_word(&self.rows, self.cursor),
            "b" => self.cursor = text::previous_word(&self.rows, self.cursor),
            "e" => self.cursor = text::word_end(&self.rows, self.cursor),
            "0" | "^" | "home" => self.cursor.column = 0,
            "$" | "end" => self.cursor.column = text::last_column(&self.rows, row),
            "g" => self.cursor = Point { row: 0, column: 0 },
            "G" => self.cursor = Point { row: last, column },
            "ctrl-u" => self.scroll(-page / 2, height),
            "ctrl-d" => self.scroll(page / 2, height),
            "ctrl-b" => self.scroll(-page, height),
            "ctrl-f" => self.scroll(page, height),
            name @ ("v" | "space" | "V") => {
                let selection = Selection { anchor: self.cursor, is_by_line: name == "V" };
                self.selection = self.selection.is_none().then_some(selection);
            }
            "/" | "?" => self.ask_query(),
            _ => {}
        }
        self.follow_cursor(height, 0);
    }

    fn ask_query(&mut self) {
        self.query.clear();
        (self.is_typing_query, self.is_by_mouse) = (true, false);
    }

    fn find(&mut self, turn: &mut Turn, way: Way, height: u16) {
        match text::find(&self.rows, self.cursor, &self.query, way) {
            Some(point) => self.cursor = point,
            None if self.query.is_empty() => {}
            None => turn.say_briefly(format!("{:?} is not in the scrollback", self.query)),
        }
        self.follow_cursor(height, usize::from(height / 4));
    }

    /// Without a selection, the cursor's row.
    fn yank(&self, turn: &mut Turn) {
        let own_row =
            || Point { column: 0, ..self.cursor }..=Point { column: u16::MAX, ..self.cursor };
        let text = text::between(&self.rows, &self.range().unwrap_or_else(own_row));
        if !text.is_empty() {
            turn.say_briefly(format!(
                "Copied {}",
                status::count(text.chars().count(), "character")
            ));
            turn.emit(Effect::Clipboard(text));
        }
    }

    fn range(&self) -> Option<std::ops::RangeInclusive<Point>> {
        let Selection { anchor, is_by_line } = self.selection?;
        let (mut first, mut last) = (anchor.min(self.cursor), anchor.max(self.cursor));
        if is_by_line {
            (first.column, last.column) = (0, u16::MAX);
        }
        Some(first..=last)
    }

    fn scroll(&mut self, rows: isize, height: u16) {
        self.top = self.top.saturating_add_signed(rows).min(self.position(height).1);
        let last = (self.top + usize::from(height)).min(self.rows.len()).saturating_sub(1);
        self.cursor.row = self.cursor.row.saturating_add_signed(rows).max(self.top).min(last);
    }

    fn follow_cursor(&mut self, height: u16, margin: usize) {
        let wanted = self.cursor.row.saturating_sub(margin)..self.cursor.row + margin + 1;
        self.top = scroll_to(self.top, wanted, height.into(), self.rows.len());
    }

    fn point_at(&self, (column, row): (u16, u16)) -> Point {
        Point { row: (self.top + usize::from(row)).min(self.rows.len().saturating_sub(1)), column }
    }

    /// The mouse has brought it back to where the live screen is.
    fn is_done(&self, height: u16) -> bool {
        self.is_by_mouse && self.selection.is_none() && self.position(height).0 == 0
    }
}
