//! Values as people type them: texts, answers, names, durations and points in time.

use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use jiff::Zoned;
use muster_client::{Problem, Since};
use muster_events::limits::PROMPT_BYTES_MAX;

/// The text of a file, or of standard input for `-` or none. `what` is its name in errors.
pub fn text_from(
    file: Option<&Path>,
    what: &str,
    bytes_max: usize,
    if_too_long: &str,
) -> Result<String, Problem> {
    let file = file.filter(|path| *path != Path::new("-"));
    if file.is_none() && io::stdin().is_terminal() {
        crate::output::aside(&format!("Type the {what}, then press Ctrl-D on a line of its own."));
    }
    let name = file.map_or("standard input".into(), Path::to_string_lossy);
    let refuse = |cause: &dyn std::fmt::Display, hint: &str| {
        Problem::new(format!("Cannot read the {what} from {name}")).because(cause).hint(hint)
    };
    // UTF-16 may take twice the bytes of the text that it becomes.
    let read_max = 2 * bytes_max + 2;
    let mut bytes = Vec::new();
    let read =
        |source: &mut dyn Read, bytes: &mut _| source.take(read_max as u64 + 1).read_to_end(bytes);
    match file {
        Some(path) => File::open(path).and_then(|mut file| read(&mut file, &mut bytes)),
        None => read(&mut io::stdin(), &mut bytes),
    }
    .map_err(|error| refuse(&error, "Check the path."))?;
    match muster_home::decode_text(&bytes) {
        Some(text) if text.len() <= bytes_max && bytes.len() <= read_max => Ok(text),
        None if bytes.len() <= read_max => Err(refuse(&"it is not text", "Save it as UTF-8.")),
        _ => Err(refuse(&format!("it is longer than {} KiB", bytes_max >> 10), if_too_long)),
    }
}

pub fn prompt_from(file: Option<&Path>) -> Result<String, Problem> {
    text_from(
        file,
        "prompt",
        PROMPT_BYTES_MAX,
        "Save it in a file, and tell the agent to read that.",
    )
}

/// In lower case. It is empty at the end of the input.
pub fn answer_to(question: &str) -> String {
    crate::output::ask(question);
    let mut answer = String::new();
    let _ = io::stdin().read_line(&mut answer);
    answer.trim().to_lowercase()
}

pub fn is_yes(answer: &str) -> bool {
    matches!(answer, "y" | "yes")
}

/// Takes any of `all` by its name, for a type that clap does not know.
pub fn one_of<T: Copy + Send + Sync>(
    all: &'static [T],
    name: fn(T) -> &'static str,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(all.iter().copied().map(name)).try_map(move |given| {
        all.iter().copied().find(|it| name(*it) == given).ok_or("no such value")
    })
}

/// Seconds, or a duration such as `5m`.
pub fn timeout(text: &str) -> Result<Duration, String> {
    let duration = match text.parse::<f64>() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => text.parse::<jiff::SignedDuration>().ok().and_then(|d| d.try_into().ok()),
    };
    duration.ok_or_else(|| "give a number of seconds, or a duration such as 5m".to_owned())
}

pub fn deadline(timeout: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(timeout?)
}

pub fn since(text: &str) -> Result<Since, String> {
    Since::parse(text, &Zoned::now()).ok_or_else(|| {
        "give a record number, a time such as 09:30 or 2026-12-25T09:30:00Z, or an age such as 10m".to_owned()
    })
}

#[cfg(test)]
mod tests {
    use jiff::civil;
    use jiff::tz::{TimeZone, offset};

    use super::*;

    #[test]
    fn a_point_is_a_number_a_time_or_an_age() {
        let now =
            civil::date(2026, 12, 25).at(9, 30, 0, 0).to_zoned(TimeZone::fixed(offset(1))).unwrap();
        let point = |text| match Since::parse(text, &now) {
            Some(Since::Seq(seq)) => format!("#{seq}"),
            Some(Since::Time(time)) => time.to_string(),
            None => "none".to_owned(),
        };
        for (text, expected) in [
            ("41", "#41"),
            ("10m", "2026-12-25T08:20:00.000Z"),
            ("2 hours ago", "2026-12-25T06:30:00.000Z"),
            ("7d", "2026-12-18T08:30:00.000Z"),
            ("09:00", "2026-12-25T08:00:00.000Z"),
            ("9:05", "2026-12-25T08:05:00.000Z"),
            ("3am", "2026-12-25T02:00:00.000Z"),
            ("3:15 pm", "2026-12-24T14:15:00.000Z"),
            ("now", "2026-12-25T08:30:00.000Z"),
            ("yesterday", "2026-12-24T08:30:00.000Z"),
            ("23:00", "2026-12-24T22:00:00.000Z"),
            ("2026-12-01", "2026-11-30T23:00:00.000Z"),
            ("2026-12-01 10:00", "2026-12-01T09:00:00.000Z"),
            ("2026-12-01T10:00:00.120Z", "2026-12-01T10:00:00.120Z"),
            ("soon", "none"),
        ] {
            assert_eq!(point(text), expected, "{text}");
        }
    }

    #[test]
    fn a_timeout_is_never_negative_or_endless() {
        assert_eq!(timeout("1.5"), Ok(Duration::from_millis(1500)));
        assert_eq!(timeout("5m"), Ok(Duration::from_secs(300)));
        assert!(["-1", "inf", "NaN", "", "-5m"].iter().all(|text| timeout(text).is_err()));
    }
}
