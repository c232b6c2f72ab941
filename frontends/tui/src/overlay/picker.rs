//! Picks one of some items, by typing a few of its letters.

use std::cmp::Reverse;

use muster_terminal::input::{Input, Key};
use nucleo_matcher::pattern::{AtomKind, CaseMatching, Normalization, Pattern};
use nucleo_matcher::{Config, Matcher, Utf32Str};
use ratatui::text::{Line, Span};

use super::Then;
use super::list::{List, PREVIEW_ROWS, Shown};
use crate::draw::{Canvas, text, theme};
use crate::flow::Choice;
use crate::update::Turn;

const WIDTH: u16 = 80;
const ROWS_MAX: usize = 16;

#[derive(Debug)]
pub struct Picker {
    pub title: String,
    /// What to say when there are no items at all.
    pub empty: &'static str,
    items: Vec<Item>,
    /// Indexes of the items that match, best first.
    matching: Vec<usize>,
    list: List,
}

#[derive(Debug)]
pub struct Item {
    pub label: String,
    pub detail: String,
    /// More words to find it by.
    pub keywords: String,
    pub preview: String,
    pub choice: Choice,
}

impl Item {
    pub fn new(label: impl Into<String>, detail: impl Into<String>, choice: Choice) -> Self {
        let (keywords, preview) = Default::default();
        Self { label: label.into(), detail: detail.into(), keywords, preview, choice }
    }
}

impl Picker {
    pub fn new(title: impl Into<String>, empty: &'static str, items: Vec<Item>) -> Self {
        let matching = (0..items.len()).collect();
        Self { title: title.into(), empty, items, matching, list: List::default() }
    }

    /// Changes the items while it is open. A cursor that has moved stays on its item.
    pub fn revise(&mut self, change: impl FnOnce(&mut Vec<Item>)) {
        let before = self.current().filter(|_| self.list.cursor > 0).map(|it| it.preview.clone());
        change(&mut self.items);
        self.rank();
        let mut previews = self.matching.iter().map(|index| &self.items[*index].preview);
        self.list.cursor = previews.position(|it| Some(it) == before.as_ref()).unwrap_or(0);
    }

    pub fn point_at(&mut self, row: usize) {
        self.list.cursor = row;
    }

    pub(super) fn input(&mut self, turn: &mut Turn, input: &Input) -> Then {
        if let (Input::Key(Key::ENTER), Some(item)) = (input, self.current()) {
            item.choice.clone().follow(turn);
            // These open over the list, so that the next one is a key away.
            return if matches!(item.choice, Choice::Transcript(_) | Choice::Checkpoint(..)) {
                Then::Stay
            } else {
                Then::Close
            };
        }
        if self.list.input(input, self.matching.len()) {
            self.rank();
        }
        Then::Stay
    }

    pub(super) fn draw(&self, canvas: &mut Canvas) {
        let has_previews = self.items.iter().any(|item| !item.preview.is_empty());
        let rows = match has_previews {
            true => self.items.len().clamp(4, ROWS_MAX) + PREVIEW_ROWS,
            false => self.items.len().clamp(2, ROWS_MAX),
        };
        let area = canvas.dialog(&self.title, WIDTH, 1 + rows);
        let row = |index: &usize| {
            let Item { label, detail, .. } = &self.items[*index];
            let detail = Line::from(Span::styled(detail.as_str(), theme::MUTED));
            text::spread(Line::from(label.as_str()), detail, area.width)
        };
        let preview = self.current().filter(|_| has_previews);
        let preview = preview.map(|item| text::wrap(&item.preview, area.width, theme::PLAIN));
        let rows = self.matching.iter().map(row).collect();
        self.list.draw(
            canvas,
            area,
            Shown { rows, cursor: self.list.cursor, empty: self.empty, preview },
        );
    }

    fn current(&self) -> Option<&Item> {
        self.items.get(*self.matching.get(self.list.cursor)?)
    }

    fn rank(&mut self) {
        let pattern = Pattern::new(
            &self.list.query,
            CaseMatching::Ignore,
            Normalization::Smart,
            AtomKind::Fuzzy,
        );
        let mut config = Config::DEFAULT;
        config.prefer_prefix = true;
        let (mut matcher, mut buffer) = (Matcher::new(config), Vec::new());
        let mut scored: Vec<_> = (self.items.iter().enumerate())
            .filter_map(|(index, item)| {
                let words = format!("{} {} {}", item.keywords, item.label, item.detail);
                let score =
                    pattern.score(Utf32Str::new(words.trim(), &mut buffer), &mut matcher)?;
                Some((Reverse(score), index))
            })
            .collect();
        scored.sort_unstable();
        self.matching = scored.into_iter().map(|(_, index)| index).collect();
    }
}
