//! What a long log costs: to start on, to look into, and to read whole.

use std::fs;
use std::process::Stdio;
use std::time::Duration;

use crate::long_log::{Log, OPEN, READ};
use crate::rounds::{medians, timed};
use crate::table::{MEGABYTE, Row, Unit};
use crate::{Result, processes};

const LONG: u64 = 1_000_000;
const SHORT: u64 = 10_000;
const STARTS: usize = 9;
const LOOKS: usize = 201;
/// What a command's memory beyond sled's may grow by: 17 bytes a record, less than any copy takes.
const GROWTH_MAX: f64 = 17.0 * MEGABYTE;
/// `log --since` asks for this many of the latest records.
const RECENT_RECORDS: u64 = 100;

type Arguments = fn(&Log, &mut fastrand::Rng) -> String;

const CASES: [(&str, Arguments); 4] = [
    ("replay --at SEQ", |log, random| format!("replay --at {}", random.u64(1..=log.records))),
    ("replay --at TIME", |log, random| {
        format!("replay --at {}", log.time_of(random.u64(1..=log.records)))
    }),
    ("why SEQ", |log, random| format!("why {}", random.u64(1..=log.records))),
    ("log --since TIME", |log, _| {
        format!("log --since {}", log.time_of(log.records - RECENT_RECORDS))
    }),
];

pub fn start() -> Result<Vec<Row>> {
    let log = Log::generate(LONG)?;
    let [muster, sled] = medians(STARTS, [true, false], |is_muster| {
        // sled has more to do after a write, so both find the log as a daemon leaves it.
        log.sandbox.run("muster daemon start")?;
        log.stop_daemon()?;
        if is_muster { timed(|| log.sandbox.run("muster ls")) } else { log.bare_sled(OPEN) }
    })?;
    let work = "Daemon start to the first answer, a million records";
    Ok(vec![Row::new(work, Unit::Seconds, muster, ("opening them in sled", sled)).at_most(2.0)])
}

pub fn rows() -> Result<Vec<Row>> {
    let logs = [&Log::generate(LONG)?, &Log::generate(SHORT)?];
    let (mut random, mut rows) = (fastrand::Rng::with_seed(1), Vec::new());
    for (name, arguments) in CASES {
        let [long, short] = medians(LOOKS, logs, |log| {
            let line = format!("muster --json {}", arguments(log, &mut random));
            timed(|| log.sandbox.run(&line))
        })?;
        let work = format!("`{name}`, a million records");
        rows.push(Row::new(&work, Unit::Seconds, long, ("10,000", short)).at_most(2.0));
    }
    let sled = |log: &Log| log.stop_daemon().and_then(|()| log.bare_sled(READ));
    let sled_growth = sled(logs[0])? - sled(logs[1])?;
    for name in ["log verify", "log export", "log export --redact"] {
        let (long, short) = (peak_memory(logs[0], name)?, peak_memory(logs[1], name)?);
        let work = format!("`{name}`, peak memory, a million records");
        let allowed = ("at 10,000, plus sled's growth and 17 MB", short + sled_growth + GROWTH_MAX);
        rows.push(Row::new(&work, Unit::Bytes, long, allowed).at_most(1.0));
    }
    Ok(rows)
}

/// Of a fresh daemon and of the client, during one command.
fn peak_memory(log: &Log, arguments: &str) -> Result<f64> {
    log.sandbox.run("muster daemon restart")?;
    let daemon = fs::read_to_string(log.sandbox.state().join("daemon.lock"))?.trim().parse()?;
    let mut command = log.sandbox.command(&format!("muster --json {arguments}"));
    let (mut child, mut client) = (command.stdout(Stdio::null()).spawn()?, 0.0);
    loop {
        client = processes::peak_memory(child.id()).unwrap_or(client);
        match child.try_wait()? {
            Some(status) if status.success() => return Ok(processes::peak_memory(daemon)? + client),
            Some(status) => return Err(format!("muster {arguments}: {status}").into()),
            None => std::thread::sleep(Duration::from_millis(5)),
        }
    }
}
