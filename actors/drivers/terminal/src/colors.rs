//! The colours of the user's terminal, kept for the sessions that start with nobody looking.
//!
//! A program asks once, as it starts. If it is told "dark" and then shown on a light terminal, it
//! draws dark text on dark boxes. Trouble with the file costs only that.

use muster_home::Home;

use crate::folder;
use crate::screen::HostColors;

const FILE: &str = "colors.json";

/// A terminal that has not told its colours leaves the last known ones.
pub fn remember(home: &Home, colors: HostColors) {
    if colors != HostColors::default() {
        let _ = folder::save(&home.state_dir().join(FILE), &colors);
    }
}

pub fn remembered(home: &Home) -> HostColors {
    folder::load(&home.state_dir().join(FILE)).unwrap_or_default()
}
