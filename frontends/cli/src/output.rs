//! Everything that the command line prints. Text from outside loses its control characters here.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::mpsc;
use std::time::Duration;

use jiff::tz::TimeZone;
use muster_client::{AgentState, Problem, PublicRecord};
pub use muster_events::count;
use muster_events::printable;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

/// Work that takes longer than this says what it is doing.
const SLOW: Duration = Duration::from_millis(700);

#[derive(Clone, Copy)]
pub enum Tone {
    Plain,
    Heading,
    Faint,
    Good,
    Removed,
    Busy,
    NeedsYou,
    Bad,
}

impl Tone {
    pub fn of(state: AgentState) -> Self {
        match state {
            AgentState::Idle => Self::Good,
            AgentState::Working | AgentState::Starting => Self::Busy,
            AgentState::Waiting | AgentState::Limited | AgentState::Unknown => Self::NeedsYou,
            AgentState::Failed => Self::Bad,
            AgentState::Exited => Self::Faint,
        }
    }

    fn paint(self, text: &str, stream: &impl IsTerminal) -> String {
        if stream.is_terminal() { self.colour(text) } else { text.to_owned() }
    }

    /// For a reader that shows colours though it is no terminal, such as a status line.
    pub fn colour(self, text: &str) -> String {
        let code = match self {
            Self::Plain => return text.to_owned(),
            Self::Heading => "1",
            Self::Faint => "2",
            Self::Good => "32",
            Self::Removed => "31",
            Self::Busy => "36",
            Self::NeedsYou => "1;33",
            Self::Bad => "1;31",
        };
        let is_unwanted = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
            || std::env::var_os("TERM").is_some_and(|term| term == "dumb");
        if is_unwanted { text.to_owned() } else { format!("\x1b[{code}m{text}\x1b[0m") }
    }
}

pub fn line(text: &str) -> Result<(), Problem> {
    write(&printable(text))
}

/// One line, of pieces that each have their own tone.
pub fn spans<'a>(pieces: impl IntoIterator<Item = (&'a str, Tone)>) -> Result<(), Problem> {
    let paint = |(text, tone): (&str, Tone)| tone.paint(&printable(text), &io::stdout());
    write(&pieces.into_iter().map(paint).collect::<String>())
}

pub fn json(value: &impl Serialize) -> Result<(), Problem> {
    let json = serde_json::to_string(value)
        .map_err(|error| Problem::new("Cannot print JSON").because(error))?;
    // JSON lets DEL and the C1 controls stand in a string, and terminals obey some of them.
    let mut escaped = String::with_capacity(json.len());
    for character in json.chars() {
        match character.is_control() {
            true => escaped.push_str(&format!("\\u{:04x}", u32::from(character))),
            false => escaped.push(character),
        }
    }
    write(&escaped)
}

/// Unlike [`json`], carries on when nobody is reading.
pub fn json_if_read(value: &impl Serialize) {
    let _ = serde_json::to_string(value).map(|text| writeln!(io::stdout(), "{text}"));
}

/// One line as it is, for JSON and for text that has been made printable and then coloured.
pub fn write(text: &str) -> Result<(), Problem> {
    bytes(format!("{text}\n").as_bytes())
}

/// Exactly these, for a file or another program.
pub fn bytes(bytes: &[u8]) -> Result<(), Problem> {
    match io::stdout().write_all(bytes) {
        // The reader has what it wanted.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        written => written.map_err(|error| Problem::new("Cannot write the output").because(error)),
    }
}

/// One cell of a table.
pub struct Cell(String, Tone);

pub fn cell(text: impl Display) -> Cell {
    toned(text, Tone::Plain)
}

pub fn toned(text: impl Display, tone: Tone) -> Cell {
    Cell(printable(&text.to_string()).replace(['\n', '\t'], " "), tone)
}

pub fn table<const N: usize>(headings: [&str; N], rows: Vec<[Cell; N]>) -> Result<(), Problem> {
    let rows: Vec<_> =
        [headings.map(|heading| toned(heading, Tone::Heading))].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].0.width()).max().unwrap_or(0)
    });
    rows.iter().try_for_each(|row| {
        let padded = row.iter().zip(widths).map(|(Cell(text, tone), width)| {
            tone.paint(text, &io::stdout()) + &" ".repeat(width - text.width() + 2)
        });
        write(padded.collect::<String>().trim_end())
    })
}

pub fn problem(problem: &Problem) {
    labelled("Error:", Tone::Bad, &problem.message);
    problem.causes.iter().for_each(|cause| labelled("Caused by:", Tone::Heading, cause));
    problem.hint.iter().for_each(|hint| labelled("Hint:", Tone::Busy, hint));
}

/// Prints all but the last, which becomes the command's error and decides its exit code.
pub fn problems(mut problems: Vec<Problem>) -> Result<(), Problem> {
    let last = problems.pop();
    problems.iter().for_each(problem);
    last.map_or(Ok(()), Err)
}

pub fn warning(text: &impl Display) {
    labelled("Warning:", Tone::NeedsYou, &text.to_string());
}

fn labelled(label: &str, tone: Tone, text: &str) {
    let _ = writeln!(io::stderr(), "{} {}", tone.paint(label, &io::stderr()), printable(text));
}

/// A word for a person who is watching. Scripts are not told.
pub fn aside(text: &str) {
    if io::stderr().is_terminal() {
        let _ = writeln!(io::stderr(), "{}", Tone::Faint.paint(&printable(text), &io::stderr()));
    }
}

pub fn ask(question: &str) {
    let _ = write!(io::stderr(), "{}", printable(question));
}

/// Rewrites one line on a terminal. An empty text clears it.
pub fn progress(text: &str) {
    if io::stderr().is_terminal() {
        let _ = write!(io::stderr(), "\r\x1b[K{}", printable(text));
    }
}

/// Shows `doing` while `work` takes long.
pub fn patiently<T>(doing: &str, work: impl FnOnce() -> T) -> T {
    let (done, finished) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if finished.recv_timeout(SLOW) == Err(mpsc::RecvTimeoutError::Timeout) {
                progress(doing);
                let _ = finished.recv();
                progress("");
            }
        });
        let result = work();
        drop(done);
        result
    })
}

pub fn record_line(record: &PublicRecord, zone: &TimeZone) -> String {
    let PublicRecord { seq, origin, kind, .. } = record;
    let rest = format!("{} {}", record.subject(), record.details());
    format!("{seq:>5} {} {origin:<6} {kind:<23} {}", record.at.date_and_clock(zone), rest.trim())
}

/// With commas between.
pub fn listed(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// `0`, `12 KiB`, `3.4 MiB`, `1 GiB`.
pub fn size(bytes: u64) -> String {
    let (shift, unit) = match bytes >> 20 {
        _ if bytes == 0 => return "0".to_owned(),
        0 => return format!("{} KiB", bytes.div_ceil(1024)),
        1..1024 => (20, "MiB"),
        _ => (30, "GiB"),
    };
    let number = format!("{:.1}", bytes as f64 / f64::from(1_u32 << shift));
    format!("{} {unit}", number.trim_end_matches(".0"))
}
