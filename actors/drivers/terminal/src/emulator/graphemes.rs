//! Prints characters, giving a compound emoji one cell of two columns.
//!
//! alacritty measures each code point alone, whereas programs measure the whole, and lay out their
//! borders by that.

use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Point;
use alacritty_terminal::term::TermMode;
use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::Handler;
use unicode_segmentation::UnicodeSegmentation;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use super::convert::marks;
use super::grid::Grid;

/// Further marks on one character are dropped. The longest emoji has nine.
const MARKS_MAX: usize = 16;
const JOINER: char = '\u{200d}';
const EMOJI_STYLE: char = '\u{fe0f}';
/// Any character that alacritty gives two columns.
const WIDE_BLANK: char = '\u{3000}';

impl Grid {
    #[inline]
    pub fn print(&mut self, c: char) {
        if !(self.print_plain(c) || (!c.is_ascii() && self.join(c))) {
            self.term.input(c);
            self.keep_scrolled_rows();
        }
    }

    /// Most output is ASCII in the middle of a row, which needs none of the general case.
    #[inline]
    fn print_plain(&mut self, c: char) -> bool {
        if !matches!(c, ' '..='~') || self.term.mode().contains(TermMode::INSERT) {
            return false;
        }
        let grid = self.term.grid_mut();
        let cursor = &grid.cursor;
        let (point, pen) = (cursor.point, &cursor.template);
        if cursor.input_needs_wrap
            || point.column + 1 >= grid.columns()
            || pen.extra.is_some()
            || cursor.charsets != Default::default()
        {
            return false;
        }
        let (fg, bg, flags) = (pen.fg, pen.bg, pen.flags);
        let cell = &mut grid[point];
        if cell.extra.is_some() || cell.flags.intersects(Flags::WIDE_CHAR | Flags::WIDE_CHAR_SPACER)
        {
            return false;
        }
        (cell.c, cell.fg, cell.bg, cell.flags) = (c, fg, bg, flags);
        grid.cursor.point.column += 1;
        true
    }

    /// Whether `c` belonged to the cell before the cursor.
    fn join(&mut self, c: char) -> bool {
        let is_mark = c.width() == Some(0);
        let Some(point) = self.last_printed() else { return is_mark };
        let cell = &mut self.term.grid_mut()[point];
        let is_tone_or_flag = matches!(c, '\u{1f3fb}'..='\u{1f3ff}' | '\u{1f1e6}'..='\u{1f1ff}');
        let may_be_emoji = is_tone_or_flag || marks(cell).last() == Some(&JOINER);
        if !is_mark && !may_be_emoji {
            return false;
        }
        let whole: String = [cell.c].iter().chain(marks(cell)).chain([&c]).collect();
        if !is_mark && (whole.graphemes(true).nth(1).is_some() || whole.width() > 2) {
            return false;
        }
        if marks(cell).len() < MARKS_MAX {
            cell.push_zerowidth(c);
            let is_narrow = !cell.flags.contains(Flags::WIDE_CHAR);
            if is_narrow && (c == EMOJI_STYLE || !is_mark) && whole.width() == 2 {
                self.widen(point);
            }
        }
        true
    }

    fn last_printed(&self) -> Option<Point> {
        let grid = self.term.grid();
        let mut point = grid.cursor.point;
        if !grid.cursor.input_needs_wrap {
            point.column.0 = point.column.0.checked_sub(1)?;
        }
        if grid[point].flags.contains(Flags::WIDE_CHAR_SPACER) {
            point.column.0 = point.column.0.checked_sub(1)?;
        }
        Some(point)
    }

    /// Prints a wide character in its place, so that wrapping works as usual, and then fills it in.
    fn widen(&mut self, point: Point) {
        if point.column + 1 >= self.term.columns()
            && !self.term.mode().contains(TermMode::LINE_WRAP)
        {
            return;
        }
        let grid = self.term.grid_mut();
        let mut narrow = grid[point].clone();
        (grid.cursor.point, grid.cursor.input_needs_wrap) = (point, false);
        self.term.input(WIDE_BLANK);
        self.keep_scrolled_rows();
        if let Some(point) = self.last_printed() {
            narrow.flags = (narrow.flags - Flags::WRAPLINE) | Flags::WIDE_CHAR;
            self.term.grid_mut()[point] = narrow;
        }
    }
}
