//! Runs the real `muster` in a world of its own, and leaves no process behind.

mod bus;
pub mod collector;
#[cfg(target_os = "linux")]
pub mod disk;
pub mod files;
mod fleet;
mod git;
mod github;
mod hosted;
pub mod http;
mod invocation;
pub mod process;
mod pty;
mod session;
pub mod transcripts;
mod wire;

use std::time::{Duration, Instant};

use serde_json::Value;

pub use bus::Bus;
pub use fleet::Fleet;
pub use github::Github;
pub use invocation::{Invocation, Running};
pub use pty::Pty;
pub use session::Session;
pub use wire::Wire;

/// Nothing takes this long, even on a machine that is doing much else.
pub const DEADLINE: Duration = Duration::from_secs(120);

/// Asks `probe` again and again, less and less often. `None` once the deadline has passed.
pub fn poll<T>(mut probe: impl FnMut() -> Option<T>) -> Option<T> {
    let start = Instant::now();
    loop {
        let was_late = start.elapsed() > DEADLINE;
        match probe() {
            None if !was_late => {}
            found => return found,
        }
        let pause = start.elapsed() / 4;
        std::thread::sleep(pause.clamp(Duration::from_millis(10), Duration::from_millis(500)));
    }
}

#[track_caller]
pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("{value} is not a string")).to_owned()
}

#[track_caller]
pub fn number(value: &Value) -> u64 {
    value.as_u64().unwrap_or_else(|| panic!("{value} is not a number"))
}

#[track_caller]
pub fn items(value: &Value) -> Vec<Value> {
    value.as_array().unwrap_or_else(|| panic!("{value} is not an array")).clone()
}

/// The whole lines only, since the last may still be on its way.
#[track_caller]
pub fn json_lines(lines: &str) -> Vec<Value> {
    let whole = lines.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|e| panic!("{e} in {line:?}"));
    whole.map(parse).collect()
}

#[track_caller]
pub fn seqs(records: &[Value]) -> Vec<u64> {
    records.iter().map(|record| number(&record["seq"])).collect()
}

#[track_caller]
pub fn assert_mentions(said: &str, parts: &[&str]) {
    for part in parts {
        assert!(said.contains(part), "{part:?} is missing from:\n{said}");
    }
}
