//! Claude Code, and the conversations that Claude Desktop runs with it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use muster_events::Timestamp;
use walkdir::WalkDir;

use super::{About, Provider};
use crate::activity::Step;
use crate::json::Json;
use crate::limits::Window;
use crate::lines::read_document;
use crate::reading::{Naming, Reading, tokens};
use crate::text::{without_context, words};
use crate::transcript::Source;
use crate::turn::Turn;

pub struct Claude;

const CONTEXT: [&str; 13] = [
    "command-name",
    "command-message",
    "command-args",
    "local-command-stdout",
    "local-command-stderr",
    "local-command-caveat",
    "bash-input",
    "bash-stdout",
    "bash-stderr",
    "ide_opened_file",
    "ide_selection",
    "system-reminder",
    "task-notification",
];
const COUNTS: [&str; 4] =
    ["input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

impl Provider for Claude {
    fn about(&self) -> About {
        About {
            agent: "claude",
            roots: &[
                ("CLAUDE_CONFIG_DIR", ""),
                ("~", ".claude"),
                ("XDG_CONFIG_HOME", "claude"),
                ("~", ".config/claude"),
            ],
            subfolders: &[("projects", 6)],
            resume: &["claude", "--resume", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let id = parts.last()?.strip_suffix(".jsonl")?;
        let parent = match parts {
            [_, _, _] => None,
            [_, _, parent, "subagents", ..] => Some((*parent).to_owned()),
            _ => return None,
        };
        Some(Source { parent, ..Source::lines(path, id) })
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        reading.at(record.get("timestamp").time());
        if reading.cwd.is_none() {
            reading.cwd = record.get("cwd").name();
        }
        // Older releases keep a sub-agent's file beside its parent's.
        if reading.parent.is_none() && reading.id.starts_with("agent-") {
            reading.parent = record.get("sessionId").name().filter(|id| *id != reading.id);
        }
        match record.get("type").word() {
            "user" => user(record, reading),
            "assistant" => assistant(record, reading),
            "attachment" if record.at(&["attachment", "type"]).is("queued_command") => {
                let text = words(record.at(&["attachment", "prompt"]));
                reading.prompt(without_context(&text, &CONTEXT));
            }
            "system" => match record.get("subtype").word() {
                "compact_boundary" => reading.compacts(Json::ABSENT),
                "turn_duration" => reading.step(Step::Answered),
                "bridge_status" => reading.mentions(record.get("url")),
                _ => {}
            },
            "relocated" => reading.cwd = record.get("relocatedCwd").name().or(reading.cwd.take()),
            "custom-title" => reading.name(Naming::Chosen, record.get("customTitle").name()),
            "ai-title" => reading.name(Naming::Generated, record.get("aiTitle").name()),
            "agent-name" => reading.name(Naming::Generated, record.get("agentName").name()),
            "summary" => reading.name(Naming::Generated, record.get("summary").name()),
            "pr-link" => reading.mentions(record.get("prUrl")),
            _ => {}
        }
    }

    fn titles(&self, root: &Path) -> HashMap<String, String> {
        sidecars(root).into_iter().filter_map(|it| Some((it.conversation, it.title?))).collect()
    }

    fn belongings(&self, root: &Path, transcript: &Path, id: &str) -> Vec<PathBuf> {
        let sidecars =
            sidecars(root).into_iter().filter(|it| it.conversation == id).map(|it| it.path);
        let folders = [transcript.with_extension(""), root.join("file-history").join(id)];
        folders.into_iter().chain(sidecars).collect()
    }
}

/// Claude Desktop's own file about a conversation.
struct Sidecar {
    path: PathBuf,
    conversation: String,
    title: Option<String>,
}

fn sidecars(root: &Path) -> Vec<Sidecar> {
    if !root.ends_with(".claude") {
        return Vec::new();
    }
    let folder = root.with_file_name("Library/Application Support/Claude/claude-code-sessions");
    let read = |path: PathBuf| {
        path.file_name()?.to_str()?.strip_prefix("local_")?.strip_suffix(".json")?;
        read_document(&path.clone(), |it| {
            let conversation = it?.get("cliSessionId").name()?;
            Some(Sidecar { path, conversation, title: it?.get("title").name() })
        })
    };
    WalkDir::new(folder).into_iter().flatten().filter_map(|file| read(file.into_path())).collect()
}

fn user(record: Json, reading: &mut Reading) {
    let content = record.at(&["message", "content"]);
    if content.items().any(|block| block.get("type").is("tool_result")) {
        return reading.results(content);
    }
    if record.get("isMeta").is_true() || record.get("isCompactSummary").is_true() {
        return;
    }
    reading.branch = record.get("gitBranch").name().or(reading.branch.take());
    let text = words(content);
    if text.starts_with("[Request interrupted") {
        return reading.step(Step::Answered);
    }
    reading.prompt(without_context(&text, &CONTEXT));
}

fn assistant(record: Json, reading: &mut Reading) {
    let message = record.get("message");
    let (id, model, usage) = (message.get("id"), message.get("model"), message.get("usage"));
    reading.answer(id);
    reading.says(message.get("content"));
    if model.is("<synthetic>") || record.get("isApiErrorMessage").is_true() {
        let text = words(message.get("content"));
        let reset = text.strip_prefix("Claude AI usage limit reached|");
        if let Some(seconds) = reset.and_then(|it| it.trim().parse::<i64>().ok()) {
            let resets_at = Timestamp(seconds.saturating_mul(1000));
            reading.windows = vec![Window::reached(resets_at, reading.now.unwrap_or_default())];
        }
        return;
    }
    reading.runs_on(model);
    reading.spends(Turn {
        id: id.name().unwrap_or_default(),
        request: record.get("requestId").name(),
        tokens: tokens(usage, COUNTS),
        hour_cache_write: usage.at(&["cache_creation", "ephemeral_1h_input_tokens"]).count(),
        web_searches: usage.at(&["server_tool_use", "web_search_requests"]).count(),
        is_fast: usage.get("speed").is("fast"),
        recorded_usd: record.get("costUSD").number(),
        // A side question replays one of its parent's messages under a new request id.
        is_echo: record.get("isSidechain").is_true(),
        is_open: !message.get("stop_reason").exists(),
        ..Turn::default()
    });
}
