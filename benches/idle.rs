//! What a quiet fleet costs, on a machine with many other processes.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::fleet::{Fleet, Frontend};
use crate::rounds::timed;
use crate::table::{Row, Unit};
use crate::{Result, processes};

const SESSIONS: usize = 50;
/// Lets the daemon finish what the TUI asks for as it opens.
const SETTLE_PAUSE: Duration = Duration::from_secs(3);
const STEPS: u32 = 10;
const SPAN: Duration = Duration::from_secs(60);

/// A total and no median, which would hide work that is done now and then.
pub fn rows() -> Result<Vec<Row>> {
    let mut fleet = Fleet::new(Frontend::Tui)?;
    fleet.start_full(SESSIONS)?;
    fleet.sandbox.start_sleepers()?;
    let mut window = fleet.open()?;
    window.pause(SETTLE_PAUSE)?;
    let before = cpu_seconds(&fleet)?;
    let span = timed(|| {
        (0..STEPS).try_for_each(|_| window.pause(SPAN / STEPS).inspect(|()| eprint!(".")))
    })?;
    let used = |(pid, after): (u32, f64)| after - before.get(&pid).unwrap_or(&0.0);
    let used = cpu_seconds(&fleet)?.into_iter().map(used).sum();
    let work = "CPU time with 50 quiet sessions and the TUI";
    Ok(vec![Row::new(work, Unit::Seconds, used, ("one core", span)).at_most(0.001)])
}

fn cpu_seconds(fleet: &Fleet) -> Result<BTreeMap<u32, f64>> {
    fleet.processes()?.into_iter().map(|pid| Ok((pid, processes::cpu_seconds(pid)?))).collect()
}
