//! Remembers the questions that were answered, and that merely remain on the screen.
//!
//! In doubt a row counts as new, which holds a prompt back instead of answering a dialog with it.

use super::sight::Sight;

#[derive(Default)]
pub(super) struct Answered {
    /// The screen at the last answer, until the program is seen to have moved on from it.
    pending: Option<Sight>,
    /// Rows that were answered, each with its line number since the start.
    spent: Vec<(u64, String)>,
}

impl Answered {
    pub fn answer(&mut self, sight: &Sight) {
        self.pending = Some(sight.clone()).filter(|sight| !sight.alternate);
    }

    pub fn update(&mut self, now: &Sight) {
        if let Some(then) = self.pending.take_if(|then| has_moved_below(then, now)) {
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
