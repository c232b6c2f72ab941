//! Tells what a program is saying now from what merely remains on its screen: questions that were
//! answered, and the echo of what was typed.
//!
//! In doubt a row counts as new, which holds a prompt back instead of answering a dialog with it.

use std::iter::successors;

use super::sight::Sight;

#[derive(Default)]
pub(super) struct History {
    /// The screen at the last answer, until the program is seen to have moved on from it.
    answered: Option<Sight>,
    /// Rows that were answered, each with its line number since the start.
    spent: Vec<(u64, String)>,
}

impl History {
    pub fn answer(&mut self, sight: &Sight) {
        self.answered = Some(sight.clone()).filter(|sight| !sight.alternate);
    }

    pub fn update(&mut self, now: &Sight) {
        if let Some(then) = self.answered.take_if(|then| has_moved_below(then, now)) {
            self.spent = then.filled().map(|(row, text)| (then.line(row), text.into())).collect();
        }
        self.spent.retain(|(line, text)| now.at_line(*line).is_some_and(|r| r.starts_with(text)));
    }

    pub fn is_spent(&self, sight: &Sight, row: usize) -> bool {
        row < sight.cursor_row && self.spent.iter().any(|(line, _)| *line == sight.line(row))
    }
}

/// A dialog that ignored the key, or an identical one in its place, leaves the cursor where it was.
fn has_moved_below(then: &Sight, now: &Sight) -> bool {
    let (before, after) = (then.line(then.cursor_row), now.line(now.cursor_row));
    let is_below_everything = after > then.line(then.bottom()).max(before);
    let was_replaced = now.cursor_row >= now.bottom()
        && !now.cursor_text().is_empty()
        && then.at_line(after).is_none_or(|row| !now.cursor_text().starts_with(row));
    is_below_everything || was_replaced
}

/// Text that muster or a person wrote, which the program may be showing back.
#[derive(Clone, Copy)]
pub(super) struct Echo<'a> {
    pub text: &'a str,
    /// Enter was pressed, so the text may be repeated, but is no longer at the cursor.
    pub submitted: bool,
}

impl Echo<'_> {
    pub fn explains(&self, sight: &Sight, history: &History, row: usize) -> bool {
        if self.text.is_empty() || (self.submitted && row >= sight.cursor_row) {
            return false;
        }
        let whole = sight.rows[row].trim_matches(|c: char| c.is_whitespace() || is_border(c));
        // The first words may be the program's own, such as `>` or `● you:`.
        let bodies = successors(Some(whole), |body| Some(body.split_once(' ')?.1.trim_start()));
        bodies.take(if self.submitted { 3 } else { 2 }).filter(|body| !body.is_empty()).any(
            |body| {
                let is_shown_by = |line: &&str| {
                    let may_wrap = line.len() * 2 > sight.columns;
                    line.split_whitespace().eq(body.split_whitespace())
                        || (may_wrap && line.contains(body))
                };
                let written: usize = (self.text.lines().filter(is_shown_by))
                    .map(|line| line.matches(body).count().max(1))
                    .sum();
                // A dialog may use the very words of the text, which then show once too often.
                let shown = (sight.filled()).filter(|(other, text)| {
                    text.ends_with(body) && !history.is_spent(sight, *other)
                });
                written > 0 && (self.submitted || shown.count() <= written)
            },
        )
    }
}

pub(super) fn is_border(c: char) -> bool {
    ('\u{2500}'..='\u{259f}').contains(&c)
}

/// Letters and digits alone survive wrapping, frames and an agent's tidying of white space.
pub(super) fn letters(text: &str) -> impl DoubleEndedIterator<Item = char> {
    text.chars().filter(|c| c.is_alphanumeric())
}

/// Whether `shown` ends as `text` does, or in the chip that stands for a long paste.
pub(super) fn ends_like(shown: &str, text: &str) -> bool {
    const COMPARED: usize = 16;
    let is_chip = shown.trim_end().ends_with(']') && shown.to_lowercase().contains("[paste");
    let last_line = text.trim_end().lines().next_back().unwrap_or_default();
    let mut pairs = letters(shown).rev().zip(letters(last_line).rev()).take(COMPARED).peekable();
    let has_letters = pairs.peek().is_some();
    let is_same_tail = if has_letters {
        pairs.all(|(seen, written)| seen == written)
    } else {
        !last_line.is_empty() && shown.trim_end().ends_with(last_line.trim())
    };
    is_chip || is_same_tail
}
