//! Spells an input the way that a program has asked for.

use super::key::cases;
use super::{Input, Key, KeyCode, Modifiers, Mouse, MouseAction, PASTE_END, PASTE_START};
use crate::screen::{Modes, MouseEncoding, MouseMode};

const KITTY_DISAMBIGUATE: u8 = 1;
const KITTY_ALTERNATE_KEYS: u8 = 4;
const KITTY_ALL_KEYS: u8 = 8;
const KITTY_TEXT: u8 = 16;
/// Arrow keys pressed for one notch of the wheel.
const WHEEL_LINES: usize = 3;

impl Input {
    /// Nothing, where the program did not ask for this kind of input.
    pub fn encode(&self, modes: &Modes) -> Vec<u8> {
        match self {
            Self::Key(key) => encode_key(*key, modes).into_bytes(),
            Self::Paste(text) => encode_paste(text, modes),
            Self::Mouse(mouse) => encode_mouse(*mouse, modes),
            Self::Focus(_) if !modes.focus => Vec::new(),
            Self::Focus(true) => b"\x1b[I".to_vec(),
            Self::Focus(false) => b"\x1b[O".to_vec(),
        }
    }
}

fn encode_key(key: Key, modes: &Modes) -> String {
    let kitty = modes.kitty_keys & (KITTY_DISAMBIGUATE | KITTY_ALL_KEYS) != 0;
    let held = u16::from(key.modifiers.0) + 1;
    let letter = |letter: char, application: bool| match held {
        1 if application && !kitty => format!("\x1bO{letter}"),
        1 => format!("\x1b[{letter}"),
        _ => format!("\x1b[1;{held}{letter}"),
    };
    let tilde = |number: u8| match held {
        1 => format!("\x1b[{number}~"),
        _ => format!("\x1b[{number};{held}~"),
    };
    let character = |c: char| match kitty {
        true => kitty_key(key, c, modes.kitty_keys),
        false => xterm_key(key, c, modes.modify_other_keys),
    };
    match key.code {
        KeyCode::Char(c) => character(c),
        KeyCode::Enter => character('\r'),
        KeyCode::Tab => character('\t'),
        KeyCode::Backspace => character('\x7f'),
        KeyCode::Esc => character('\x1b'),
        KeyCode::Up => letter('A', modes.application_cursor),
        KeyCode::Down => letter('B', modes.application_cursor),
        KeyCode::Right => letter('C', modes.application_cursor),
        KeyCode::Left => letter('D', modes.application_cursor),
        KeyCode::Home => letter('H', modes.application_cursor),
        KeyCode::End => letter('F', modes.application_cursor),
        KeyCode::Insert => tilde(2),
        KeyCode::Delete => tilde(3),
        KeyCode::PageUp => tilde(5),
        KeyCode::PageDown => tilde(6),
        // Its letter would read as a cursor position report.
        KeyCode::F(3) if kitty => tilde(13),
        KeyCode::F(number @ 1..=4) => letter(char::from(b'O' + number), true),
        KeyCode::F(5) => tilde(15),
        KeyCode::F(number @ 6..=10) => tilde(number + 11),
        KeyCode::F(number @ 11..=12) => tilde(number + 12),
        KeyCode::F(_) => String::new(),
    }
}

fn kitty_key(key: Key, c: char, flags: u8) -> String {
    let is_plain = key.text().is_some() || (key.modifiers.is_empty() && key.code != KeyCode::Esc);
    if is_plain && flags & KITTY_ALL_KEYS == 0 {
        return c.to_string();
    }
    let (lower, upper) = cases(c);
    let modifiers = if c == lower { key.modifiers } else { key.modifiers | Modifiers::SHIFT };
    let mut sequence = format!("\x1b[{}", u32::from(lower));
    if flags & KITTY_ALTERNATE_KEYS != 0 && modifiers.contains(Modifiers::SHIFT) && lower != upper {
        sequence += &format!(":{}", u32::from(upper));
    }
    let held = u16::from(modifiers.0) + 1;
    match key.text().filter(|_| flags & KITTY_TEXT != 0) {
        Some(text) => format!("{sequence};{held};{}u", u32::from(text)),
        None if held > 1 => format!("{sequence};{held}u"),
        None => format!("{sequence}u"),
    }
}

fn xterm_key(key: Key, c: char, level: u8) -> String {
    let modifiers = key.modifiers.without(Modifiers::ALT);
    let well_known = match (key.code, modifiers) {
        (_, Modifiers::NONE) | (KeyCode::Char(_), Modifiers::SHIFT) => Some(c.to_string()),
        (KeyCode::Tab, Modifiers::SHIFT) => Some("\x1b[Z".to_owned()),
        (KeyCode::Backspace, Modifiers::CTRL) => Some("\x08".to_owned()),
        (KeyCode::Char(_), Modifiers::CTRL) => control(c).map(String::from),
        _ => None,
    };
    let is_back_tab = (key.code, key.modifiers) == (KeyCode::Tab, Modifiers::SHIFT);
    let is_shortcut = !key.modifiers.is_empty() && key.text().is_none() && !is_back_tab;
    if (level >= 2 && is_shortcut) || (level == 1 && well_known.is_none()) {
        let c = if modifiers.contains(Modifiers::SHIFT) { c.to_ascii_uppercase() } else { c };
        return format!("\x1b[27;{};{}~", u16::from(key.modifiers.0) + 1, u32::from(c));
    }
    let nearest = well_known.unwrap_or_else(|| match key.code {
        // Agents take a line feed as a new line in their composer, and shells take it as Enter.
        KeyCode::Enter if modifiers.contains(Modifiers::SHIFT) => "\n".to_owned(),
        KeyCode::Char(_) if modifiers.contains(Modifiers::CTRL) => control(c).unwrap_or(c).into(),
        _ => c.to_string(),
    });
    if key.modifiers.contains(Modifiers::ALT) { format!("\x1b{nearest}") } else { nearest }
}

/// The control character that Ctrl makes of `c`.
fn control(c: char) -> Option<char> {
    match c {
        'a'..='z' | '@'..='_' => Some(char::from(c as u8 & 0x1f)),
        ' ' | '2' => Some('\0'),
        '3'..='7' => Some(char::from(c as u8 - b'3' + 0x1b)),
        '/' | '-' => Some('\x1f'),
        '?' | '8' => Some('\x7f'),
        _ => None,
    }
}

fn encode_paste(text: &str, modes: &Modes) -> Vec<u8> {
    if !modes.bracketed_paste {
        return text.replace("\r\n", "\r").replace('\n', "\r").into_bytes();
    }
    let mut bytes = PASTE_START.to_vec();
    // Looking after each byte also finds a marker that the removal of another one has formed.
    for byte in text.bytes() {
        bytes.push(byte);
        if bytes.ends_with(PASTE_END) {
            bytes.truncate(bytes.len() - PASTE_END.len());
        }
    }
    bytes.extend(PASTE_END);
    bytes
}

fn encode_mouse(mouse: Mouse, modes: &Modes) -> Vec<u8> {
    let is_sgr = modes.mouse_encoding == MouseEncoding::Sgr;
    let (button, needs) = match mouse.action {
        MouseAction::Release(_) if !is_sgr => (3, MouseMode::Clicks),
        MouseAction::Press(button) | MouseAction::Release(button) => {
            (button as u32, MouseMode::Clicks)
        }
        MouseAction::Drag(button) => (32 + button as u32, MouseMode::Drags),
        MouseAction::Move => (35, MouseMode::Motion),
        MouseAction::WheelUp => (64, MouseMode::Clicks),
        MouseAction::WheelDown => (65, MouseMode::Clicks),
        MouseAction::WheelLeft => (66, MouseMode::Clicks),
        MouseAction::WheelRight => (67, MouseMode::Clicks),
    };
    if modes.mouse < needs {
        let arrow = match mouse.action {
            MouseAction::WheelUp if modes.takes_wheel() => KeyCode::Up,
            MouseAction::WheelDown if modes.takes_wheel() => KeyCode::Down,
            _ => return Vec::new(),
        };
        return encode_key(Key::plain(arrow), modes).repeat(WHEEL_LINES).into_bytes();
    }
    let button = button + (u32::from(mouse.modifiers.0 & 7) << 2);
    let (column, row) = (u32::from(mouse.column) + 1, u32::from(mouse.row) + 1);
    let values = [button, column, row].into_iter().map(|value| value + 32);
    // A position that the encoding cannot hold is not reported.
    let report: Option<Vec<u8>> = match modes.mouse_encoding {
        MouseEncoding::Sgr => {
            let end = if matches!(mouse.action, MouseAction::Release(_)) { 'm' } else { 'M' };
            return format!("\x1b[<{button};{column};{row}{end}").into_bytes();
        }
        MouseEncoding::Utf8 => {
            values.map(char::from_u32).collect::<Option<String>>().map(String::into_bytes)
        }
        MouseEncoding::Bytes => values.map(|value| u8::try_from(value).ok()).collect(),
    };
    report.map(|report| [b"\x1b[M", &report[..]].concat()).unwrap_or_default()
}
