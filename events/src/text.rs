//! Free text, and how to show text from outside without letting it drive a terminal.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};

/// Words from a person or an agent. The log stores them beside their event and chains only a
/// salted digest, so that they can be erased while the chain still verifies.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Text(pub String);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// `text` without control characters, apart from line feeds and tabs.
pub fn printable(text: &str) -> String {
    text.chars().filter(|c| matches!(c, '\n' | '\t') || !c.is_control()).collect()
}

/// `text` as one printable line of at most `chars_max` characters, ending in `…` where it was cut.
pub fn one_line(text: &str, chars_max: usize) -> String {
    let mut chars = text
        .split_whitespace()
        .flat_map(|word| " ".chars().chain(word.chars()))
        .skip(1)
        .filter(|c| !c.is_control());
    let mut line: String = chars.by_ref().take(chars_max).collect();
    if chars.next().is_some() && line.pop().is_some() {
        line.push('…');
    }
    line
}

/// `1 session`, `2 sessions`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// One word of a shell command, whatever it holds.
pub fn shell_quoted(word: &str) -> String {
    format!("'{}'", word.replace('\'', r"'\''"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_line_folds_space_drops_controls_and_marks_a_cut() {
        assert_eq!(one_line(" a\n\tb \x1b[2Jc ", 20), "a b [2Jc");
        assert_eq!(one_line("абвгд", 5), "абвгд");
        assert_eq!(one_line("абвгде", 5), "абвг…");
        assert_eq!(one_line("abc", 0), "");
    }
}
