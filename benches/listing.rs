//! The two commands that are run most, from start to exit.

use std::fs;

use crate::Result;
use crate::fleet::{ECHO, Fleet, Frontend};
use crate::rounds::{medians, timed};
use crate::sandbox::output_of;
use crate::table::{Row, Unit};

const ROUNDS: usize = 201;
const SESSIONS: usize = 50;
const FILES: usize = 1000;

#[derive(Clone, Copy)]
enum Side {
    Ls,
    Report,
    Tmux,
}

pub fn rows() -> Result<Vec<Row>> {
    let (mut ours, mut theirs) =
        (Fleet::with_files(Frontend::Tui, FILES)?, Fleet::new(Frontend::Tmux)?);
    ours.start(1, &format!("printf %s \"$MUSTER_TERMINAL\" > ~/terminal; {ECHO}"))?;
    ours.start(SESSIONS - 1, ECHO)?;
    theirs.start(SESSIONS, ECHO)?;
    ours.sandbox.start_sleepers()?;
    rustix::fs::sync();
    let terminal = fs::read_to_string(ours.sandbox.home.join("terminal"))?;
    let list = |fleet: &Fleet, line| match fleet.sandbox.run(line)?.lines().count() {
        SESSIONS.. => Ok(()),
        count => Err(format!("`{line}` printed {count} lines").into()),
    };
    // Each report is news, and so is logged.
    let mut states = ["working", "idle"].into_iter().cycle();
    let [ls, report, tmux] = medians(ROUNDS, [Side::Ls, Side::Report, Side::Tmux], |side| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        timed(|| match side {
            Side::Ls => list(&ours, "muster ls"),
            Side::Tmux => list(&theirs, "tmux list-panes -a"),
            Side::Report => {
                let mut report = ours.sandbox.command("muster report");
                output_of(report.args(states.next()).env("MUSTER_TERMINAL", &terminal)).map(drop)
            }
        })
    })?;
    // `report` exits 0 whatever happens.
    if ours.sandbox.run("muster log --type session.state_changed")?.lines().count() < ROUNDS / 2 {
        return Err("the reports did not reach the log".into());
    }
    let row = |work, time| Row::new(work, Unit::Seconds, time, ("`tmux list-panes -a`", tmux));
    Ok(vec![row("`ls` with 50 sessions", ls).at_most(2.0), row("`report`", report).at_most(2.0)])
}
