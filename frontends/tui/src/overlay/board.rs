//! A live list of what is on the bus, with the cursor's row in full below it.

use muster_events::{Timestamp, View};
use muster_terminal::input::{Input, Key};
use ratatui::layout::{Constraint, Layout};
use ratatui::text::{Line, Span};

use super::{Hints, Overlay, Pager, Then, moved};
use crate::draw::{Canvas, Scene, text, theme};
use crate::flow::{Choice, bus, epics};
use crate::query::{edit_line, has_words};
use crate::update::Turn;

const WIDTH: u16 = 110;
const PAGE_ROWS: u16 = 10;
const DETAIL_ROWS: u16 = 6;
/// A lower box shows the list alone.
const DETAIL_BOX_ROWS_MIN: u16 = 12;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Topic {
    Notes,
    Epics,
}

#[derive(Debug)]
pub struct Board {
    topic: Topic,
    /// By name, so that a new row does not slip under a key meant for another.
    cursor: Option<String>,
    query: String,
    is_typing: bool,
}

pub struct BoardRow {
    pub name: String,
    pub left: Line<'static>,
    /// Shown where there is room.
    pub right: String,
    pub detail: String,
    /// A key, what the hints call it, and what it leads to.
    pub keys: Vec<(&'static str, &'static str, Choice)>,
}

impl Board {
    pub fn open(turn: &mut Turn, topic: Topic) {
        let mut board = Self { topic, cursor: None, query: String::new(), is_typing: false };
        board.point_at(turn.view, 0);
        turn.open(Overlay::Board(board));
    }

    pub fn point_at(&mut self, view: &View, row: usize) {
        self.cursor = self.rows(view, Timestamp::default()).into_iter().nth(row).map(|it| it.name);
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        if self.is_typing {
            self.is_typing = *input != Input::Key(Key::ENTER);
            edit_line(&mut self.query, input);
            self.point_at(turn.view, 0);
            return Then::Stay;
        }
        let Input::Key(key) = input else { return Then::Stay };
        let (key, rows) = (key.to_string(), self.rows(turn.view, Timestamp::default()));
        let index = self.index(&rows);
        let row = rows.get(index);
        if let Some((.., choice)) = row.and_then(|row| row.keys.iter().find(|it| it.0 == key)) {
            choice.clone().follow(turn);
            return if key == "enter" { Then::Close } else { Then::Stay };
        }
        match (key.as_str(), row) {
            ("q", _) => return Then::Close,
            ("/", _) => self.is_typing = true,
            ("n", _) if self.topic == Topic::Notes => {
                // The new note will be the first row.
                self.cursor = None;
                bus::write_note(turn);
            }
            ("v" | "enter", Some(row)) => {
                turn.open(Overlay::Pager(Pager::text(row.name.clone(), &row.detail)))
            }
            (key, _) => self.point_at(turn.view, moved(key, index, rows.len(), PAGE_ROWS)),
        }
        Then::Stay
    }

    pub(super) fn hints(&self, scene: &Scene) -> Hints {
        if self.is_typing {
            return vec![("enter", "keep the search"), ("esc", "close")];
        }
        let rows = self.rows(scene.view, scene.now);
        let mut hints = Vec::from_iter((self.topic == Topic::Notes).then_some(("n", "new note")));
        if let Some(row) = rows.get(self.index(&rows)) {
            hints.extend(row.keys.iter().map(|(key, label, _)| (*key, *label)));
            hints.push(("v", "whole text"));
        }
        hints.extend([("/", "search"), ("esc", "close")]);
        hints
    }

    pub(super) fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        let (title, empty) = match self.topic {
            Topic::Notes => {
                ("Blackboard", "No notes yet. Agents post them, and so can you: press n.")
            }
            Topic::Epics => (
                "Epics",
                "The inbox has no issue with sub-issues. `muster epic OWNER/REPO#N` follows one.",
            ),
        };
        let rows = self.rows(scene.view, scene.now);
        let is_searching = self.is_typing || !self.query.is_empty();
        let wanted =
            rows.len().max(5) + if rows.is_empty() { 0 } else { usize::from(DETAIL_ROWS) + 1 };
        let area = canvas.dialog(title, WIDTH, wanted + usize::from(is_searching));
        let detail_rows = if area.height < DETAIL_BOX_ROWS_MIN { 0 } else { DETAIL_ROWS + 1 };
        let [query, list, below] = Layout::vertical([
            Constraint::Length(is_searching.into()),
            Constraint::Fill(1),
            Constraint::Length(detail_rows),
        ])
        .areas(area);
        if is_searching {
            canvas.query(query, Span::styled("/ ", theme::KEY), &self.query);
        }
        let index = self.index(&rows);
        let Some(current) = rows.get(index) else {
            let why = if self.query.is_empty() { empty } else { "Nothing matches." };
            return canvas.lines(list, text::wrap(why, list.width, theme::MUTED));
        };
        let rule = text::rule(below.width);
        let detail = text::wrap(&current.detail, below.width, theme::PLAIN);
        canvas.lines(below, [rule].into_iter().chain(detail));
        let lines = rows.into_iter().map(|row| {
            let right =
                text::fit(Line::from(Span::styled(row.right, theme::MUTED)), list.width * 2 / 5);
            text::spread(
                row.left,
                if list.width < 60 { Line::default() } else { right },
                list.width,
            )
        });
        canvas.list(list, lines.collect(), index);
    }

    fn rows(&self, view: &View, now: Timestamp) -> Vec<BoardRow> {
        let mut rows = match self.topic {
            Topic::Notes => bus::note_rows(view, now),
            Topic::Epics => epics::rows(view),
        };
        rows.retain(|row| has_words(&row.detail, &self.query));
        rows
    }

    fn index(&self, rows: &[BoardRow]) -> usize {
        rows.iter().position(|row| Some(&row.name) == self.cursor.as_ref()).unwrap_or_default()
    }
}
