//! Workspace names, which also have to work as a folder, a branch and a word in a shell.

use crate::limits::NAME_CHARS_MAX;
use crate::{Problem, SessionId};

const WORDS_MAX: usize = 6;
/// Keeps a name of wide characters, with its branch's prefix, inside a file name.
const BYTES_MAX: usize = 160;

/// A name made of the first words of `text`, if it has any.
pub fn slug(text: &str) -> Option<String> {
    let line = text.lines().find(|line| line.chars().any(char::is_alphanumeric))?;
    let line = line.replace(['\'', '’'], "").to_lowercase();
    // Room is left for the number that tells two of the same name apart.
    let fits =
        |name: &str| name.chars().count() + 4 <= NAME_CHARS_MAX && name.len() + 4 <= BYTES_MAX;
    let mut words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.next()?.chars().take(NAME_CHARS_MAX).collect::<String>();
    while !fits(&name) {
        name.pop();
    }
    for word in words.take(WORDS_MAX - 1) {
        let longer = format!("{name}-{word}");
        if !fits(&longer) {
            break;
        }
        name = longer;
    }
    Some(if name.parse::<SessionId>().is_ok() { format!("{name}-work") } else { name })
}

/// Refuses a name that a person chose, rather than changing it behind their back.
pub fn check(name: &str) -> Result<(), Problem> {
    let fault = if name.chars().count() > NAME_CHARS_MAX {
        format!("it is longer than {NAME_CHARS_MAX} characters")
    } else if name.len() > BYTES_MAX {
        format!("it is longer than {BYTES_MAX} bytes")
    } else if !name.starts_with(char::is_alphanumeric) {
        "it must start with a letter or a digit".to_owned()
    } else if let Some(bad) = name.chars().find(|&c| !c.is_alphanumeric() && !"-_.".contains(c)) {
        format!("it contains {bad:?}, and only letters, digits, '-', '_' and '.' are allowed")
    } else if name.contains("..") || name.ends_with('.') || name.ends_with(".lock") {
        "git does not allow it as a branch".to_owned()
    } else if name.parse::<SessionId>().is_ok() {
        "it looks like a session id".to_owned()
    } else {
        return Ok(());
    };
    let example = slug(name).unwrap_or_else(|| "fix-login".to_owned());
    Err(Problem::usage(format!("Cannot name a workspace {name:?}"))
        .because(fault)
        .hint(format!("Try {example}.")))
}

/// Names become folders, and some file systems ignore case.
pub(crate) fn are_same(a: &str, b: &str) -> bool {
    a.to_lowercase() == b.to_lowercase()
}

/// `stem`, or else the first of `stem-2`, `stem-3` and so on that is free.
pub(crate) fn first_free(stem: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = stem.to_owned();
    let mut number = 1;
    while is_taken(&name) {
        number += 1;
        name = format!("{stem}-{number}");
    }
    name
}

/// The candidate that `wanted` is most likely a slip for.
pub fn nearest<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    candidates
        .map(|candidate| (strsim::jaro_winkler(wanted, candidate), candidate))
        .filter(|(likeness, _)| *likeness > 0.8)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, candidate)| candidate)
}

/// A hint that names the [`nearest`] candidate.
pub fn suggestion<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> Option<String> {
    nearest(wanted, candidates).map(|nearest| format!("Did you mean {nearest}?"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slug_is_the_first_words_and_always_a_valid_name() {
        let long = "𠀀".repeat(100);
        for (text, expected) in [
            ("fix the login bug", "fix-the-login-bug"),
            ("\n!!!\n  Don't drop `../etc`; it's HEAD.lock\nmore", "dont-drop-etc-its-head-lock"),
            ("one two three four five six seven", "one-two-three-four-five-six"),
            ("Почини вход", "почини-вход"),
            ("S3", "s3-work"),
            (&long, &long[..156]),
        ] {
            assert_eq!(slug(text).as_deref(), Some(expected));
            assert_eq!(check(expected), Ok(()));
        }
        assert_eq!(slug("?! 🙂"), None);
    }

    #[test]
    fn a_name_that_would_mislead_git_or_a_path_is_refused() {
        for name in ["", "-f", "../up", "a/b", "a b", "a..b", "x.lock", "s12", "a\x1bb"] {
            assert!(check(name).is_err(), "{name:?}");
        }
    }
}
