//! What reaches a holder: output, keys and requests. Also the recordings that it leaves.

pub mod holder;
pub mod keys;
pub mod output;
pub mod recording;

use muster_terminal::screen::{Screen, paint};
use muster_terminal::{Asides, Emulator, Size};

/// Nothing in a screen can make the terminal that it is drawn on answer, ring or copy.
fn assert_draws_quietly(screen: &Screen) {
    let (mut drawn, mut terminal) = (String::new(), Emulator::new(Size::new(4, 2)));
    paint::screen(&mut drawn, screen);
    assert_eq!(terminal.feed(drawn.as_bytes()), b"", "{drawn:?}");
    assert_eq!(terminal.take_asides(), Asides::default(), "{drawn:?}");
}
