//! pi, whose records form a tree. Every branch was paid for, so all of them count.

use std::path::Path;

use super::{About, Provider};
use crate::json::Json;
use crate::reading::{Naming, Reading, tokens};
use crate::text::words;
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Pi;

impl Provider for Pi {
    fn about(&self) -> About {
        About {
            agent: "pi",
            roots: &[("PI_CODING_AGENT_DIR", ""), ("~", ".pi/agent")],
            subfolders: &[("sessions", 2)],
            resume: &["pi", "--session", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        Some(Source::lines(path, parts.last()?.strip_suffix(".jsonl")?))
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        reading.at(record.get("timestamp").time());
        let message = record.get("message");
        let content = message.get("content");
        match (record.get("type").word(), message.get("role").word()) {
            ("session", _) if !std::mem::replace(&mut reading.memory.has_header, true) => {
                reading.id = record.get("id").name().unwrap_or(reading.id.clone());
                reading.cwd = record.get("cwd").name();
            }
            ("model_change", _) => reading.runs_on(record.get("modelId")),
            ("session_info", _) => reading.name(Naming::Chosen, record.get("name").name()),
            ("compaction", _) => reading.compacts(record.get("summary")),
            ("message", "user") => reading.prompt(&words(content)),
            ("message", "toolResult") => reading.result(message.get("toolCallId"), content),
            ("message", "assistant") => {
                reading.answer(Json::ABSENT);
                reading.says(content);
                reading.runs_on(message.get("model"));
                let usage = message.get("usage");
                reading.spends(Turn {
                    id: message.get("responseId").or(record.get("id")).name().unwrap_or_default(),
                    // Neither id is sure to be unique, but a fork's copy has the same time too.
                    request: record.get("timestamp").name(),
                    tokens: tokens(usage, ["input", "output", "cacheRead", "cacheWrite"]),
                    recorded_usd: usage.at(&["cost", "total"]).number(),
                    ..Turn::default()
                });
            }
            _ => {}
        }
    }
}
