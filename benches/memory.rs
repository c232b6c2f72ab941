//! What full scrollbacks weigh.

use crate::fleet::{Fleet, Frontend};
use crate::rounds::medians;
use crate::table::{Row, Unit};
use crate::{Result, processes};

const ROUNDS: usize = 3;
const SESSIONS: usize = 50;

pub fn rows() -> Result<Vec<Row>> {
    let [muster, tmux] = medians(ROUNDS, [Frontend::Tui, Frontend::Tmux], |frontend| {
        let mut fleet = Fleet::new(frontend)?;
        fleet.start_full(SESSIONS)?;
        let _window = fleet.open()?;
        processes::proportional_memory(&fleet.processes()?)
    })?;
    let work = "Memory of 50 sessions with 10,000 lines each";
    Ok(vec![Row::new(work, Unit::Bytes, muster, ("tmux", tmux)).at_most(0.4)])
}
