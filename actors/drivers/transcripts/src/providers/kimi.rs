//! Kimi Code: a folder for each conversation, with a wire file for each of its agents.

use std::path::{Path, PathBuf};

use super::{About, Provider};
use crate::activity::Step;
use crate::json::Json;
use crate::lines::{read_all, read_document};
use crate::reading::{Naming, Reading, tokens};
use crate::text::{without_context, words};
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Kimi;

const COUNTS: [&str; 4] = ["inputOther", "output", "inputCacheRead", "inputCacheCreation"];

/// The conversation's folder, given one of its wire files.
fn folder(wire: &Path) -> &Path {
    wire.ancestors().nth(3).unwrap_or(wire)
}

impl Provider for Kimi {
    fn about(&self) -> About {
        About {
            agent: "kimi",
            roots: &[("KIMI_SHARE_DIR", ""), ("~", ".kimi-code")],
            subfolders: &[("sessions", 5)],
            resume: &["kimi", "--resume", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let [_, _, id, "agents", agent, "wire.jsonl"] = *parts else { return None };
        let (id, parent) = match agent {
            "main" => (id.to_owned(), None),
            _ => (format!("{id}/{agent}"), Some(id.to_owned())),
        };
        let beside = vec![folder(path).join("state.json")];
        Some(Source { parent, beside, ..Source::lines(path, &id) })
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        reading.at(record.get("time").time());
        match record.get("type").word() {
            "config.update" => reading.runs_on(record.get("modelAlias")),
            "context.append_message" => message(record.get("message"), reading),
            "context.append_loop_event" => event(record.get("event"), reading),
            "turn.ended" | "turn.end" | "turn.cancel" => reading.step(Step::Answered),
            "full_compaction.begin" | "compaction.begin" => reading.compacts(Json::ABSENT),
            "usage.record" => reading.spends(Turn {
                model: record.get("model").name(),
                tokens: tokens(record.get("usage"), COUNTS),
                ..Turn::default()
            }),
            _ => {}
        }
    }

    fn beside(&self, root: &Path, source: &Source, reading: &mut Reading) {
        read_document(&source.beside[0], |state| {
            let state = state.unwrap_or(Json::ABSENT);
            reading.cwd = state.get("workDir").name().or(reading.cwd.take());
            reading.name(Naming::Generated, state.get("title").name());
        });
        if reading.cwd.is_none() {
            read_all(&root.join("session_index.jsonl"), |row| {
                let named = row.get("sessionDir").name().map(PathBuf::from).unwrap_or_default();
                if named.file_name() == folder(&source.path).file_name() {
                    reading.cwd = row.get("workDir").name();
                }
            });
        }
    }

    fn belongings(&self, _: &Path, transcript: &Path, _: &str) -> Vec<PathBuf> {
        vec![folder(transcript).to_owned()]
    }
}

fn message(message: Json, reading: &mut Reading) {
    let content = message.get("content");
    match message.get("role").word() {
        "user" => reading.prompt(without_context(&words(content), &["system-reminder"])),
        "tool" => reading.result(message.get("toolCallId"), content),
        "assistant" => {
            reading.answer(Json::ABSENT);
            reading.says(content);
            for call in message.get("toolCalls").items() {
                let function = call.get("function").or(call);
                let name = function.get("name").word();
                reading.calls(name, call.get("id"), function.get("arguments"));
            }
        }
        _ => {}
    }
}

fn event(event: Json, reading: &mut Reading) {
    let (part, call) = (event.get("part"), event.get("toolCallId"));
    match event.get("type").word() {
        "step.begin" => {
            reading.answer(Json::ABSENT);
            reading.step(Step::Thinking);
        }
        "content.part" if part.get("type").is("text") => reading.text(part),
        "content.part" => reading.thinks(part),
        "tool.call" => reading.calls(event.get("name").word(), call, event.get("args")),
        "tool.result" => reading.result(call, event.get("result")),
        _ => {}
    }
}
