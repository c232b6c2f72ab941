//! Copilot CLI. Newer releases record each response's usage; older ones only its output, and the
//! rest when they shut down.

use std::collections::BTreeMap;
use std::path::Path;

use muster_events::Tokens;

use super::{About, Provider};
use crate::activity::Step;
use crate::json::Json;
use crate::reading::{Reading, tokens};
use crate::text::words;
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Copilot;

impl Provider for Copilot {
    fn about(&self) -> About {
        About {
            agent: "copilot",
            roots: &[("COPILOT_HOME", ""), ("~", ".copilot")],
            subfolders: &[("session-state", 2)],
            resume: &["copilot", "--resume", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        match parts {
            [_, id, "events.jsonl"] => Some(Source::lines(path, id)),
            [_, name] => Some(Source::lines(path, name.strip_suffix(".jsonl")?)),
            _ => None,
        }
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        reading.at(record.get("timestamp").time());
        let data = record.get("data");
        let (content, call) = (data.get("content"), data.get("toolCallId"));
        match record.get("type").word() {
            "session.start" if !std::mem::replace(&mut reading.memory.has_header, true) => {
                reading.id = data.get("sessionId").name().unwrap_or(reading.id.clone());
                reading.cwd = data.at(&["context", "cwd"]).name();
                reading.branch = data.at(&["context", "branch"]).name();
                reading.runs_on(data.get("selectedModel"));
            }
            "session.model_change" => reading.runs_on(data.get("newModel")),
            "user.message" => reading.prompt(&words(content)),
            "assistant.reasoning" => reading.thinks(content),
            "assistant.message" => answer(data, reading),
            "tool.execution_complete" => reading.result(call, data.get("result")),
            "abort" => reading.step(Step::Answered),
            "session.compaction_start" => reading.compacts(Json::ABSENT),
            "session.usage_record" => {
                let usage = data.get("usage");
                reading.memory.has_responses = true;
                reading.spends(turn(usage, counts(usage)));
            }
            "session.shutdown" => shutdown(data, reading),
            _ => {}
        }
    }
}

fn counts(usage: Json) -> Tokens {
    tokens(usage, ["inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"]).disjoint()
}

fn turn(call: Json, tokens: Tokens) -> Turn {
    let id = call.get("apiCallId").name().unwrap_or_default();
    Turn { id, model: call.get("model").name(), tokens, ..Turn::default() }
}

fn answer(message: Json, reading: &mut Reading) {
    reading.answer(Json::ABSENT);
    reading.runs_on(message.get("model"));
    reading.says(message.get("content"));
    for call in message.get("toolRequests").items() {
        reading.calls(call.get("name").word(), call.get("toolCallId"), call.get("arguments"));
    }
    if !reading.memory.has_responses {
        reading.spends(turn(message, counts(message)));
    }
}

/// Adds what the totals have and the turns so far lack. Totals go on across a resume for as long
/// as the start that they name stays the same.
fn shutdown(totals: Json, reading: &mut Reading) {
    let start = totals.get("sessionStartTime").time();
    let mut counted = BTreeMap::<_, Tokens>::new();
    let before = reading.memory.exchange.replace(format!("{start:?}"));
    if before.is_some() && before != reading.memory.exchange {
        reading.memory.earlier_turns = reading.memory.closed_turns;
    }
    for turn in reading.turns.iter().skip(reading.memory.earlier_turns) {
        *counted.entry(turn.model.clone()).or_default() += turn.tokens;
    }
    for (model, metrics) in totals.get("modelMetrics").fields() {
        let counted = counted.remove(&model.name()).unwrap_or_default();
        let tokens = counts(metrics.get("usage")) - counted;
        reading.spends(Turn { model: model.name(), tokens, is_sum: true, ..Turn::default() });
    }
    reading.memory.closed_turns = reading.turns.len();
}
