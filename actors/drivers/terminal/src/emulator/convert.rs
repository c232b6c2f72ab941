//! Turns alacritty's cells into rows of runs.

use alacritty_terminal::term::cell::{Cell, Flags};
use alacritty_terminal::vte::ansi;

use crate::screen::{Color, Rgb, Row, Run, Style, Underline};

/// Further links in a row are shown as plain text, which bounds the size of a screen.
const ROW_LINK_BYTES_MAX: usize = 16 << 10;

pub fn row(cells: &[Cell]) -> Row {
    let wrapped = cells.last().is_some_and(|cell| cell.flags.contains(Flags::WRAPLINE));
    let length = match cells.last() {
        // The gap left by a wide character that did not fit is no part of the text.
        Some(last) if last.flags.contains(Flags::LEADING_WIDE_CHAR_SPACER) => cells.len() - 1,
        _ if wrapped => cells.len(),
        _ => cells.iter().rposition(|cell| !is_blank(cell)).map_or(0, |last| last + 1),
    };
    let (mut runs, mut link_bytes, mut column) = (Vec::new(), 0, 0);
    while column < length {
        let first = &cells[column];
        let (wide, marks) = (is_wide(cells, column), marks(first));
        let mut text = String::with_capacity(if runs.is_empty() { length } else { 16 });
        // Erasing half of a wide character leaves nothing of it.
        let is_halved = !wide && first.flags.contains(Flags::WIDE_CHAR);
        text.push(if is_halved { ' ' } else { character(first) });
        text.extend(marks.iter().filter(|_| !is_halved));
        column += 1 + usize::from(wide);
        if is_plain(first) {
            let rest = &cells[column..length];
            let plain = &rest[..rest.iter().take_while(|cell| is_plain(cell)).count()];
            text.extend(plain.iter().map(|cell| char::from(cell.c as u8 & 0x7f)));
            column += plain.len();
        }
        while marks.is_empty()
            && let Some(cell) = cells[..length].get(column)
            && looks_alike(first, cell)
            && (!first.flags.contains(Flags::WIDE_CHAR) || (wide && is_wide(cells, column)))
        {
            text.push(character(cell));
            column += 1 + usize::from(wide);
        }
        let link = first.hyperlink().and_then(|link| {
            link_bytes += link.uri().len();
            (link_bytes <= ROW_LINK_BYTES_MAX).then(|| link.uri().to_owned())
        });
        runs.push(Run { text, style: style(first), link, wide, joined: !marks.is_empty() });
    }
    Row { runs, wrapped }
}

/// xterm's colours.
pub fn palette(index: u8) -> Rgb {
    let bits = |on: u8| Rgb(on * (index & 1), on * (index >> 1 & 1), on * (index >> 2 & 1));
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let grey = |level| Rgb(level, level, level);
    match index {
        7 => grey(229),
        8 => grey(127),
        0..7 => bits(205),
        9..16 => bits(255),
        16..232 => {
            Rgb(level((index - 16) / 36), level((index - 16) / 6 % 6), level((index - 16) % 6))
        }
        232.. => grey(8 + 10 * (index - 232)),
    }
}

/// The characters after the first of a joined cell.
pub fn marks(cell: &Cell) -> &[char] {
    cell.zerowidth().unwrap_or_default()
}

fn character(cell: &Cell) -> char {
    if cell.c == '\t' { ' ' } else { cell.c }
}

fn is_wide(cells: &[Cell], column: usize) -> bool {
    cells[column].flags.contains(Flags::WIDE_CHAR)
        && cells.get(column + 1).is_some_and(|next| next.flags.contains(Flags::WIDE_CHAR_SPACER))
}

/// Unstyled ASCII, which most cells are, and which is much quicker to tell than likeness.
fn is_plain(cell: &Cell) -> bool {
    matches!(cell.c, ' '..='~')
        & matches!(cell.fg, ansi::Color::Named(ansi::NamedColor::Foreground))
        & matches!(cell.bg, ansi::Color::Named(ansi::NamedColor::Background))
        & cell.flags.is_empty()
        & cell.extra.is_none()
}

fn is_blank(cell: &Cell) -> bool {
    character(cell) == ' '
        && matches!(cell.bg, ansi::Color::Named(ansi::NamedColor::Background))
        && !cell.flags.intersects(Flags::INVERSE | Flags::ALL_UNDERLINES | Flags::STRIKEOUT)
        && (cell.extra.is_none() || marks(cell).is_empty())
}

fn looks_alike(first: &Cell, other: &Cell) -> bool {
    (first.fg, first.bg) == (other.fg, other.bg)
        && ((first.flags ^ other.flags) - Flags::WRAPLINE).is_empty()
        && first.extra == other.extra
}

fn style(cell: &Cell) -> Style {
    let has = |flag| cell.flags.contains(flag);
    let underlines = [
        (Flags::UNDERLINE, Underline::Single),
        (Flags::DOUBLE_UNDERLINE, Underline::Double),
        (Flags::UNDERCURL, Underline::Curly),
        (Flags::DOTTED_UNDERLINE, Underline::Dotted),
        (Flags::DASHED_UNDERLINE, Underline::Dashed),
    ];
    Style {
        foreground: color(cell.fg),
        background: color(cell.bg),
        bold: has(Flags::BOLD),
        dim: has(Flags::DIM),
        italic: has(Flags::ITALIC),
        inverse: has(Flags::INVERSE),
        hidden: has(Flags::HIDDEN),
        strikeout: has(Flags::STRIKEOUT),
        underline: underlines.iter().find(|it| has(it.0)).map(|it| it.1).unwrap_or_default(),
        underline_color: cell.underline_color().map(color).unwrap_or_default(),
    }
}

fn color(color: ansi::Color) -> Color {
    match color {
        ansi::Color::Spec(rgb) => Color::Rgb(Rgb(rgb.r, rgb.g, rgb.b)),
        ansi::Color::Indexed(index) => Color::Indexed(index),
        ansi::Color::Named(named) => {
            u8::try_from(named as usize).map_or(Color::Default, Color::Indexed)
        }
    }
}
