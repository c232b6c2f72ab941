//! Codex, whose rollouts tell of every message twice and of its usage three times.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use muster_events::Tokens;
use muster_home::files::children;

use super::{About, Provider};
use crate::activity::Step;
use crate::json::Json;
use crate::limits::Window;
use crate::reading::{Naming, Reading, tokens};
use crate::text::{without_context, words};
use crate::transcript::Source;
use crate::turn::Turn;
use crate::{database, lines, with_suffix};

pub struct Codex;

const CONTEXT: [&str; 7] = [
    "environment_context",
    "user_instructions",
    "turn_aborted",
    "user_shell_command",
    "subagent_notification",
    "recommended_plugins",
    "skill",
];
const ID_CHARS: usize = 36;
const NAME_PREFIX: &str = "rollout-2026-01-01T00-00-00-";

impl Provider for Codex {
    fn about(&self) -> About {
        About {
            agent: "codex",
            roots: &[("CODEX_HOME", ""), ("~", ".codex")],
            subfolders: &[("sessions", 4), ("archived_sessions", 4)],
            resume: &["codex", "resume", "{}"],
        }
    }

    fn source(&self, path: &Path, parts: &[&str]) -> Option<Source> {
        let name = parts.last()?;
        let stem = name.trim_end_matches(".zst").strip_suffix(".jsonl")?;
        let id = stem.get(NAME_PREFIX.len()..).and_then(|rest| rest.get(..ID_CHARS));
        Some(Source::lines(path, id.unwrap_or(stem)))
    }

    /// A rollout may be there both plain and packed, and both live and archived.
    fn choose(&self, sources: &mut Vec<Source>) {
        let mut seen = HashSet::new();
        sources.retain(|source| seen.insert(plain_name(&source.path)));
    }

    fn record(&self, record: Json, reading: &mut Reading) {
        reading.at(record.get("timestamp").time());
        let payload = record.get("payload");
        match (record.get("type").word(), payload.get("type").word()) {
            ("session_meta", _) if !reading.memory.has_header => header(payload, reading),
            ("turn_context", _) | ("event_msg", "task_started") => {
                reading.runs_on(payload.get("model"));
                reading.memory.exchange = payload.get("turn_id").name();
            }
            ("response_item", kind) => item(kind, payload, reading),
            ("token_usage_record", _) => response(payload, reading),
            ("event_msg", "token_count") => count(payload, reading),
            ("event_msg", "task_complete" | "turn_aborted") => reading.step(Step::Answered),
            ("event_msg", "thread_name_updated") => {
                reading.name(Naming::Chosen, payload.get("thread_name").name());
            }
            ("compacted", _) => reading.compacts(payload.get("message")),
            _ => {}
        }
    }

    fn titles(&self, root: &Path) -> HashMap<String, String> {
        let mut titles = HashMap::new();
        lines::read_all(&root.join("session_index.jsonl"), |row| {
            titles.extend(row.get("id").name().zip(row.get("thread_name").name()));
        });
        for path in databases(root, "state_") {
            let named = database::read(&path, |database| {
                let mut rows = database.prepare("SELECT id, name FROM threads WHERE name != ''")?;
                rows.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect()
            });
            titles.extend::<Vec<_>>(named.unwrap_or_default());
        }
        titles
    }

    fn belongings(&self, root: &Path, transcript: &Path, _: &str) -> Vec<PathBuf> {
        let archived = root.join("archived_sessions").join(plain_name(transcript));
        vec![with_suffix(transcript, ".zst"), with_suffix(&archived, ".zst"), archived]
    }
}

fn plain_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().trim_end_matches(".zst").to_owned()
}

fn databases(root: &Path, prefix: &str) -> Vec<PathBuf> {
    let is_wanted = |name: &str| name.starts_with(prefix) && name.ends_with(".sqlite");
    let mut paths = children(root);
    paths.retain(|path| path.file_name().and_then(|name| name.to_str()).is_some_and(is_wanted));
    paths
}

/// Later ones are copies of a parent's.
fn header(meta: Json, reading: &mut Reading) {
    reading.memory.has_header = true;
    reading.id = meta.get("id").name().unwrap_or(reading.id.clone());
    reading.cwd = meta.get("cwd").name();
    reading.branch = meta.at(&["git", "branch"]).name();
    let spawner = meta.at(&["source", "subagent", "thread_spawn", "parent_thread_id"]);
    reading.parent = meta.get("parent_thread_id").or(spawner).name();
    reading.forked_from = meta.get("forked_from_id").name();
    reading.based_on = meta.at(&["history_base", "thread_id"]).name();
}

fn item(kind: &str, item: Json, reading: &mut Reading) {
    let (call, content) = (item.get("call_id"), item.get("content"));
    match (kind, item.get("role").word()) {
        ("message", "user") => {
            let kinds = ["internal_chat_message_metadata_passthrough", "content_item_kinds"];
            let mut kinds = item.at(&kinds).items().map(Json::word).peekable();
            let is_typed = |kind: &str| kind.starts_with("user.") || kind == "unknown";
            let text = words(content);
            if (kinds.peek().is_none() || kinds.any(is_typed)) && !text.starts_with("# AGENTS.md") {
                reading.prompt(without_context(&text, &CONTEXT));
            }
        }
        ("message", "assistant") => {
            reading.answer(Json::ABSENT);
            reading.says(content);
        }
        ("reasoning", _) => reading.thinks(item.get("summary")),
        ("function_call" | "custom_tool_call", _) => {
            let input = item.get("arguments").or(item.get("input"));
            reading.calls(item.get("name").word(), call, input);
        }
        ("local_shell_call", _) => reading.calls("shell", call, item.get("action")),
        ("web_search_call", _) => reading.calls("web_search", call, item.get("action")),
        _ if kind.ends_with("_output") => reading.result(call, item.get("output")),
        _ => {}
    }
}

fn counts(usage: Json) -> Tokens {
    let keys = ["input_tokens", "output_tokens", "cached_input_tokens", "cache_write_input_tokens"];
    tokens(usage, keys).disjoint()
}

fn response(record: Json, reading: &mut Reading) {
    let turn = Turn {
        id: record.get("response_id").name().unwrap_or_default(),
        request: record.get("turn_id").name().or_else(|| reading.memory.exchange.clone()),
        model: record.get("model").name(),
        tokens: counts(record.get("usage")),
        ..Turn::default()
    };
    // The first of these may come just after the count that tells of the same response.
    if !std::mem::replace(&mut reading.memory.has_responses, true) {
        reading.turns.pop_if(|last| last.tokens == turn.tokens && last.request == turn.request);
    }
    reading.spends(turn);
}

fn count(event: Json, reading: &mut Reading) {
    let limits = event.get("rate_limits");
    let seen_at = reading.now.unwrap_or_default();
    for slot in ["primary", "secondary"] {
        if let Some(window) = Window::of_codex(limits, slot, seen_at) {
            reading.windows.retain(|known| !known.is_same(&window));
            reading.windows.push(window);
        }
    }
    let info = event.get("info");
    let (total, last) = (info.get("total_token_usage"), info.get("last_token_usage"));
    if !info.exists() || reading.memory.has_responses {
        return;
    }
    let before = std::mem::replace(&mut reading.memory.total, counts(total));
    // The event is repeated when only the limits have changed.
    if total.exists() && counts(total) == before {
        return;
    }
    let tokens = if last.exists() { counts(last) } else { counts(total) - before };
    reading.spends(Turn { request: reading.memory.exchange.clone(), tokens, ..Turn::default() });
}

/// Codex indexes each rollout by byte offset, and stops following one that has shrunk. Without its
/// rows it indexes the rollout anew.
pub fn forget_offsets(root: &Path, thread: &str) -> rusqlite::Result<()> {
    const TABLES: [&str; 4] = [
        "thread_history_projection_state",
        "thread_turns",
        "thread_items",
        "thread_realtime_items",
    ];
    for path in databases(root, "thread_history_") {
        let mut index = rusqlite::Connection::open(path)?;
        index.busy_timeout(muster_events::limits::DATABASE_WAIT)?;
        let index = index.transaction_with_behavior(rusqlite::TransactionBehavior::Immediate)?;
        for table in TABLES {
            if index.table_exists(None, table)? {
                index.execute(&format!("DELETE FROM {table} WHERE thread_id = ?"), [thread])?;
            }
        }
        index.commit()?;
    }
    Ok(())
}
