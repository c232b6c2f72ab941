//! alacritty's terminal, and the state that it lacks.
//!
//! Its rows are large, so each one that scrolls away moves to the packed history at once.

use std::sync::mpsc::{Receiver, Sender, channel};

use alacritty_terminal::event::{Event, EventListener};
use alacritty_terminal::grid::Dimensions;
use alacritty_terminal::index::Line;
use alacritty_terminal::term::{Config, Term, TermMode};
use alacritty_terminal::vte::ansi::{self, Handler, NamedColor, NamedPrivateMode};
use muster_events::limits::{SCROLLBACK_LINES_MAX, TERMINAL_SIZE_MAX};

use super::{Asides, convert};
use crate::history::History;
use crate::screen::{
    Cursor, CursorShape, HostColors, Modes, MouseEncoding, MouseMode, Rgb, Row, Size,
};

/// Stands for "the user's own shape", since no program can ask for it.
const DEFAULT_CURSOR: ansi::CursorStyle =
    ansi::CursorStyle { shape: ansi::CursorShape::HollowBlock, blinking: false };

pub struct Grid {
    pub term: Term<Listener>,
    events: Receiver<Event>,
    replies: Vec<u8>,
    pub history: History,
    pub asides: Asides,
    pub colors: HostColors,
    pub is_mid_frame: bool,
    pub modify_other_keys: u8,
    /// The stacks of kitty keyboard flags, for the main screen and the alternate one.
    pub kitty_keys: [Vec<u8>; 2],
}

pub struct Listener(Sender<Event>);

impl Grid {
    pub fn new(size: Size) -> Self {
        let (term, events) = new_term(size);
        let mut grid = Self {
            term,
            events,
            replies: Vec::new(),
            history: History::default(),
            asides: Asides::default(),
            colors: HostColors::default(),
            is_mid_frame: false,
            modify_other_keys: 0,
            kitty_keys: Default::default(),
        };
        grid.trim();
        grid
    }

    /// A blank screen, on which a paste is still as safe as it was.
    pub fn start_over(&mut self) {
        let had_bracketed_paste = self.modes().bracketed_paste;
        (self.term, self.events) = new_term(self.size().clamped());
        self.trim();
        if had_bracketed_paste {
            self.term.set_private_mode(NamedPrivateMode::BracketedPaste.into());
        }
    }

    pub fn size(&self) -> Size {
        Size::new(self.term.columns() as u16, self.term.screen_lines() as u16)
    }

    pub fn resize(&mut self, size: Size) {
        if size != self.size() {
            // A narrower screen can push many screens of rows out at once.
            self.with_each_screen(|grid, is_main| {
                if is_main {
                    grid.term.grid_mut().update_history(SCROLLBACK_LINES_MAX);
                }
            });
            self.term.resize(size);
            self.trim();
        }
    }

    pub fn row(&self, index: u16) -> Row {
        convert::row(&self.term.grid()[Line(index.into())][..])
    }

    pub fn is_alternate(&self) -> bool {
        self.term.mode().contains(TermMode::ALT_SCREEN)
    }

    pub fn cursor(&self) -> Cursor {
        let (point, style) = (self.term.grid().cursor.point, self.term.cursor_style());
        let shape = match (style.shape, style.blinking) {
            (ansi::CursorShape::Block, true) => CursorShape::BlinkingBlock,
            (ansi::CursorShape::Block, false) => CursorShape::Block,
            (ansi::CursorShape::Underline, true) => CursorShape::BlinkingUnderline,
            (ansi::CursorShape::Underline, false) => CursorShape::Underline,
            (ansi::CursorShape::Beam, true) => CursorShape::BlinkingBar,
            (ansi::CursorShape::Beam, false) => CursorShape::Bar,
            _ => CursorShape::Default,
        };
        let visible = self.term.mode().contains(TermMode::SHOW_CURSOR);
        Cursor { row: point.line.0 as u16, column: point.column.0 as u16, visible, shape }
    }

    pub fn modes(&self) -> Modes {
        let has = |mode| self.term.mode().contains(mode);
        let mice = [
            (TermMode::MOUSE_MOTION, MouseMode::Motion),
            (TermMode::MOUSE_DRAG, MouseMode::Drags),
            (TermMode::MOUSE_REPORT_CLICK, MouseMode::Clicks),
        ];
        let encodings = [
            (TermMode::SGR_MOUSE, MouseEncoding::Sgr),
            (TermMode::UTF8_MOUSE, MouseEncoding::Utf8),
        ];
        Modes {
            alternate: self.is_alternate(),
            bracketed_paste: has(TermMode::BRACKETED_PASTE),
            mouse: mice.iter().find(|it| has(it.0)).map(|it| it.1).unwrap_or_default(),
            mouse_encoding: encodings
                .iter()
                .find(|it| has(it.0))
                .map(|it| it.1)
                .unwrap_or_default(),
            alternate_scroll: has(TermMode::ALTERNATE_SCROLL),
            focus: has(TermMode::FOCUS_IN_OUT),
            application_cursor: has(TermMode::APP_CURSOR),
            kitty_keys: *self.kitty_keys[usize::from(self.is_alternate())].last().unwrap_or(&0),
            modify_other_keys: self.modify_other_keys,
        }
    }

    /// Call it after anything that can scroll, which is by one screen at most.
    pub fn keep_scrolled_rows(&mut self) {
        let grid = self.term.grid_mut();
        let count = grid.history_size() as i32;
        if count > 0 {
            for line in -count..0 {
                self.history.push(&convert::row(&grid[Line(line)][..]));
            }
            grid.clear_history();
        }
    }

    /// Comes after the answers to all earlier queries.
    pub fn reply(&mut self, text: &str) {
        self.collect_events();
        self.replies.extend_from_slice(text.as_bytes());
    }

    pub fn take_replies(&mut self) -> Vec<u8> {
        self.collect_events();
        std::mem::take(&mut self.replies)
    }

    /// By alacritty's numbering: the palette, then the default colours.
    pub fn color(&self, index: usize) -> Rgb {
        let set = self.term.colors()[index].map(|rgb| Rgb(rgb.r, rgb.g, rgb.b));
        set.unwrap_or_else(|| match u8::try_from(index) {
            Ok(index) => convert::palette(index),
            Err(_) if index == NamedColor::Background as usize => {
                self.colors.background.unwrap_or(convert::palette(0))
            }
            Err(_) => self.colors.foreground.unwrap_or(convert::palette(7)),
        })
    }

    fn collect_events(&mut self) {
        for event in self.events.try_iter() {
            match event {
                Event::PtyWrite(text) => self.replies.extend_from_slice(text.as_bytes()),
                Event::Title(title) => self.asides.title = Some(title),
                Event::ResetTitle => self.asides.title = Some(String::new()),
                Event::ClipboardStore(_, text) => self.asides.clipboard = Some(text),
                _ => {}
            }
        }
    }

    /// A grid allocates a thousand rows whenever it runs out, and keeps them. Given one screen of
    /// spare rows, it never runs out.
    fn trim(&mut self) {
        self.with_each_screen(|grid, is_main| {
            grid.keep_scrolled_rows();
            let rows = grid.term.grid_mut();
            rows.update_history(if is_main { rows.screen_lines() } else { 0 });
            rows.initialize_all();
            rows.truncate();
            rows.clear_history();
        });
        release_free_memory();
    }

    /// Only the screen that shows can be reached, and a switch has effects that are undone here.
    fn with_each_screen(&mut self, mut work: impl FnMut(&mut Self, bool)) {
        let is_main = !self.is_alternate();
        work(self, is_main);
        let stand_in = alacritty_terminal::Grid::new(1, 1, 0);
        let showing = std::mem::replace(self.term.grid_mut(), stand_in);
        self.term.swap_alt();
        work(self, !is_main);
        self.term.swap_alt();
        *self.term.grid_mut() = showing;
    }
}

fn new_term(size: Size) -> (Term<Listener>, Receiver<Event>) {
    let (sender, events) = channel();
    let scrolling_history = TERMINAL_SIZE_MAX.1.into();
    let config =
        Config { scrolling_history, default_cursor_style: DEFAULT_CURSOR, ..Config::default() };
    (Term::new(config, &size, Listener(sender)), events)
}

/// glibc would keep what was once needed for later, in every holder.
pub fn release_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: The call takes no pointer, and only hands free pages back to the system.
    unsafe {
        libc::malloc_trim(0);
    }
}

impl EventListener for Listener {
    fn send_event(&self, event: Event) {
        let _ = self.0.send(event);
    }
}

impl Dimensions for Size {
    fn total_lines(&self) -> usize {
        self.rows.into()
    }

    fn screen_lines(&self) -> usize {
        self.rows.into()
    }

    fn columns(&self) -> usize {
        self.columns.into()
    }
}
