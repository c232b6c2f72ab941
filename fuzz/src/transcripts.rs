//! Agents' transcripts, and the JSON scanner that reads them.

use std::path::Path;
use std::sync::LazyLock;

use muster_home::{Config, Prices};
use muster_transcripts::parsers::{Cutter, Json, Parser};
use muster_transcripts::{By, Root, Usage};
use rusqlite::Connection;
use serde_json::Value;

use crate::fleet::NOW;
use crate::{assert_printable, folder_with, lines};

/// A format's name, its agent, and a file that is in it.
const FORMATS: [(&str, &str, &str); 11] = [
    ("amp", "amp", "threads/t.json"),
    ("claude", "claude", "projects/p/c.jsonl"),
    ("codex", "codex", "sessions/r.jsonl"),
    ("copilot", "copilot", "session-state/c/events.jsonl"),
    ("cursor", "cursor", "projects/_/agent-transcripts/c.jsonl"),
    ("cursor-editor", "cursor", "User/globalStorage/state.vscdb"),
    ("gemini", "gemini", "tmp/p/chats/c.jsonl"),
    ("grok", "grok", "sessions/p/c/chat_history.jsonl"),
    ("kimi", "kimi", "sessions/p/c/agents/main/wire.jsonl"),
    ("opencode", "opencode", "opencode.db"),
    ("pi", "pi", "sessions/p/c.jsonl"),
];

/// Takes the lines from the table `line`: the first is the chat, and the others are its bubbles.
const CURSOR_TABLES: &str = "
    CREATE VIEW cursorDiskKV (rowid, key, value) AS
    SELECT rowid, iif(rowid = 1, 'composerData:c', 'bubbleId:c:' || rowid), data FROM line";
/// Each line with a role is a message, and those after it are its parts.
const OPENCODE_TABLES: &str = "
    CREATE VIEW session (id, time_created, time_updated) AS VALUES ('c', 1, 1);
    CREATE VIEW message (id, session_id, time_created, time_updated, data) AS
    SELECT rowid || '', 'c', rowid, rowid, data FROM line WHERE instr(data, 'role');
    CREATE VIEW part (id, message_id, session_id, time_updated, data) AS
    SELECT rowid, (SELECT id FROM message WHERE time_created < line.rowid ORDER BY time_created DESC),
        'c', rowid, data FROM line WHERE NOT instr(data, 'role')";

/// The first line names the format. Whatever is read is safe to show, and compacting keeps records.
pub fn transcript(input: &[u8]) -> bool {
    static PRICES: LazyLock<Prices> = LazyLock::new(|| Prices::new(&Config::default()));
    let found = FORMATS.iter().find_map(|(format, agent, file)| {
        Some((*format, *agent, *file, input.strip_prefix(format.as_bytes())?.strip_prefix(b"\n")?))
    });
    let Some((format, agent, file, content)) = found else { return false };
    let tables = match format {
        "cursor-editor" => Some(CURSOR_TABLES),
        "opencode" => Some(OPENCODE_TABLES),
        _ => None,
    };
    let folder = folder_with(file, if tables.is_some() { b"" } else { content });
    if let Some(tables) = tables {
        fill(&folder.join(file), tables, content).expect("the database can be written");
    }
    let root = Root::new(agent, None, &folder).expect("the agent is known");
    let history = root.history_in(&folder.join(file), &PRICES).expect("the file can be read");
    for conversation in &history.conversations {
        assert_printable(&conversation.title);
        let entries = conversation.entries().expect("the file can be read again");
        entries.iter().for_each(|entry| assert_printable(&entry.text));
        conversation.urls().expect("the file can be read again");
        serde_json::to_vec(&conversation.listing(NOW)).expect("a listing has a JSON form");
        conversation.next_change(NOW);
    }
    Usage::of(&history.conversations, &By::Model, Usage::ALL_TIME);

    let mut cutter = Cutter::new(agent, 0);
    for line in lines(content).filter(|line| serde_json::from_slice::<Value>(line).is_ok()) {
        if let Some(shorter) = cutter.cut(line) {
            serde_json::from_slice::<Value>(&shorter).expect("a compacted record is JSON");
        }
    }
    history.listed().any(|it| it.prompts > 0 && it.answers > 0 && it.skipped_lines == 0)
}

fn fill(path: &Path, tables: &str, content: &[u8]) -> rusqlite::Result<()> {
    let database = Connection::open(path)?;
    database.execute_batch(&format!(
        "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; CREATE TABLE line (data); {tables}"
    ))?;
    for line in lines(content) {
        database.execute("INSERT INTO line VALUES (?)", [line])?;
    }
    database.execute_batch("COMMIT")
}

/// Whatever serde_json reads, the scanner reads as the same.
pub fn json(input: &[u8]) -> bool {
    let mut parser = Parser::default();
    let scanned = parser.parse(input);
    for string in scanned.iter().flat_map(|it| it.strings()) {
        assert!(string.text().is_some());
    }
    let Ok(value) = serde_json::from_slice::<Value>(input) else { return false };
    let scanned = scanned.expect("it is JSON");
    assert_eq!(&input[scanned.span()], input.trim_ascii());
    assert_eq!(rebuilt(scanned, input), value);
    true
}

fn rebuilt(json: Json, input: &[u8]) -> Value {
    let text = |json: Json| json.text().expect("it is a string").into_owned();
    match &input[json.span()] {
        [b'"', ..] => text(json).into(),
        [b'[', ..] => json.items().map(|item| rebuilt(item, input)).collect(),
        [b'{', ..] => json.fields().map(|(key, it)| (text(key), rebuilt(it, input))).collect(),
        scalar => serde_json::from_slice(scalar).expect("it is a number or a word"),
    }
}
