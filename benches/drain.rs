//! How long a large `cat` takes in the session that shows.

use std::fs;
use std::path::Path;

use crate::Result;
use crate::fleet::{Fleet, Frontend, plain_text};
use crate::rounds::{medians, timed};
use crate::table::{Row, Unit};

const ROUNDS: usize = 5;
const BYTES: usize = 50_000_000;
/// Shows [`crate::fleet::READY`], waits for Enter, and ends with [`DONE`].
const SCRIPT: &str = "printf '\\136'; read line; cat ~/text; printf '\\137'; exec cat";
const DONE: u8 = b'_';
/// Less than this would mean that recording was off, or had paused.
const RECORDED_BYTES_MIN: u64 = 10_000_000;

pub fn rows() -> Result<Vec<Row>> {
    let text = plain_text(|_, bytes| bytes < BYTES);
    let sides = [Frontend::Attach, Frontend::Tui, Frontend::Tmux];
    let [attach, tui, tmux] = medians(ROUNDS, sides, |frontend| {
        let mut fleet = Fleet::new(frontend)?;
        fs::write(fleet.sandbox.home.join("text"), &text)?;
        fleet.start(1, SCRIPT)?;
        let mut window = fleet.open()?;
        let time = timed(|| window.press(b'\r').and_then(|()| window.wait_for(DONE)))?;
        let terminals = fleet.sandbox.state().join("terminals");
        if frontend != Frontend::Tmux && recorded_bytes(&terminals) < RECORDED_BYTES_MIN {
            return Err("the output was not recorded".into());
        }
        Ok(time)
    })?;
    let row = |way, time| {
        let work = format!("Drain 50 MB, recording, {way}");
        Row::new(&work, Unit::Seconds, time, ("tmux", tmux)).at_most(0.9)
    };
    Ok(vec![row("`attach`", attach), row("TUI", tui)])
}

fn recorded_bytes(path: &Path) -> u64 {
    if path.extension().is_some_and(|it| it == "recording") {
        return path.metadata().map_or(0, |it| it.len());
    }
    fs::read_dir(path).into_iter().flatten().flatten().map(|it| recorded_bytes(&it.path())).sum()
}
