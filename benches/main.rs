//! muster beside its baselines: `cargo bench [-- TOPIC...]`. docs/performance.md has the method.
//!
//! `MUSTER_BENCH_BINARY` names another `muster` to measure than the one just built.

mod appends;
mod drain;
mod echo;
mod fleet;
mod idle;
mod listing;
mod log;
mod long_log;
mod memory;
mod processes;
mod rounds;
mod sandbox;
mod scale;
mod table;
mod usage;
mod window;
mod worktrees;

use std::process::ExitCode;

use crate::table::Row;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Topic = (&'static str, fn() -> Result<Vec<Row>>);

const TOPICS: [Topic; 12] = [
    ("echo", echo::at_rest),
    ("flood", echo::under_flood),
    ("drain", drain::rows),
    ("memory", memory::rows),
    ("idle", idle::rows),
    ("listing", listing::rows),
    ("appends", appends::rows),
    ("scale", scale::rows),
    ("worktrees", worktrees::rows),
    ("usage", usage::rows),
    // Last, since making their logs leaves this process large, and `worktrees` times its forks.
    ("start", log::start),
    ("log", log::rows),
];

fn main() -> ExitCode {
    // Cargo adds `--bench`.
    let arguments: Vec<_> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let names = TOPICS.map(|(name, _)| name);
    let outcome = match &arguments[..] {
        [flag, work, folder] if flag == long_log::BARE_SLED => {
            long_log::be_bare_sled(work, folder).map(|()| true)
        }
        _ => match arguments.iter().find(|it| !names.contains(&it.as_str())) {
            Some(unknown) => {
                Err(format!("There is no topic {unknown:?}. Choose from: {}", names.join(" "))
                    .into())
            }
            None => measure(|name| arguments.is_empty() || arguments.iter().any(|it| it == name)),
        },
    };
    match outcome.inspect_err(|error| eprintln!("{error}")) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) | Err(_) => ExitCode::FAILURE,
    }
}

/// Whether every topic ran and every bound held.
fn measure(is_wanted: impl Fn(&str) -> bool) -> Result<bool> {
    processes::take_charge()?;
    let (mut rows, mut all_ran) = (Vec::new(), true);
    let load = std::fs::read_to_string("/proc/loadavg")?;
    for (name, topic) in TOPICS.into_iter().filter(|(name, _)| is_wanted(name)) {
        eprint!("{name} ");
        let (start, outcome) = (std::time::Instant::now(), topic());
        all_ran &= outcome.is_ok();
        match outcome {
            Ok(found) => {
                eprintln!(" {} s", start.elapsed().as_secs());
                rows.extend(found.into_iter().map(|row| (name, row)));
            }
            Err(error) => eprintln!(" FAILED: {error}"),
        }
    }
    table::print(&rows);
    println!("\nLoad average beforehand: {}", load.split(' ').next().unwrap_or_default());
    Ok(all_ran && rows.iter().all(|(_, row)| row.holds()))
}
