//! Grok: a folder for each conversation, with the words in one file and the usage in another.

use std::path::{Path, PathBuf};

use super::{About, Provider};
use crate::json::Json;
use crate::lines::read_document;
use crate::reading::{Naming, Reading, tokens};
use crate::text::{query, without_context, words};
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Grok;

const TICKS_PER_USD: f64 = 1e10;

impl Provider for Grok {
    fn about(&self) -> About {
        About {
            agent: "grok",
            roots: &[("~", ".grok")],
            subfolders: &[("sessions", 3)],
            resume: &[],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let [_, _, id, "chat_history.jsonl" | "updates.jsonl"] = parts else { return None };
        Some(Source {
            beside: vec![path.with_file_name("summary.json")],
            ..Source::lines(path, id)
        })
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        let content = record.get("content");
        match record.get("type").word() {
            "user" => {
                let reason = record.get("synthetic_reason");
                if !reason.exists() || reason.is("interjection") {
                    let text = words(content);
                    reading
                        .prompt(without_context(query(&text), &["user_info", "system-reminder"]));
                }
            }
            "reasoning" => reading.thinks(record.get("summary")),
            "assistant" => {
                reading.answer(Json::ABSENT);
                reading.runs_on(record.get("model_id"));
                reading.says(content);
                for call in record.get("tool_calls").items() {
                    reading.calls(call.get("name").word(), call.get("id"), call.get("arguments"));
                }
            }
            "backend_tool_call" => {
                let call = record.get("kind");
                reading.calls(call.get("tool_type").word(), call.get("id"), call.get("action"));
            }
            "tool_result" => reading.result(record.get("tool_call_id"), content),
            _ => update(record, reading),
        }
    }

    fn beside(&self, _: &Path, source: &Source, reading: &mut Reading) {
        read_document(&source.beside[0], |summary| {
            let summary = summary.unwrap_or(Json::ABSENT);
            reading.cwd = summary.at(&["info", "cwd"]).name();
            reading.branch = summary.get("head_branch").name();
            reading.runs_on(summary.get("current_model_id"));
            reading.name(Naming::Generated, summary.get("generated_title").name());
            reading.started = summary.get("created_at").time().or(reading.started);
            reading.updated = summary.get("updated_at").time().max(reading.updated);
            reading.forked_from = summary.get("parent_session_id").name();
            if summary.get("session_kind").is("subagent") {
                reading.parent = reading.forked_from.clone();
            }
        });
    }

    fn belongings(&self, _: &Path, transcript: &Path, _: &str) -> Vec<PathBuf> {
        transcript.parent().map(Path::to_owned).into_iter().collect()
    }
}

fn update(record: Json, reading: &mut Reading) {
    let update = record.at(&["params", "update"]);
    if !update.get("sessionUpdate").is("turn_completed") {
        return;
    }
    reading.at(record.get("timestamp").time());
    let usage = update.get("usage").or(update);
    let mut shares: Vec<_> = usage.get("modelUsage").fields().collect();
    if shares.is_empty() {
        shares.push((Json::ABSENT, usage));
    }
    let whole = if shares.len() == 1 { usage.get("costUsdTicks") } else { Json::ABSENT };
    for (model, usage) in shares {
        reading.spends(Turn {
            model: model.name(),
            tokens: tokens(usage, ["inputTokens", "outputTokens", "cachedReadTokens", ""])
                .disjoint(),
            recorded_usd: usage.get("costUsdTicks").or(whole).number().map(|it| it / TICKS_PER_USD),
            is_sum: true,
            ..Turn::default()
        });
    }
}
