//! From a key's byte to its echo, at rest and while other sessions flood.

use std::time::Duration;

use crate::fleet::{ECHO, Fleet, Frontend, plain_text};
use crate::rounds::{median, medians, timed};
use crate::table::{Row, Unit};
use crate::{Result, processes};

const ROUNDS: usize = 9;
const KEYS: usize = 100;
const KEY_PAUSE: Duration = Duration::from_millis(10);
/// No frontend's own text or escape sequence has it.
const KEY: u8 = b'_';
const FLOODS: usize = 4;

pub fn at_rest() -> Result<Vec<Row>> {
    rows("Keystroke to echo", 0, [1.1, 1.5])
}

pub fn under_flood() -> Result<Vec<Row>> {
    rows("The same while four sessions flood", FLOODS, [0.3, 0.3])
}

fn rows(work: &str, floods: usize, bounds: [f64; 2]) -> Result<Vec<Row>> {
    let text = plain_text(|_, bytes| bytes < 5_000_000);
    let sides = [Frontend::Attach, Frontend::Tui, Frontend::Tmux];
    let [attach, tui, tmux] = medians(ROUNDS, sides, |frontend| {
        let mut fleet = Fleet::new(frontend)?;
        std::fs::write(fleet.sandbox.home.join("text"), &text)?;
        fleet.start(1, ECHO)?;
        fleet.start(floods, "while cat ~/text; do :; done")?;
        let mut window = fleet.open()?;
        let mut times = Vec::new();
        for _ in 0..KEYS {
            window.pause(KEY_PAUSE)?;
            times.push(timed(|| window.press(KEY).and_then(|()| window.wait_for(KEY)))?);
        }
        if processes::running(&fleet.sandbox.program("sh").canonicalize()?).len() < floods {
            return Err("a flood has ended".into());
        }
        Ok(median(times))
    })?;
    let row = |way, time| Row::new(&format!("{work}, {way}"), Unit::Seconds, time, ("tmux", tmux));
    Ok(vec![row("`attach`", attach).at_most(bounds[0]), row("TUI", tui).at_most(bounds[1])])
}
