//! Whether a session costs more in a large fleet than in a small one.

use crate::fleet::{ECHO, Fleet, Frontend};
use crate::rounds::{median, samples, timed};
use crate::table::{Row, Unit};
use crate::{Result, processes};

const ROUNDS: usize = 3;
const LISTINGS: usize = 21;
const FIGURES: [(&str, Unit); 3] =
    [("`new` and `spawn`", Unit::Seconds), ("`ls`", Unit::Seconds), ("Memory", Unit::Bytes)];

pub fn rows() -> Result<Vec<Row>> {
    let [large, small] = samples(ROUNDS, [200, 20], figures_per_session)?;
    let row = |(index, (name, unit)): (usize, (&str, Unit))| {
        let [large, small] = [&large, &small].map(|all| median(all.iter().map(|it| it[index])));
        Row::new(&format!("{name} per session, at 200"), unit, large, ("at 20", small)).at_most(1.5)
    };
    Ok(FIGURES.into_iter().enumerate().map(row).collect())
}

fn figures_per_session(sessions: usize) -> Result<[f64; 3]> {
    let mut fleet = Fleet::new(Frontend::Tui)?;
    let start = timed(|| fleet.start(sessions, ECHO))?;
    let listings = (0..LISTINGS).map(|_| timed(|| fleet.sandbox.run("muster ls")));
    let listing = median(listings.collect::<Result<Vec<_>>>()?);
    let _window = fleet.open()?;
    let memory = processes::proportional_memory(&fleet.processes()?)?;
    Ok([start, listing, memory].map(|total| total / sessions as f64))
}
