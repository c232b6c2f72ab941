//! Keys and their names. One key press has one value, however it was spelled.

use std::fmt;
use std::ops::BitOr;
use std::str::FromStr;

use muster_events::Problem;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Shift with a letter is the capital letter alone, except beside Ctrl: see [`Key::new`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Key {
    pub code: KeyCode,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum KeyCode {
    Char(char),
    Enter,
    Tab,
    Backspace,
    Esc,
    Up,
    Down,
    Right,
    Left,
    Home,
    End,
    PageUp,
    PageDown,
    Insert,
    Delete,
    /// 1 to 12.
    F(u8),
}

/// A set, with the bits that terminals use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Modifiers(pub(super) u8);

/// The first name of a key is the one that is shown.
const KEY_NAMES: &[(&str, KeyCode)] = &[
    ("enter", KeyCode::Enter),
    ("return", KeyCode::Enter),
    ("tab", KeyCode::Tab),
    ("backspace", KeyCode::Backspace),
    ("esc", KeyCode::Esc),
    ("escape", KeyCode::Esc),
    ("space", KeyCode::Char(' ')),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("right", KeyCode::Right),
    ("left", KeyCode::Left),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pageup", KeyCode::PageUp),
    ("pgup", KeyCode::PageUp),
    ("pagedown", KeyCode::PageDown),
    ("pgdn", KeyCode::PageDown),
    ("insert", KeyCode::Insert),
    ("delete", KeyCode::Delete),
    ("del", KeyCode::Delete),
];

const MODIFIER_NAMES: [(&str, Modifiers); 4] = [
    ("ctrl", Modifiers::CTRL),
    ("alt", Modifiers::ALT),
    ("shift", Modifiers::SHIFT),
    ("super", Modifiers::SUPER),
];

impl Key {
    pub const ENTER: Self = Self::plain(KeyCode::Enter);
    pub const ESC: Self = Self::plain(KeyCode::Esc);

    /// Gives `shift-a` as `A`, and `ctrl-A` as `ctrl-shift-a`.
    pub fn new(code: KeyCode, modifiers: Modifiers) -> Self {
        let KeyCode::Char(c) = code else { return Self { code, modifiers } };
        let (lower, upper) = cases(c);
        let shifted = modifiers.contains(Modifiers::SHIFT) || c != lower;
        let (c, modifiers) = if lower == upper || !shifted {
            (c, modifiers)
        } else if modifiers.contains(Modifiers::CTRL) {
            (lower, modifiers | Modifiers::SHIFT)
        } else {
            (if c == lower { upper } else { c }, modifiers.without(Modifiers::SHIFT))
        };
        Self { code: KeyCode::Char(c), modifiers }
    }

    pub const fn plain(code: KeyCode) -> Self {
        Self { code, modifiers: Modifiers::NONE }
    }

    pub const fn char(c: char) -> Self {
        Self::plain(KeyCode::Char(c))
    }

    pub const fn ctrl(c: char) -> Self {
        Self { code: KeyCode::Char(c), modifiers: Modifiers::CTRL }
    }

    /// The character that this key types, if it is no shortcut.
    pub fn text(self) -> Option<char> {
        match self.code {
            KeyCode::Char(c) if self.modifiers.without(Modifiers::SHIFT).is_empty() => Some(c),
            _ => None,
        }
    }
}

/// The small and the capital letter. Both are `c` unless each leads back to the other, since the
/// capital of `µ` or `ς` is that of another key.
pub(super) fn cases(c: char) -> (char, char) {
    let lower = |c: char| c.to_lowercase().next().unwrap_or(c);
    let upper = |c: char| c.to_uppercase().next().filter(|_| c.to_uppercase().len() == 1);
    match upper(lower(c)) {
        Some(capital) if lower(capital) == c || capital == c => (lower(capital), capital),
        _ => (c, c),
    }
}

impl Modifiers {
    pub const NONE: Self = Self(0);
    pub const SHIFT: Self = Self(1);
    pub const ALT: Self = Self(2);
    pub const CTRL: Self = Self(4);
    pub const SUPER: Self = Self(8);

    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl BitOr for Modifiers {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, _) in MODIFIER_NAMES.iter().filter(|(_, held)| self.modifiers.contains(*held)) {
            write!(f, "{name}-")?;
        }
        match (KEY_NAMES.iter().find(|(_, code)| *code == self.code), self.code) {
            (Some((name, _)), _) => f.write_str(name),
            (None, KeyCode::Char(c)) => write!(f, "{c}"),
            (None, KeyCode::F(number)) => write!(f, "f{number}"),
            (None, code) => write!(f, "{code:?}"),
        }
    }
}

/// Names ignore case, and so does a letter after `ctrl-`: `Ctrl-C` is `ctrl-c`.
impl FromStr for Key {
    type Err = Problem;

    fn from_str(text: &str) -> Result<Self, Problem> {
        let (mut rest, mut modifiers) = (text, Modifiers::NONE);
        while let Some((first, after)) = rest.split_once(['-', '+'])
            && let Some(modifier) = named(&MODIFIER_NAMES, first)
        {
            (rest, modifiers) = (after, modifiers | modifier);
        }
        let code = match rest.parse::<char>() {
            Ok(c) if c.is_control() => None,
            Ok(c) if modifiers.contains(Modifiers::CTRL) => Some(KeyCode::Char(cases(c).0)),
            Ok(c) => Some(KeyCode::Char(c)),
            Err(_) => named(KEY_NAMES, rest).or_else(|| {
                let number = rest.strip_prefix(['f', 'F'])?.parse().ok()?;
                (1..=12).contains(&number).then_some(KeyCode::F(number))
            }),
        };
        code.map(|code| Self::new(code, modifiers)).ok_or_else(|| {
            Problem::usage(format!("{text:?} is not a key")).hint(
                "Use one character, or enter, esc, tab, space, backspace, delete, insert, up, \
                 down, left, right, home, end, pageup, pagedown or f1 to f12. Put ctrl-, alt- or \
                 shift- in front, as in ctrl-c.",
            )
        })
    }
}

fn named<T: Copy>(names: &[(&str, T)], wanted: &str) -> Option<T> {
    names.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted)).map(|(_, value)| *value)
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
