//! The one line that every search and picker has: typing it, and what it lets through.

use muster_events::limits::QUERY_CHARS_MAX;
use muster_terminal::input::{Input, Key, KeyCode};

/// Types into a query, which has its cursor at the end.
pub fn edit_line(line: &mut String, input: &Input) {
    let room = QUERY_CHARS_MAX.saturating_sub(line.chars().count());
    match input {
        Input::Paste(text) => line.push_str(&muster_events::one_line(text, room)),
        Input::Key(Key { code: KeyCode::Backspace, .. }) => drop(line.pop()),
        Input::Key(key) if *key == Key::ctrl('u') => line.clear(),
        Input::Key(key) if *key == Key::ctrl('w') => {
            line.truncate(line.trim_end().trim_end_matches(|c| c != ' ').len());
        }
        Input::Key(key) => line.extend(key.text().filter(|_| room > 0)),
        Input::Mouse(_) | Input::Focus(_) => {}
    }
}

/// Whether each word of the query is somewhere in the text, in any case.
pub fn has_words(text: &str, query: &str) -> bool {
    let text = text.to_lowercase();
    query.split_whitespace().all(|word| text.contains(&word.to_lowercase()))
}
