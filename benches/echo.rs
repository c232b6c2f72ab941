//! From a key's byte to its echo, at rest and while other sessions flood.

use std::time::{Duration, Instant};

use crate::fleet::{ECHO, Fleet, Frontend, plain_text};
use crate::rounds::{median, samples, timed};
use crate::table::{Row, Unit};
use crate::{Result, processes};

const ROUNDS: usize = 9;
const KEYS: usize = 100;
const KEY_PAUSE: Duration = Duration::from_millis(10);
/// No frontend's own text or escape sequence has it.
const KEY: u8 = b'_';
const FLOODS: usize = 4;

/// What one frontend did while the keys were typed.
#[derive(Clone, Copy)]
struct Typing {
    echo_seconds: f64,
    drained_bytes_per_second: f64,
}

pub fn at_rest() -> Result<Vec<Row>> {
    Ok(echo_rows("Keystroke to echo", measure(0)?, [1.1, 1.5]))
}

pub fn under_flood() -> Result<Vec<Row>> {
    let sides = measure(FLOODS)?;
    let mut rows = echo_rows("The same while four sessions flood", sides, [0.3, 0.3]);
    let [_, tui, tmux] = sides.map(|it| it.drained_bytes_per_second);
    rows.push(Row::new("What those print in a second of typing", Unit::Bytes, tui, ("tmux", tmux)));
    Ok(rows)
}

fn echo_rows(work: &str, sides: [Typing; 3], bounds: [f64; 2]) -> Vec<Row> {
    let [attach, tui, tmux] = sides.map(|it| it.echo_seconds);
    let row = |way, time| Row::new(&format!("{work}, {way}"), Unit::Seconds, time, ("tmux", tmux));
    vec![row("`attach`", attach).at_most(bounds[0]), row("TUI", tui).at_most(bounds[1])]
}

/// The medians of `attach`, the TUI and tmux.
fn measure(floods: usize) -> Result<[Typing; 3]> {
    let text = plain_text(|_, bytes| bytes < 5_000_000);
    let sides = [Frontend::Attach, Frontend::Tui, Frontend::Tmux];
    let rounds = samples(ROUNDS, sides, |frontend| {
        let mut fleet = Fleet::new(frontend)?;
        std::fs::write(fleet.sandbox.home.join("text"), &text)?;
        fleet.start(1, ECHO)?;
        fleet.start(floods, "while cat ~/text; do :; done")?;
        let mut window = fleet.open()?;
        let readers = fleet.processes()?;
        let (read_before, start) = (processes::bytes_read(&readers)?, Instant::now());
        let mut times = Vec::new();
        for _ in 0..KEYS {
            window.pause(KEY_PAUSE)?;
            times.push(timed(|| window.press(KEY).and_then(|()| window.wait_for(KEY)))?);
        }
        let drained = processes::bytes_read(&readers)? - read_before;
        let drained_bytes_per_second = drained / start.elapsed().as_secs_f64();
        if processes::running(&fleet.sandbox.program("sh").canonicalize()?).len() < floods {
            return Err("a flood has ended".into());
        }
        Ok(Typing { echo_seconds: median(times), drained_bytes_per_second })
    })?;
    Ok(rounds.map(|all| Typing {
        echo_seconds: median(all.iter().map(|it| it.echo_seconds)),
        drained_bytes_per_second: median(all.iter().map(|it| it.drained_bytes_per_second)),
    }))
}
