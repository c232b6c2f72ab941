//! Plays the terminal to a program: keeps its screen and scrollback, and answers its queries.
//!
//! Answers come in the order of their questions. Memory is bounded whatever is printed.

mod convert;
mod graphemes;
mod grid;
mod handler;
mod report;
mod scanner;
#[cfg(test)]
mod tests;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Duration;

use alacritty_terminal::term::TermDamage;
use alacritty_terminal::vte::ansi::{Processor, Timeout};
use muster_events::limits::SIGNAL_BACKLOG_MAX;

use self::grid::Grid;
pub(crate) use self::grid::release_free_memory;
use self::scanner::{Piece, Scanner};
use crate::protocol::{Capture, Report};
use crate::screen::{HostColors, Modes, Screen, Size, Update};

/// A synchronized update that takes longer is shown unfinished.
pub const FRAME_WAIT: Duration = Duration::from_millis(500);

pub struct Emulator {
    scanner: Scanner,
    processor: Processor<NeverPending>,
    grid: Grid,
}

/// What a program has said beside its screen. Of all but reports, only the latest is kept.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Asides {
    pub reports: Vec<Report>,
    pub title: Option<String>,
    pub bell: bool,
    pub clipboard: Option<String>,
}

impl Emulator {
    pub fn new(size: Size) -> Self {
        let grid = Grid::new(size.clamped());
        Self { scanner: Scanner::default(), processor: Processor::new(), grid }
    }

    /// Takes the program's output, and returns the answers to write back to it.
    pub fn feed(&mut self, bytes: &[u8]) -> Vec<u8> {
        self.guard(|Self { scanner, processor, grid }| {
            scanner.scan(bytes, |piece| match piece {
                Piece::Bytes(bytes) => {
                    // The parser can lose what it is given together with the end of a character.
                    let end = bytes.iter().take(3).take_while(|it| **it & 0xc0 == 0x80).count();
                    bytes[..end].chunks(1).for_each(|byte| processor.advance(grid, byte));
                    processor.advance(grid, &bytes[end..]);
                }
                Piece::VersionQuery => {
                    grid.reply(concat!("\x1bP>|muster ", env!("CARGO_PKG_VERSION"), "\x1b\\"));
                }
                Piece::State(b"?") => grid.reply("\x1b]7501;?\x1b\\"),
                Piece::State(fields) => {
                    let reports = &mut grid.asides.reports;
                    reports.extend(report::parse(fields));
                    reports.drain(..reports.len().saturating_sub(SIGNAL_BACKLOG_MAX));
                }
            });
        });
        self.grid.take_replies()
    }

    pub fn resize(&mut self, size: Size) {
        self.guard(|emulator| emulator.grid.resize(size.clamped()));
    }

    pub fn size(&self) -> Size {
        self.grid.size()
    }

    pub fn modes(&self) -> Modes {
        self.grid.modes()
    }

    pub fn screen(&self) -> Screen {
        let size = self.size();
        Screen {
            columns: size.columns,
            rows: (0..size.rows).map(|index| self.grid.row(index)).collect(),
            cursor: self.grid.cursor(),
            modes: self.modes(),
            scrolled: self.grid.history.scrolled(),
        }
    }

    /// Whether [`Self::pack_history`] would free memory.
    pub(crate) fn has_loose_history(&self) -> bool {
        self.grid.history.has_loose()
    }

    pub(crate) fn pack_history(&mut self) {
        self.grid.history.pack();
        release_free_memory();
    }

    pub fn take_asides(&mut self) -> Asides {
        std::mem::take(&mut self.grid.asides)
    }

    /// What to answer when the program asks for its colours. Without them, it is light on dark.
    pub fn set_colors(&mut self, colors: HostColors) {
        self.grid.colors = colors;
    }

    /// The program is in the middle of a synchronized update, so the screen is not fit to show.
    pub fn is_mid_frame(&self) -> bool {
        self.grid.is_mid_frame
    }

    /// Stops waiting for the end of a synchronized update.
    pub(crate) fn abandon_frame(&mut self) {
        self.grid.is_mid_frame = false;
    }

    pub fn capture(&self, scrollback: bool) -> Capture {
        let scrollback = if scrollback { self.grid.history.blocks() } else { Vec::new() };
        Capture { scrollback, screen: self.screen() }
    }

    /// Brings `shown` up to date and returns the step, if any. It must be the same `shown` each
    /// time, or one of another size, since only the rows touched since the last call are read.
    pub fn catch_up(&mut self, shown: &mut Screen) -> Option<Update> {
        let size = self.size();
        let mut touched: Vec<u16> = match self.grid.term.damage() {
            TermDamage::Full => (0..size.rows).collect(),
            // Overwriting a wrapped wide character also changes the row above, unannounced.
            TermDamage::Partial(lines) => {
                lines.flat_map(|it| it.line.saturating_sub(1) as u16..=it.line as u16).collect()
            }
        };
        touched.dedup();
        self.grid.term.reset_damage();
        let update = if shown.size() == size {
            let rows = touched.into_iter().map(|index| (index, self.grid.row(index)));
            let rows: Vec<_> =
                rows.filter(|(index, row)| shown.rows[usize::from(*index)] != *row).collect();
            let (cursor, modes) = (self.grid.cursor(), self.modes());
            let scrolled = self.grid.history.scrolled();
            if rows.is_empty()
                && (cursor, modes, scrolled) == (shown.cursor, shown.modes, shown.scrolled)
            {
                return None;
            }
            Update::Rows { rows, cursor, modes, scrolled }
        } else {
            Update::Whole(self.screen())
        };
        shown.apply(update.clone());
        Some(update)
    }

    /// A fault in the emulation costs the screen. Unguarded, it would cost the agent.
    fn guard(&mut self, work: impl FnOnce(&mut Self)) {
        if catch_unwind(AssertUnwindSafe(|| work(self))).is_err() {
            (self.scanner, self.processor) = Default::default();
            self.grid.start_over();
        }
    }
}

/// The parser's own buffering of synchronized updates would put answers out of order, so frames
/// are held back by whoever shows them.
#[derive(Default)]
struct NeverPending;

impl Timeout for NeverPending {
    fn set_timeout(&mut self, _: Duration) {}

    fn clear_timeout(&mut self) {}

    fn pending_timeout(&self) -> bool {
        false
    }
}
