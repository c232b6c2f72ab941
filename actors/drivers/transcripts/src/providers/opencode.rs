//! OpenCode and Kilo, which share a schema and edit their rows in place.

use std::path::Path;
use std::time::Duration;

use muster_events::{Timestamp, Tokens};
use rusqlite::Connection;

use super::{About, Database, Provider};
use crate::activity::Step;
use crate::database::{bytes, text};
use crate::json::{Json, Parser};
use crate::reading::{Naming, Reading};
use crate::text::words;
use crate::transcript::Source;
use crate::turn::Turn;

pub struct OpenCode(About);

pub static OPENCODE: OpenCode = OpenCode(About {
    agent: "opencode",
    roots: &[
        ("OPENCODE_DATA_DIR", ""),
        ("OPENCODE_DB", ".."),
        ("XDG_DATA_HOME", "opencode"),
        ("~", ".local/share/opencode"),
    ],
    subfolders: &[("", 1)],
    resume: &["opencode", "-s", "{}"],
});

pub static KILO: OpenCode = OpenCode(About {
    agent: "kilo",
    roots: &[("KILO_DATA_DIR", ""), ("XDG_DATA_HOME", "kilo"), ("~", ".local/share/kilo")],
    subfolders: &[("", 1)],
    resume: &["kilo", "--session={}"],
});

/// A session's own time can lag behind that of its parts, though not by this much.
const LAG_MAX: Duration = Duration::from_secs(24 * 60 * 60);

const FINGERPRINTS: &str = "
    SELECT id, time_updated
        || (SELECT ' ' || count(*) || ' ' || total(time_updated) FROM message WHERE session_id = s.id)
        || (SELECT ' ' || count(*) || ' ' || total(time_updated) FROM part WHERE session_id = s.id)
    FROM session s WHERE time_updated + ?1 >= ?2";

impl Provider for OpenCode {
    fn about(&self) -> About {
        self.0
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        parts.last()?.strip_suffix(".db")?.strip_prefix(self.0.agent)?;
        Some(Source::database(path, &OPENCODE))
    }
}

impl Database for OpenCode {
    fn list(&self, db: &Connection, since: Timestamp) -> rusqlite::Result<Vec<(String, String)>> {
        let mut rows = db.prepare(FINGERPRINTS)?;
        let bounds = [LAG_MAX.as_millis() as i64, since.0];
        rows.query_map(bounds, |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    fn read(&self, db: &Connection, reading: &mut Reading) -> rusqlite::Result<()> {
        let id = reading.id.clone();
        let time = |row: &rusqlite::Row, column| row.get(column).ok().map(Timestamp);
        db.query_row("SELECT * FROM session WHERE id = ?", [&id], |row| {
            reading.at(time(row, "time_created"));
            (reading.parent, reading.cwd) = (text(row, "parent_id"), text(row, "directory"));
            let title = text(row, "title").filter(|title| !title.starts_with("New session - "));
            reading.name(Naming::Generated, title);
            reading.pulse.compacted = time(row, "time_compacting");
            Ok(())
        })?;
        let mut messages = db.prepare_cached(
            "SELECT id, time_created, data FROM message WHERE session_id = ? ORDER BY 2, 1",
        )?;
        let mut parts = db.prepare_cached(
            "SELECT time_updated, data FROM part WHERE message_id = ? ORDER BY id",
        )?;
        let (mut outer, mut inner) = (Parser::default(), Parser::default());
        let mut messages = messages.query([&id])?;
        while let Some(row) = messages.next()? {
            let Some(message) = outer.parse(bytes(row, "data")) else {
                reading.skipped_lines += 1;
                continue;
            };
            let id = text(row, "id").unwrap_or_default();
            let is_answer = message.get("role").is("assistant");
            reading.at(time(row, "time_created"));
            if is_answer {
                answer(message, &id, reading);
            }
            let (mut parts, mut typed) = (parts.query([&id])?, Vec::new());
            while let Some(row) = parts.next()? {
                reading.at(time(row, "time_updated"));
                match inner.parse(bytes(row, "data")) {
                    None => reading.skipped_lines += 1,
                    Some(part) if part.get("type").is("compaction") => reading.compacts(part),
                    Some(part) if is_answer => answer_part(part, reading),
                    Some(part) if part.get("synthetic").is_true() => {}
                    Some(part) => typed.push(words(part.get("text"))),
                }
            }
            reading.prompt(typed.join("\n").trim());
            if message.get("finish").is("stop") || message.get("error").exists() {
                reading.step(Step::Answered);
            }
        }
        Ok(())
    }
}

fn answer(message: Json, id: &str, reading: &mut Reading) {
    reading.answer(Json::ABSENT);
    reading.step(Step::Thinking);
    reading.runs_on(message.get("modelID"));
    let count = |keys: &[&str]| message.get("tokens").at(keys).count();
    let mut tokens = Tokens {
        input: count(&["input"]),
        output: count(&["output"]),
        cache_read: count(&["cache", "read"]),
        cache_write: count(&["cache", "write"]),
    };
    // Reasoning is output. Only the total shows whether this version took it out of `output`.
    let reasoning = Tokens { output: count(&["reasoning"]), ..Tokens::default() };
    if (tokens + reasoning).total() <= count(&["total"]) {
        tokens += reasoning;
    }
    reading.spends(Turn {
        id: id.to_owned(),
        tokens,
        recorded_usd: message.get("cost").number(),
        is_open: !message.at(&["time", "completed"]).exists(),
        ..Turn::default()
    });
}

fn answer_part(part: Json, reading: &mut Reading) {
    match part.get("type").word() {
        "text" => reading.text(part),
        "reasoning" => reading.thinks(part),
        "tool" => {
            let (call, state) = (part.get("callID"), part.get("state"));
            reading.calls(part.get("tool").word(), call, state.get("input"));
            if matches!(state.get("status").word(), "completed" | "error") {
                reading.result(call, state.get("output").or(state.get("error")));
            }
        }
        _ => {}
    }
}
