//! Turns rows into the escape sequences that draw them on the user's terminal.
//!
//! No control character in a row reaches the output, and each function leaves the pen plain.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::{Color, Cursor, Rgb, Row, Screen, Style, Underline};

/// The stretch of one line of the user's terminal that a row is drawn in. It counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Strip {
    pub row: u16,
    pub column: u16,
    pub width: u16,
}

/// Draws `row` cut or padded to the strip, and touches nothing outside it.
pub fn row(out: &mut String, row: &Row, strip: Strip) {
    move_to(out, strip.row, strip.column);
    let (mut style, mut link, mut used) = (Style::default(), None, 0);
    for cell in row.cells().take_while(|cell| cell.column.saturating_add(cell.width) <= strip.width)
    {
        if cell.style != style {
            style = cell.style;
            set_style(out, style);
        }
        if cell.link != link {
            link = cell.link;
            set_link(out, link);
        }
        used = cell.column.saturating_add(cell.width);
        // Terminals disagree on the width of joined characters, so their columns are spelled out.
        let joined = cell.grapheme.chars().nth(1).is_some();
        if joined {
            let _ = write!(out, "\x1b[{}X", cell.width);
        }
        out.extend(cell.grapheme.chars().map(|c| if c.is_control() { ' ' } else { c }));
        if joined {
            move_to(out, strip.row, strip.column.saturating_add(used));
        }
    }
    if style != Style::default() {
        set_style(out, Style::default());
    }
    if link.is_some() {
        set_link(out, None);
    }
    if used < strip.width {
        let _ = write!(out, "\x1b[{}X", strip.width - used);
    }
}

/// Draws all of a screen from the top left corner, and places its cursor.
pub fn screen(out: &mut String, screen: &Screen) {
    for (index, each) in (0..=u16::MAX).zip(&screen.rows) {
        row(out, each, Strip { row: index, column: 0, width: screen.columns });
    }
    cursor(out, screen.cursor);
}

/// Places, shapes and shows or hides the cursor.
pub fn cursor(out: &mut String, cursor: Cursor) {
    move_to(out, cursor.row, cursor.column);
    let shown = if cursor.visible { 'h' } else { 'l' };
    let _ = write!(out, "\x1b[{} q\x1b[?25{shown}", cursor.shape as u8);
}

/// Puts `text` on the user's clipboard.
pub fn clipboard(out: &mut String, text: &str) {
    let _ = write!(out, "\x1b]52;c;{}\x07", BASE64_STANDARD.encode(text));
}

pub fn move_to(out: &mut String, row: u16, column: u16) {
    let _ = write!(out, "\x1b[{};{}H", u32::from(row) + 1, u32::from(column) + 1);
}

fn set_link(out: &mut String, link: Option<&str>) {
    out.push_str("\x1b]8;;");
    out.extend(link.unwrap_or_default().chars().filter(|c| !c.is_control()));
    out.push_str("\x1b\\");
}

fn set_style(out: &mut String, style: Style) {
    out.push_str("\x1b[0");
    let attributes = [
        (style.bold, ";1"),
        (style.dim, ";2"),
        (style.italic, ";3"),
        (style.underline == Underline::Single, ";4"),
        (style.inverse, ";7"),
        (style.hidden, ";8"),
        (style.strikeout, ";9"),
    ];
    out.extend(attributes.iter().filter(|(set, _)| *set).map(|(_, code)| *code));
    if !matches!(style.underline, Underline::None | Underline::Single) {
        let _ = write!(out, ";4:{}", style.underline as u8);
    }
    for (base, color) in
        [(30, style.foreground), (40, style.background), (50, style.underline_color)]
    {
        let _ = match color {
            Color::Default => Ok(()),
            Color::Indexed(index @ 0..8) if base < 50 => write!(out, ";{}", base + index),
            Color::Indexed(index @ 8..16) if base < 50 => write!(out, ";{}", base + 52 + index),
            Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
            Color::Rgb(Rgb(red, green, blue)) => {
                write!(out, ";{};2;{red};{green};{blue}", base + 8)
            }
        };
    }
    out.push('m');
}
