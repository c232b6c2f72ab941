//! Reads the first whole thing at the start of some bytes from the user's terminal.

use super::{Button, Input, Key, KeyCode, Modifiers, Mouse, MouseAction};
use crate::screen::Rgb;

/// A longer unfinished sequence is noise, and is dropped.
const SEQUENCE_BYTES_MAX: usize = 4096;
pub(super) const ESC: u8 = 0x1b;

#[derive(Debug, PartialEq)]
pub(super) enum Token {
    Input(Input),
    PasteStart,
    Foreground(Rgb),
    Background(Rgb),
    KittyFlags(u32),
    /// The terminal's answer to some other query.
    Reply,
    Unknown,
}

/// The token and its length, or `None` while it is unfinished.
pub(super) fn decode(bytes: &[u8]) -> Option<(Token, usize)> {
    let whole = match bytes {
        [] | [ESC] | [ESC, b'[' | b'O' | b']' | b'P' | b'_'] | [ESC, ESC] => None,
        [ESC, b'[', b'M', rest @ ..] => rest.first_chunk().map(|report: &[u8; 3]| {
            let [button, column, row] = report.map(|byte| u32::from(byte.saturating_sub(32)));
            (mouse(button, column, row, false).unwrap_or(Token::Unknown), 6)
        }),
        [ESC, b'[', rest @ ..] => control_sequence(rest).map(|(token, used)| (token, used + 2)),
        [ESC, b'O', b'M', ..] => Some((key(KeyCode::Enter, Modifiers::NONE), 3)),
        [ESC, b'O', letter, ..] if let Some(code) = lettered(*letter) => {
            Some((key(code, Modifiers::NONE), 3))
        }
        [ESC, b']', b'0'..=b'9', ..]
        | [ESC, b'P', b'0'..=b'9' | b'>' | b'!', ..]
        | [ESC, b'_', b'G', ..] => string(bytes),
        // Esc, and straight after it the leader or another sequence.
        [ESC, b']', b']', ..] | [ESC, ESC, ..] => Some((key(KeyCode::Esc, Modifiers::NONE), 1)),
        [ESC, rest @ ..] => character(rest, Modifiers::ALT).map(|(token, used)| (token, used + 1)),
        _ => character(bytes, Modifiers::NONE),
    };
    whole.or((bytes.len() > SEQUENCE_BYTES_MAX).then_some((Token::Unknown, bytes.len())))
}

pub(super) fn character(bytes: &[u8], modifiers: Modifiers) -> Option<(Token, usize)> {
    let start = &bytes[..bytes.len().min(4)];
    let Some(c) = start.utf8_chunks().next()?.valid().chars().next() else {
        return str::from_utf8(start).err()?.error_len().map(|used| (Token::Unknown, used));
    };
    let control = |c: u8| key(KeyCode::Char(char::from(c)), modifiers | Modifiers::CTRL);
    let token = match (numbered(c.into()), c) {
        // Only within a sequence does a private use character stand for a key.
        _ if !c.is_control() => key(KeyCode::Char(c), modifiers),
        (Some(code), _) => key(code, modifiers),
        (None, '\0') => control(b' '),
        (None, '\x01'..='\x1f') => control((c as u8 | 0x40).to_ascii_lowercase()),
        (None, _) => Token::Unknown,
    };
    Some((token, c.len_utf8()))
}

fn key(code: KeyCode, modifiers: Modifiers) -> Token {
    Token::Input(Input::Key(Key::new(code, modifiers)))
}

/// What follows `ESC [`.
fn control_sequence(bytes: &[u8]) -> Option<(Token, usize)> {
    let end = bytes.iter().position(|byte| !(0x20..0x40).contains(byte))?;
    if !(0x40..0x7f).contains(&bytes[end]) {
        return Some((Token::Unknown, end));
    }
    let token = str::from_utf8(&bytes[..end]).ok().and_then(|text| meaning(text, bytes[end]));
    Some((token.unwrap_or(Token::Unknown), end + 1))
}

fn meaning(parameters: &str, last: u8) -> Option<Token> {
    let numbers = parameters.trim_start_matches(['<', '?', '>', '=']);
    let part = |field: usize, part: usize| -> Option<u32> {
        numbers.split(';').nth(field)?.split(':').nth(part)?.parse().ok()
    };
    // The bits above these four are lock keys, and modifiers that few keyboards have.
    let held = |field| Modifiers((part(field, 0).unwrap_or(1).saturating_sub(1) & 15) as u8);
    let is_release = part(1, 1) == Some(3);
    Some(match (parameters.bytes().next(), last) {
        (Some(b'<'), b'M' | b'm') => mouse(part(0, 0)?, part(1, 0)?, part(2, 0)?, last == b'm')?,
        (Some(b'?'), b'u') => Token::KittyFlags(part(0, 0)?),
        (Some(b'?' | b'>' | b'='), _) | (Some(_), b'n' | b't' | b'y') => Token::Reply,
        (Some(_), b'R') => Token::Reply,
        (None, b'I' | b'O') => Token::Input(Input::Focus(last == b'I')),
        _ if is_release => Token::Reply,
        (_, b'Z') => key(KeyCode::Tab, held(1) | Modifiers::SHIFT),
        (_, b'u') => match (part(0, 1), part(0, 2), held(1)) {
            // Shortcuts work in any keyboard layout.
            (_, Some(base), held) if held.contains(Modifiers::CTRL) && part(0, 0)? > 0x7f => {
                key(numbered(base)?, held)
            }
            (Some(shifted), _, held) => key(numbered(shifted)?, held.without(Modifiers::SHIFT)),
            (None, _, held) => key(numbered(part(0, 0)?)?, held),
        },
        (_, b'~') => match part(0, 0)? {
            200 => Token::PasteStart,
            27 => match numbered(part(2, 0)?)? {
                // Shift has already done its work on the character.
                code @ KeyCode::Char(c) if c.is_ascii_punctuation() || !c.is_ascii() => {
                    key(code, held(1).without(Modifiers::SHIFT))
                }
                code => key(code, held(1)),
            },
            number => key(tilde(u8::try_from(number).ok()?)?, held(1)),
        },
        _ => key(lettered(last)?, held(1)),
    })
}

fn lettered(letter: u8) -> Option<KeyCode> {
    Some(match letter {
        b'A' => KeyCode::Up,
        b'B' => KeyCode::Down,
        b'C' => KeyCode::Right,
        b'D' => KeyCode::Left,
        b'H' => KeyCode::Home,
        b'F' => KeyCode::End,
        b'P'..=b'S' => KeyCode::F(letter - b'O'),
        _ => return None,
    })
}

fn tilde(number: u8) -> Option<KeyCode> {
    Some(match number {
        1 | 7 => KeyCode::Home,
        2 => KeyCode::Insert,
        3 => KeyCode::Delete,
        4 | 8 => KeyCode::End,
        5 => KeyCode::PageUp,
        6 => KeyCode::PageDown,
        11..=15 => KeyCode::F(number - 10),
        17..=21 => KeyCode::F(number - 11),
        23..=24 => KeyCode::F(number - 12),
        _ => return None,
    })
}

/// A key by its code point. The kitty protocol puts the keypad in a private use area.
fn numbered(number: u32) -> Option<KeyCode> {
    use KeyCode::{Delete, Down, End, Home, Insert, Left, PageDown, PageUp, Right, Up};
    Some(match number {
        9 => KeyCode::Tab,
        13 | 57414 => KeyCode::Enter,
        27 => KeyCode::Esc,
        127 => KeyCode::Backspace,
        57399..=57416 => KeyCode::Char("0123456789./*-+ =,".chars().nth(number as usize - 57399)?),
        57417..=57426 => [Left, Right, Up, Down, PageUp, PageDown, Home, End, Insert, Delete]
            [number as usize - 57417],
        57344..=57454 => return None,
        _ => KeyCode::Char(char::from_u32(number).filter(|c| !c.is_control())?),
    })
}

fn mouse(code: u32, column: u32, row: u32, released: bool) -> Option<Token> {
    use MouseAction::{Drag, Move, Press, Release, WheelDown, WheelLeft, WheelRight, WheelUp};
    let index = (code & 3) as usize;
    let action = match (code >> 5, [Button::Left, Button::Middle, Button::Right].get(index)) {
        (0, Some(button)) if released => Release(*button),
        (0, Some(button)) => Press(*button),
        (0, None) => Release(Button::Left),
        (1, Some(button)) => Drag(*button),
        (1, None) => Move,
        (2, _) if !released => [WheelUp, WheelDown, WheelLeft, WheelRight][index],
        _ => return Some(Token::Reply),
    };
    let place = |value: u32| u16::try_from(value.saturating_sub(1)).ok();
    let (column, row, modifiers) = (place(column)?, place(row)?, Modifiers((code >> 2 & 7) as u8));
    Some(Token::Input(Input::Mouse(Mouse { action, column, row, modifiers })))
}

/// An OSC, DCS or APC string. Any control character ends it, so that a false start costs little.
fn string(bytes: &[u8]) -> Option<(Token, usize)> {
    let end = 2 + bytes[2..].iter().position(u8::is_ascii_control)?;
    let used = match bytes[end..] {
        [ESC] => return None,
        [ESC, b'\\', ..] => end + 2,
        [0x07, ..] => end + 1,
        _ => end,
    };
    let token = match String::from_utf8_lossy(&bytes[1..end]).split_once(";rgb:") {
        Some(("]10", channels)) => color(channels).map(Token::Foreground),
        Some(("]11", channels)) => color(channels).map(Token::Background),
        _ => None,
    };
    Some((token.unwrap_or(Token::Reply), used))
}

/// Three channels of one to four hexadecimal digits each, such as `1e1e/1e1e/2e2e`.
fn color(channels: &str) -> Option<Rgb> {
    let mut channels =
        channels.split('/').map(|hex| u8::from_str_radix(hex.repeat(2).get(..2)?, 16).ok());
    Some(Rgb(channels.next()??, channels.next()??, channels.next()??))
}
