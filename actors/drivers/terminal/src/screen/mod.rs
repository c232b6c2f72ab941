//! What a terminal shows, as plain data.
//!
//! The holder's emulator decides where each character sits and how wide it is. Nothing here
//! measures text again, so every reader of a screen agrees on its columns.

pub mod paint;
mod row;
mod style;

use muster_events::limits::{HEADLESS_SIZE, TERMINAL_SIZE_MAX};
use serde::{Deserialize, Serialize};

pub use row::{Cell, Row, Run, reflow, text_of};
pub use style::{Color, Rgb, Style, Underline};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Screen {
    pub columns: u16,
    pub rows: Vec<Row>,
    pub cursor: Cursor,
    pub modes: Modes,
    /// Lines that have ever left the top.
    pub scrolled: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub columns: u16,
    pub rows: u16,
}

/// Rows and columns count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cursor {
    pub row: u16,
    pub column: u16,
    pub visible: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub shape: CursorShape,
}

/// In the order of the sequence that selects them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CursorShape {
    /// Whatever the user's terminal is set to.
    #[default]
    Default,
    BlinkingBlock,
    Block,
    BlinkingUnderline,
    Underline,
    BlinkingBar,
    Bar,
}

/// What the program has asked of its terminal.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Modes {
    #[serde(skip_serializing_if = "is_default")]
    pub alternate: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub bracketed_paste: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub mouse: MouseMode,
    #[serde(skip_serializing_if = "is_default")]
    pub mouse_encoding: MouseEncoding,
    /// On the alternate screen, the wheel presses the arrow keys.
    #[serde(skip_serializing_if = "is_default")]
    pub alternate_scroll: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub focus: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub application_cursor: bool,
    /// The flags of the kitty keyboard protocol.
    #[serde(skip_serializing_if = "is_default")]
    pub kitty_keys: u8,
    /// The level of xterm's modifyOtherKeys.
    #[serde(skip_serializing_if = "is_default")]
    pub modify_other_keys: u8,
}

/// Each mode reports what the ones before it do.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseMode {
    #[default]
    Off,
    Clicks,
    Drags,
    Motion,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum MouseEncoding {
    #[default]
    Bytes,
    Utf8,
    Sgr,
}

/// The default colours of the user's terminal, by which programs choose a light or dark theme.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HostColors {
    pub foreground: Option<Rgb>,
    pub background: Option<Rgb>,
}

/// The step from one screen to the next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Update {
    Whole(Screen),
    Rows { rows: Vec<(u16, Row)>, cursor: Cursor, modes: Modes, scrolled: u64 },
}

impl Screen {
    pub fn blank(size: Size) -> Self {
        let rows = vec![Row::default(); usize::from(size.rows)];
        Self { columns: size.columns, rows, ..Self::default() }
    }

    pub fn size(&self) -> Size {
        Size::new(self.columns, u16::try_from(self.rows.len()).unwrap_or(u16::MAX))
    }

    /// One line for each row, without trailing spaces or trailing blank lines.
    pub fn text(&self) -> String {
        let lines: Vec<String> = self.rows.iter().map(Row::text).collect();
        lines.join("\n").trim_end_matches('\n').to_owned()
    }

    /// Returns the rows that were replaced.
    pub fn apply(&mut self, update: Update) -> Vec<u16> {
        match update {
            Update::Whole(screen) => {
                *self = screen;
                (0..self.size().rows).collect()
            }
            Update::Rows { rows, cursor, modes, scrolled } => {
                (self.cursor, self.modes, self.scrolled) = (cursor, modes, scrolled);
                let replace = |(index, row): (u16, Row)| {
                    *self.rows.get_mut(usize::from(index))? = row;
                    Some(index)
                };
                rows.into_iter().filter_map(replace).collect()
            }
        }
    }
}

impl Size {
    pub const HEADLESS: Self = Self::new(HEADLESS_SIZE.0, HEADLESS_SIZE.1);

    pub const fn new(columns: u16, rows: u16) -> Self {
        Self { columns, rows }
    }

    /// The nearest size that a terminal can have. A wide character needs two columns.
    pub fn clamped(self) -> Self {
        let (columns, rows) = TERMINAL_SIZE_MAX;
        Self::new(self.columns.clamp(2, columns), self.rows.clamp(1, rows))
    }
}

/// From columns and rows.
impl From<(u16, u16)> for Size {
    fn from((columns, rows): (u16, u16)) -> Self {
        Self::new(columns, rows)
    }
}

impl Modes {
    /// Whether the wheel belongs to the program, rather than to a viewer's scrollback.
    pub fn takes_wheel(&self) -> bool {
        self.mouse != MouseMode::Off || (self.alternate && self.alternate_scroll)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
