//! The keys of a replay: its own table, and those of the live TUI's actions that only look.

use muster_events::Seq;

use crate::keys::{Action, Row};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Next,
    Previous,
    Later,
    Earlier,
    First,
    Last,
    GoTo,
    /// From a row of a panel.
    Record(Seq),
    Find,
    FindNext,
    FindPrevious,
    Play,
    Faster,
    Slower,
    Filter,
    Why,
    Terminal,
    NextPane,
    /// Stands in for every action that would change something.
    Refuse,
}

/// What the ids of [`TABLE`] begin with.
pub const PREFIX: &str = "replay.";

#[rustfmt::skip]
pub const TABLE: &[Row] = &[
    ("replay.next", Action::Replay(Control::Next), "right | l", "next", "Go to the next record"),
    ("replay.previous", Action::Replay(Control::Previous), "left | h", "back", "Go to the previous record"),
    ("replay.later", Action::Replay(Control::Later), "]", "later", "Go ten seconds forward"),
    ("replay.earlier", Action::Replay(Control::Earlier), "[", "earlier", "Go ten seconds back"),
    ("replay.first", Action::Replay(Control::First), "g | home", "first", "Go to the first record"),
    ("replay.last", Action::Replay(Control::Last), "G | end", "last", "Go to the last record"),
    ("replay.go_to", Action::Replay(Control::GoTo), "t", "go to", "Go to a time, an age or a record's number"),
    ("replay.find", Action::Replay(Control::Find), "e", "find event", "Find a record by its type, such as prompt.* or limit"),
    ("replay.find_next", Action::Replay(Control::FindNext), "n", "next match", "Go to the next record of that type"),
    ("replay.find_previous", Action::Replay(Control::FindPrevious), "N", "previous match", "Go to the previous record of that type"),
    ("replay.play", Action::Replay(Control::Play), "space", "play", "Play or pause; long quiet stretches are skipped"),
    ("replay.faster", Action::Replay(Control::Faster), "+ | =", "faster", "Play faster"),
    ("replay.slower", Action::Replay(Control::Slower), "-", "slower", "Play slower"),
    ("replay.filter", Action::Replay(Control::Filter), "f", "filter", "Keep to this workspace and its records, or show all again"),
    ("replay.why", Action::Replay(Control::Why), "w", "why", "Explain the current record"),
    ("replay.terminal", Action::Replay(Control::Terminal), "enter | tab", "terminal", "Give the terminals the whole window, or show the sidebar again"),
    ("replay.next_pane", Action::Replay(Control::NextPane), "o", "next pane", "Go to the workspace's next session"),
    ("replay.zoom", Action::Zoom, "z", "zoom", "Show this pane alone, or all again"),
];

/// An action that is not listed here is refused, so a new one is safe until someone looks at it.
pub fn only_looks(action: &Action) -> bool {
    matches!(
        action,
        Action::Down
            | Action::Up
            | Action::PageDown
            | Action::PageUp
            | Action::Jump
            | Action::NextWaiting
            | Action::NextLimited
            | Action::Search
            | Action::Clear
            | Action::Receipts
            | Action::NextTab
            | Action::PreviousTab
            | Action::Events
            | Action::Help
            | Action::Palette
            | Action::Messages
            | Action::Mouse
            | Action::Redraw
            | Action::Quit
    )
}
