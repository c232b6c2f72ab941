//! Recognises text that was typed or pasted, when the program shows it back.
//!
//! In doubt a row counts as the program's own, which holds a prompt back instead of answering a
//! dialog with it.

use std::iter::successors;

use super::answered::Answered;
use super::sight::Sight;

/// Text that muster or a person wrote, which the program may be showing back.
#[derive(Clone, Copy)]
pub(super) struct Echo<'a> {
    pub text: &'a str,
    /// Enter was pressed, so the text may be repeated, but is no longer at the cursor.
    pub submitted: bool,
}

impl Echo<'_> {
    pub fn explains(&self, sight: &Sight, answered: &Answered, row: usize) -> bool {
        if self.text.is_empty() || (self.submitted && row >= sight.cursor_row) {
            return false;
        }
        // The first words may be the program's own, such as `>` or `● you:`.
        let bodies =
            successors(Some(sight.body(row)), |body| Some(body.split_once(' ')?.1.trim_start()));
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
                    text.ends_with(body) && !answered.is_spent(sight, *other)
                });
                written > 0 && (self.submitted || shown.count() <= written)
            },
        )
    }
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
