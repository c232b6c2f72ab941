//! Recordings as asciicast v2: a header, then one line for each output or resize.
//!
//! Every line is valid UTF-8, wherever the program's output was split, and times never go back.

use std::path::PathBuf;

use muster_events::Timestamp;
use serde_json::{Value, json};

use super::{Entry, read, redraw};
use crate::Size;

/// What a run starts from, whatever the one before it left.
const RESET: &str = "\x1bc";

/// The lines for these runs, one run after another. There are none if nothing was recorded.
pub fn asciicast(runs: Vec<PathBuf>, title: String) -> impl Iterator<Item = Value> {
    let entries = runs.into_iter().flat_map(|run| read(&run).enumerate());
    let mut cast = None;
    entries.flat_map(move |(index, (at, entry))| match (&mut cast, entry) {
        (None, Entry::Screen(screen)) => {
            let Size { columns, rows } = screen.size();
            let header = json!({
                "version": 2, "width": columns, "height": rows, "timestamp": at.0 / 1000,
                "title": title, "env": {"TERM": "xterm-256color"},
            });
            let begun = Cast { start: at, at, size: screen.size(), unfinished: Vec::new() };
            vec![header, cast.insert(begun).event("o", redraw(&screen))]
        }
        (None, _) => Vec::new(),
        (Some(cast), entry) => cast.take(at, entry, index == 0),
    })
}

struct Cast {
    start: Timestamp,
    at: Timestamp,
    size: Size,
    /// The first bytes of a character.
    unfinished: Vec<u8>,
}

impl Cast {
    fn take(&mut self, at: Timestamp, entry: Entry, begins_run: bool) -> Vec<Value> {
        self.at = self.at.max(at);
        match entry {
            Entry::Output(bytes) => {
                let text = Some(self.decode(bytes)).filter(|text| !text.is_empty());
                text.map(|text| self.event("o", text)).into_iter().collect()
            }
            Entry::Resize(size) => self.resize(size).into_iter().collect(),
            Entry::Screen(screen) if begins_run => {
                self.unfinished.clear();
                let drawn = self.event("o", format!("{RESET}{}", redraw(&screen)));
                self.resize(screen.size()).into_iter().chain([drawn]).collect()
            }
            // A segment can begin inside an escape sequence, which drawing would break.
            Entry::Screen(screen) => self.resize(screen.size()).into_iter().collect(),
        }
    }

    fn resize(&mut self, size: Size) -> Option<Value> {
        (std::mem::replace(&mut self.size, size) != size)
            .then(|| self.event("r", format!("{}x{}", size.columns, size.rows)))
    }

    fn decode(&mut self, bytes: Vec<u8>) -> String {
        let mut all = std::mem::take(&mut self.unfinished);
        all.extend(bytes);
        let tail = all.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        if std::str::from_utf8(tail).is_err_and(|error| error.error_len().is_none()) {
            self.unfinished = all.split_off(all.len() - tail.len());
        }
        String::from_utf8_lossy(&all).into_owned()
    }

    fn event(&self, code: &str, data: String) -> Value {
        json!([self.at.since(self.start).as_millis() as f64 / 1000.0, code, data])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Emulator;
    use crate::recording::tests::{output, screen, write_segment};

    #[test]
    fn split_characters_are_joined_and_bad_bytes_replaced() {
        let dir = tempfile::tempdir().unwrap();
        let bytes = |bytes: &[u8]| Entry::Output(bytes.to_vec());
        let first = [(5000, screen("")), (5000, bytes(b"a\xe6")), (5100, bytes(b"\xbc"))];
        let resize = Entry::Resize(Size::new(30, 4));
        let second = [(5250, screen("a")), (5250, bytes(b"\xa2\xff")), (4000, resize)];
        write_segment(dir.path(), 0, &first);
        write_segment(dir.path(), 1, &second);
        let lines: Vec<_> = asciicast(vec![dir.path().into()], "s1".into()).collect();
        let header = ["version", "width", "height", "timestamp"].map(|name| &lines[0][name]);
        assert_eq!(json!(header), json!([2, 20, 3, 5]));
        let events = json!([[0.0, "o", "a"], [0.25, "o", "漢\u{fffd}"], [0.25, "r", "30x4"]]);
        assert_eq!(json!(lines[2..]), events);
    }

    #[test]
    fn each_run_starts_from_its_own_screen() {
        let runs = [(); 3].map(|()| tempfile::tempdir().unwrap());
        write_segment(runs[0].path(), 0, &[(0, screen("")), (0, output("\x1b[31mone\r\nrun"))]);
        write_segment(runs[2].path(), 4, &[(10, screen("t")), (10, output("wo"))]);
        let mut emulator = Emulator::new(Size::new(20, 3));
        let paths = runs.iter().map(|run| run.path().into()).collect();
        for line in asciicast(paths, String::new()).skip(1) {
            emulator.feed(line[2].as_str().unwrap().as_bytes());
        }
        assert_eq!(emulator.screen().text().trim_end(), "two");
        assert_eq!(asciicast(vec![runs[1].path().into()], String::new()).count(), 0);
    }
}
