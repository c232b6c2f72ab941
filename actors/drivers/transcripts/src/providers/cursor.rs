//! Cursor: the editor's chats in its database, and the agent's in files that have no times.

use std::path::{Path, PathBuf};

use muster_events::Timestamp;
use muster_home::files::children;
use rusqlite::{Connection, OptionalExtension};

use super::{About, Database, Provider, folder_of};
use crate::database::bytes;
use crate::json::{Json, Parser};
use crate::reading::{Naming, Reading, tokens};
use crate::text::{query, words};
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Cursor;

/// Ranges of keys use the index, where LIKE would read a table of gigabytes.
const FINGERPRINTS: &str = "
    SELECT substr(key, 14), length(value) || (
        SELECT ' ' || count(*) || ' ' || total(b.rowid) FROM cursorDiskKV b
        WHERE b.key > 'bubbleId:' || substr(c.key, 14) || ':'
        AND b.key < 'bubbleId:' || substr(c.key, 14) || ';'
    ) || ' ' || c.rowid
    FROM cursorDiskKV c WHERE key > 'composerData:' AND key < 'composerData;' AND value NOT NULL";

impl Provider for Cursor {
    fn about(&self) -> About {
        About {
            agent: "cursor",
            roots: &[
                ("CURSOR_CONFIG_DIR", ""),
                ("~", ".cursor"),
                ("XDG_CONFIG_HOME", "Cursor"),
                ("~", ".config/Cursor"),
                ("~", "Library/Application Support/Cursor"),
            ],
            subfolders: &[("projects", 5), ("User/globalStorage", 1)],
            resume: &["cursor-agent", "--resume={}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let (parent, name) = match parts {
            ["User", _, "state.vscdb"] => return Some(Source::database(path, &Self)),
            [_, _, "agent-transcripts", parent, "subagents", name] => (Some(*parent), name),
            [_, _, "agent-transcripts", .., name] => (None, name),
            _ => return None,
        };
        let source = Source::lines(path, name.strip_suffix(".jsonl")?);
        Some(Source { parent: parent.map(str::to_owned), ..source })
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        let content = record.at(&["message", "content"]);
        match record.get("role").word() {
            "assistant" => {
                reading.answer(Json::ABSENT);
                reading.says(content);
            }
            _ if content.items().any(|it| it.get("type").is("tool_result")) => {
                reading.results(content);
            }
            "user" => reading.prompt(query(&words(content))),
            _ => {}
        }
    }

    fn beside(&self, root: &Path, source: &Source, reading: &mut Reading) {
        let project = source.path.strip_prefix(root).ok().and_then(|it| it.iter().nth(1)?.to_str());
        if reading.cwd.is_none() {
            let folder = project.and_then(|name| existing(Path::new("/"), name));
            reading.cwd = folder.map(|folder| folder.to_string_lossy().into_owned());
        }
    }
}

/// The folder that a project is named after, with dashes for all but its letters and digits.
fn existing(parent: &Path, name: &str) -> Option<PathBuf> {
    children(parent).into_iter().find_map(|child| {
        let dashed =
            child.file_name()?.to_str()?.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        let dashed = Some(dashed.trim_matches('-')).filter(|it| !it.is_empty())?;
        match name.trim_start_matches('-').strip_prefix(dashed)? {
            "" => child.is_dir().then_some(child),
            rest => existing(&child, rest.strip_prefix('-')?),
        }
    })
}

impl Database for Cursor {
    fn list(&self, db: &Connection, _: Timestamp) -> rusqlite::Result<Vec<(String, String)>> {
        db.prepare(FINGERPRINTS)?.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
    }

    fn read(&self, db: &Connection, reading: &mut Reading) -> rusqlite::Result<()> {
        let mut values = db.prepare_cached("SELECT value FROM cursorDiskKV WHERE key = ?")?;
        let mut value = |key: String| {
            values.query_row([key], |row| Ok(bytes(row, "value").to_vec())).optional()
        };
        let (mut outer, mut inner) = (Parser::default(), Parser::default());
        let chat = value(format!("composerData:{}", reading.id))?.unwrap_or_default();
        let Some(chat) = outer.parse(&chat) else {
            reading.skipped_lines += 1;
            return Ok(());
        };
        reading.at(chat.get("createdAt").time());
        reading.name(Naming::Generated, chat.get("name").name());
        reading.runs_on(chat.at(&["modelConfig", "modelName"]));
        for header in chat.get("fullConversationHeadersOnly").items() {
            let id = header.get("bubbleId").word();
            let Some(bytes) = value(format!("bubbleId:{}:{id}", reading.id))? else { continue };
            match inner.parse(&bytes) {
                Some(it) => bubble(it, id, reading),
                None => reading.skipped_lines += 1,
            }
        }
        Ok(())
    }
}

fn bubble(bubble: Json, id: &str, reading: &mut Reading) {
    reading.at(bubble.get("createdAt").time());
    if reading.cwd.is_none() {
        reading.cwd = bubble.get("workspaceUris").items().next().and_then(folder_of);
    }
    if bubble.get("type").count() == 1 {
        return reading.prompt(&words(bubble.get("text")));
    }
    reading.answer(Json::ABSENT);
    reading.says(bubble.get("text"));
    let tool = bubble.get("toolFormerData");
    if tool.get("name").exists() {
        reading.calls(tool.get("name").word(), Json::ABSENT, tool.get("rawArgs"));
        if tool.get("status").is("completed") {
            reading.result(Json::ABSENT, tool.get("result"));
        }
    }
    let tokens = tokens(bubble.get("tokenCount"), ["inputTokens", "outputTokens", "", ""]);
    reading.spends(Turn { id: format!("{}/{id}", reading.id), tokens, ..Turn::default() });
}
