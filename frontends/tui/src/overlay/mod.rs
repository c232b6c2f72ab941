//! The boxes that open over everything else, and take all keys until they close.

mod board;
mod confirm;
mod editor;
mod events;
mod list;
mod pager;
mod picker;
mod receipts;
mod report;
mod resize;
mod review;
mod snippets;

use std::time::Instant;

use muster_terminal::input::{Input, Key};

pub use board::{Board, BoardRow, Topic};
pub use confirm::Confirm;
pub use editor::Editor;
pub use events::Events;
pub use pager::Pager;
pub use picker::{Item, Picker};
pub use receipts::Receipts;
pub use report::Report;
pub use review::Review;
pub use snippets::SnippetPicker;

use crate::draw::{Canvas, Scene};
use crate::update::Turn;

#[derive(Debug)]
pub enum Overlay {
    Board(Board),
    Confirm(Confirm),
    Editor(Box<Editor>),
    Events(Box<Events>),
    /// Its state is the [`crate::Ui`]'s, so that it outlasts a closing.
    Inbox,
    Pager(Pager),
    Picker(Picker),
    Receipts(Receipts),
    Report(Report),
    Resize,
    Review(Box<Review>),
    Snippets(Box<SnippetPicker>),
}

/// What becomes of an overlay after an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Then {
    Stay,
    Close,
}

/// Keys, and what each does.
pub type Hints = Vec<(&'static str, &'static str)>;

impl Overlay {
    pub fn draw(&self, scene: &Scene, canvas: &mut Canvas) {
        match self {
            Self::Board(it) => it.draw(scene, canvas),
            Self::Confirm(it) => it.draw(canvas),
            Self::Editor(it) => it.draw(scene, canvas),
            Self::Events(it) => it.draw(scene, canvas),
            Self::Report(it) => it.draw(scene, canvas),
            Self::Inbox => crate::inbox::draw(scene, canvas),
            Self::Resize => {}
            Self::Review(it) => it.draw(scene, canvas),
            Self::Pager(it) => it.draw(canvas),
            Self::Picker(it) => it.draw(canvas),
            Self::Receipts(it) => it.draw(scene, canvas),
            Self::Snippets(it) => it.draw(canvas),
        }
    }

    pub fn hints(&self, scene: &Scene) -> Hints {
        match self {
            Self::Board(it) => it.hints(scene),
            Self::Confirm(_) => vec![("y", "yes"), ("n", "no")],
            Self::Editor(it) => it.hints(scene),
            Self::Events(it) => it.hints(),
            Self::Report(it) => it.hints(),
            Self::Inbox if crate::inbox::has_keys(scene.ui) => vec![("esc", "cancel")],
            Self::Inbox => vec![("enter", "keep"), ("esc", "clear"), ("↑↓", "move")],
            Self::Resize => resize::hints(),
            Self::Review(it) => it.hints(scene),
            Self::Pager(it) => it.hints(),
            Self::Picker(_) => vec![("enter", "choose"), ("esc", "cancel"), ("↑↓", "move")],
            Self::Receipts(it) => it.hints(scene),
            Self::Snippets(it) => it.hints(),
        }
    }

    pub fn deadline(&self) -> Option<Instant> {
        match self {
            Self::Snippets(picker) => Some(picker.reload_at),
            _ => None,
        }
    }
}

pub fn input(turn: &mut Turn, input: &Input) {
    let Some(mut overlay) = turn.ui.overlays.pop() else { return };
    let depth = turn.ui.overlays.len();
    let then = match &mut overlay {
        Overlay::Editor(it) => it.input(turn, input),
        Overlay::Inbox => crate::inbox::input(turn, input),
        _ if matches!(input, Input::Key(key) if is_cancel(*key)) => Then::Close,
        Overlay::Board(it) => it.input(turn, input),
        Overlay::Confirm(it) => it.input(turn, input),
        Overlay::Events(it) => it.input(turn, input),
        Overlay::Report(it) => it.input(turn, input),
        Overlay::Resize => resize::input(turn, input),
        Overlay::Review(it) => it.input(turn, input),
        Overlay::Pager(it) => it.input(turn, input),
        Overlay::Picker(it) => it.input(turn, input),
        Overlay::Receipts(it) => it.input(turn, input),
        Overlay::Snippets(it) => it.input(turn, input),
    };
    if then == Then::Stay {
        turn.ui.overlays.insert(depth, overlay);
    }
}

pub fn tick(turn: &mut Turn) {
    if let Some(Overlay::Snippets(picker)) = turn.ui.overlays.last_mut()
        && picker.is_due(turn.now)
    {
        crate::flow::snippets::load(turn, crate::flow::snippets::Wanted::Refresh);
    }
}

pub fn is_cancel(key: Key) -> bool {
    key == Key::ESC || key == Key::ctrl('c')
}

/// Where a key leads from one of `count` rows.
fn moved(key: &str, from: usize, count: usize, page: u16) -> usize {
    count.saturating_sub(1).min(match key {
        "j" | "down" => from + 1,
        "k" | "up" => from.saturating_sub(1),
        "space" | "pagedown" | "ctrl-d" => from + usize::from(page),
        "b" | "pageup" | "ctrl-u" => from.saturating_sub(page.into()),
        "g" | "home" => 0,
        "G" | "end" => count,
        _ => from,
    })
}
