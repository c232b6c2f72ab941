//! The arrows move a border until another key ends that. It draws nothing over the panes.

use muster_events::Axis;
use muster_terminal::input::Input;

use super::{Hints, Then};
use crate::borders::Border;
use crate::update::Turn;

const STEP_COLUMNS: i32 = 4;
const STEP_ROWS: i32 = 2;

pub(super) fn input(turn: &mut Turn, input: &Input) -> Then {
    let Input::Key(key) = input else { return Then::Stay };
    let (axis, cells) = match key.to_string().as_str() {
        "left" | "h" => (Axis::Columns, -STEP_COLUMNS),
        "right" | "l" => (Axis::Columns, STEP_COLUMNS),
        "up" | "k" => (Axis::Rows, -STEP_ROWS),
        "down" | "j" => (Axis::Rows, STEP_ROWS),
        "=" => {
            turn.ui.panes.sizes = Default::default();
            return Then::Stay;
        }
        _ => return Then::Close,
    };
    match Border::of_focus(turn.ui, turn.view, axis) {
        Some(border) => border.shift(turn.ui, turn.view, cells),
        None => turn.say_briefly("No border moves that way"),
    }
    Then::Stay
}

pub(super) fn hints() -> Hints {
    vec![("←→↑↓", "move the border"), ("esc", "done"), ("=", "reset")]
}
