//! Gemini CLI, which writes a message again whenever it has more to say about it.

use std::path::Path;

use muster_events::Tokens;

use super::{About, Format, Provider};
use crate::json::Json;
use crate::reading::{Naming, Reading};
use crate::text::words;
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Gemini;

impl Provider for Gemini {
    fn about(&self) -> About {
        About {
            agent: "gemini",
            roots: &[("GEMINI_CLI_HOME", ".gemini"), ("~", ".gemini")],
            subfolders: &[("tmp", 4)],
            resume: &["gemini", "--resume", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let (parent, name) = match parts {
            [_, _, "chats", name] => (None, name),
            [_, _, "chats", parent, name] => (Some((*parent).to_owned()), name),
            _ => return None,
        };
        let (id, format) = match name.rsplit_once('.')? {
            (id, "jsonl") => (id, Format::Lines),
            (id, "json") => (id, Format::Document),
            _ => return None,
        };
        let beside = vec![path.ancestors().nth(parts.len() - 2)?.join(".project_root")];
        Some(Source { format, parent, beside, ..Source::lines(path, id) })
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        let header = record.get("$set").or(record);
        reading.id = header.get("sessionId").name().unwrap_or(reading.id.clone());
        reading.at(header.get("startTime").time());
        reading.name(Naming::Generated, header.get("summary").name());
        header.get("messages").items().chain([record]).for_each(|it| message(it, reading));
    }

    fn beside(&self, _: &Path, source: &Source, reading: &mut Reading) {
        let named = Some(&source.beside[0]).filter(|path| path.is_file());
        let folder = named.and_then(|path| std::fs::read_to_string(path).ok());
        reading.cwd = folder.map(|folder| folder.trim().to_owned());
    }
}

fn message(message: Json, reading: &mut Reading) {
    let kind = message.get("type").word();
    if !matches!(kind, "user" | "gemini") {
        return;
    }
    reading.at(message.get("timestamp").time());
    let id = message.get("id").name();
    let counted = (reading.prompts, reading.answers);
    let is_repeat = id.clone().is_some_and(|id| !reading.memory.seen.insert(id));
    if is_repeat {
        reading.entries.retain(|entry| entry.record != id);
    }
    let kept = reading.entries.len();
    if kind == "user" {
        reading.prompt(&words(message.get("content")));
    } else {
        answer(message, reading);
    }
    reading.entries[kept..].iter_mut().for_each(|entry| entry.record.clone_from(&id));
    if is_repeat {
        (reading.prompts, reading.answers) = counted;
    }
}

fn answer(message: Json, reading: &mut Reading) {
    reading.answer(Json::ABSENT);
    reading.runs_on(message.get("model"));
    message.get("thoughts").items().for_each(|thought| reading.thinks(thought.get("description")));
    reading.says(message.get("content"));
    for call in message.get("toolCalls").items() {
        reading.calls(call.get("name").word(), call.get("id"), call.get("args"));
        if call.get("result").exists() {
            reading.result(call.get("id"), call.get("result"));
        }
    }
    let count = |key| message.get("tokens").get(key).count();
    let tokens = Tokens {
        input: count("input").saturating_add(count("tool")),
        output: count("output").saturating_add(count("thoughts")),
        cache_read: count("cached"),
        cache_write: 0,
    };
    let id = message.get("id").name().map(|id| format!("{}/{id}", reading.id));
    reading.spends(Turn {
        id: id.unwrap_or_default(),
        tokens: tokens.disjoint(),
        ..Turn::default()
    });
}
