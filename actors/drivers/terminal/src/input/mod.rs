//! What a person does at a terminal, apart from any one terminal's way of spelling it.
//!
//! A [`Parser`] reads the user's terminal, and [`Input::encode`] writes for the program's, so the
//! two need not speak the same keyboard protocol.

mod decode;
mod encode;
mod key;
mod parser;
#[cfg(test)]
mod tests;

use serde::{Deserialize, Serialize};

pub use key::{Key, KeyCode, Modifiers};
pub use parser::Parser;

const PASTE_START: &[u8] = b"\x1b[200~";
const PASTE_END: &[u8] = b"\x1b[201~";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Input {
    Key(Key),
    Paste(String),
    Mouse(Mouse),
    Focus(bool),
}

/// Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mouse {
    pub action: MouseAction,
    pub column: u16,
    pub row: u16,
    pub modifiers: Modifiers,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseAction {
    Press(Button),
    Release(Button),
    Drag(Button),
    Move,
    WheelUp,
    WheelDown,
    WheelLeft,
    WheelRight,
}

/// In the order in which mouse reports number them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Button {
    Left,
    Middle,
    Right,
}

impl Input {
    /// Whether it shows that someone is working here, as a passing pointer or focus does not.
    pub fn is_deliberate(&self) -> bool {
        !matches!(self, Self::Focus(_) | Self::Mouse(Mouse { action: MouseAction::Move, .. }))
    }
}

impl From<Key> for Input {
    fn from(key: Key) -> Self {
        Self::Key(key)
    }
}
