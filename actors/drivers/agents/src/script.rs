//! Makes a prompt's text safe to paste into one program.
//!
//! No text runs a command, quits the agent or sticks in its composer, and the changes that it
//! takes to ensure that are the only ones made.

use muster_events::{Problem, Prompt, PromptKind, Session, printable};
use muster_terminal::pilot::Script;

use crate::adapters::{Adapter, adapter};

/// A larger paste is shown as a chip, and reaches the model marked as not the user's own words.
const PIECE_CHARS_MAX: usize = 400;
const PIECE_LINE_FEEDS_MAX: usize = 2;
/// A paste that ends in one of these is taken for an image to attach.
const IMAGE_ENDINGS: [&str; 5] = ["png", "jpg", "jpeg", "gif", "webp"];

/// A trimmed text without control characters.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    pub text: &'a str,
    /// They are a person's own, so `@file` may attach a file.
    pub may_attach: bool,
}

pub fn script(session: &Session, prompt: &Prompt) -> Result<Script, Problem> {
    let Some(adapter) = session.program.agent().map(adapter) else {
        // The last line feed would be a second Enter.
        let text = cleaned(&prompt.text).trim_end_matches('\n').to_owned();
        return Ok(Script { pastes: vec![text], is_command: false });
    };
    let is_command = prompt.kind == PromptKind::Command;
    let mut text = if is_command {
        cleaned(&prompt.text).trim().to_owned()
    } else {
        words_for(adapter, prompt)
    };
    if text.is_empty() {
        return Err(Problem::usage("The prompt holds nothing that an agent can be sent")
            .because("it is all white space, control or invisible characters")
            .hint("Send some words, or press keys with `muster keys`."));
    }
    // A space closes the completions that `@`, `$` and `/` open, and keeps `\` from escaping Enter.
    let last_word = text.split_whitespace().next_back().unwrap_or_default();
    let wants_pieces = adapter.about().wants_pieces;
    if wants_pieces || last_word.starts_with(['@', '$', '#']) || last_word.ends_with('\\') {
        text.push(' ');
    }
    Ok(Script { pastes: if wants_pieces { pieces(&text) } else { vec![text] }, is_command })
}

/// What the agent should get for a prompt that is not a command.
pub(crate) fn words_for(adapter: &dyn Adapter, prompt: &Prompt) -> String {
    let may_attach = prompt.kind == PromptKind::Own;
    let text = cleaned(&prompt.text);
    adapter.escape(Words { text: text.trim(), may_attach })
}

fn cleaned(text: &str) -> String {
    printable(&text.replace("\r\n", "\n").replace(['\r', '\u{2028}', '\u{2029}'], "\n"))
}

/// For an agent that may trim a text before it looks for a command, where a space would not do.
pub(crate) fn escape_commands(words: Words) -> String {
    let text = if words.may_attach { words.text.to_owned() } else { escape_mentions(words.text) };
    let start = text.trim_start_matches(|c: char| c.is_whitespace() || is_invisible(c));
    if start.starts_with(['!', '/']) || is_farewell(start) { format!("\\{text}") } else { text }
}

pub(crate) fn is_farewell(text: &str) -> bool {
    ["exit", "quit", ":q", ":q!", ":wq", ":wq!"].contains(&text)
}

/// Puts `\` before each `@` that could attach a file. One inside an address is left alone.
pub(crate) fn escape_mentions(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    let mut previous = ' ';
    let mut chars = text.chars().peekable();
    while let Some(c) = chars.next() {
        let is_at_start = !previous.is_alphanumeric() && !previous.is_ascii_graphic();
        if c == '@' && is_at_start && chars.peek().is_some_and(|next| !next.is_whitespace()) {
            escaped.push('\\');
        }
        escaped.push(c);
        previous = c;
    }
    escaped
}

/// Drops invisible characters, apart from those that emoji and non-Latin scripts are spelled with.
pub(crate) fn without_invisibles(text: &str) -> String {
    let mut kept = String::with_capacity(text.len());
    for c in text.chars() {
        let previous = kept.chars().next_back().unwrap_or(' ');
        let is_spelling = match c {
            '\u{200c}'..='\u{200f}' | '\u{61c}' => previous > '\u{52f}' && !is_invisible(previous),
            // The tags of a flag, such as Scotland's.
            '\u{e0020}'..='\u{e007f}' => matches!(previous, '🏴' | '\u{e0020}'..='\u{e007e}'),
            _ => false,
        };
        if is_spelling || !is_invisible(c) {
            kept.push(c);
        }
    }
    kept
}

pub(crate) fn is_invisible(c: char) -> bool {
    matches!(c,
        '\u{ad}' | '\u{61c}' | '\u{180e}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}'
        | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

fn pieces(text: &str) -> Vec<String> {
    let mut pieces = Vec::new();
    let (mut start, mut chars, mut line_feeds) = (0, 0, 0);
    for (at, c) in text.char_indices() {
        let end = at + c.len_utf8();
        chars += 1;
        line_feeds += usize::from(c == '\n');
        let follows = |ending: &&str| {
            text.get(end..end + ending.len()).is_some_and(|it| it.eq_ignore_ascii_case(ending))
        };
        let is_image_dot = c == '.' && IMAGE_ENDINGS.iter().any(follows);
        let is_full = chars == PIECE_CHARS_MAX || line_feeds == PIECE_LINE_FEEDS_MAX;
        if is_image_dot || is_full || end == text.len() {
            pieces.push(text[start..end].to_owned());
            (start, chars, line_feeds) = (end, 0, 0);
        }
    }
    pieces
}

#[cfg(test)]
mod tests {
    use muster_events::PromptKind::{Command, Own, Relayed};

    use super::*;
    use crate::fixtures::{prompt, session};

    fn pastes(program: &str, kind: PromptKind, text: &str) -> Result<Vec<String>, Problem> {
        script(&session(program), &Prompt { kind, ..prompt(1, text) }).map(|script| script.pastes)
    }

    #[test]
    fn text_stays_text() {
        for (program, kind, text, expected) in [
            ("claude", Own, "  fix\r\nit\x1b[201~\r", "fix\nit[201~ "),
            ("claude", Own, "!rm x", " !rm x "),
            ("claude", Own, "\u{200b} /clear now", "\\/clear now "),
            ("claude", Own, "/etc/hosts is odd", "/etc/hosts is odd "),
            ("claude", Own, "exit", "\\exit "),
            ("claude", Own, "a\u{200e}b 👩\u{200d}💻 می\u{200c}خ", "ab 👩\u{200d}💻 می\u{200c}خ "),
            ("claude", Own, "see @a.rs", "see @a.rs "),
            ("claude", Relayed, "@a\n@b (@c) d@e @ f", "\\@a\n\\@b (@c) d@e @ f "),
            ("claude", Command, "/clear", "/clear "),
            ("claude", Own, "/tmp/a.PNG", "/tmp/a.|PNG "),
            ("claude", Own, "a\nb\nc\nd\ne", "a\nb\n|c\nd\n|e "),
            ("codex", Own, "/new", " /new "),
            ("codex", Relayed, "!ls @a", " !ls @a "),
            ("aider", Own, " /run x", "\\/run x"),
            ("aider", Own, "!ls", "\\!ls"),
            ("aider", Own, "ends in \\", "ends in \\ "),
            ("aider", Command, "/run x", "/run x"),
            ("opencode", Relayed, "read @secret", "read \\@secret"),
            ("shell", Own, " !! /x\tb\n", " !! /x\tb"),
        ] {
            assert_eq!(pastes(program, kind, text).unwrap().join("|"), expected, "{program}");
        }
    }

    #[test]
    fn a_long_text_is_cut_into_small_pieces_that_add_up() {
        let text = "é".repeat(1000);
        let pieces = pastes("claude", Own, &text).unwrap();
        assert!(pieces.iter().all(|piece| piece.chars().count() <= PIECE_CHARS_MAX));
        assert_eq!(pieces.concat(), text + " ");
    }

    #[test]
    fn a_text_with_nothing_left_is_refused() {
        assert!(pastes("claude", Own, "\u{200b}\x07 ").is_err());
    }
}
