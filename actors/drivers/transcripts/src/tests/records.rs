//! Records as Claude Code and Codex write them. `at` is in seconds from the start.

use serde_json::{Value, json};

use super::after;

pub const CLAUDE: &str = ".claude/projects/-code-shop/c1.jsonl";
pub const CODEX: &str = ".codex/sessions/2026/03/02/rollout-t1.jsonl";

pub fn user(at: i64, content: impl Into<Value>) -> Value {
    json!({"type": "user", "timestamp": after(at), "cwd": "/code/shop", "gitBranch": "main",
        "message": {"role": "user", "content": content.into()}})
}

pub fn assistant(at: i64, id: &str, output: u64, block: Value) -> Value {
    let usage = json!({"input_tokens": 100, "output_tokens": output,
        "cache_read_input_tokens": 1000, "cache_creation_input_tokens": 10});
    json!({"type": "assistant", "timestamp": after(at), "requestId": format!("req_{id}"),
        "message": {"id": id, "model": "claude-haiku-4-5-20251001", "content": [block], "usage": usage}})
}

pub fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub fn call(tool: &str) -> Value {
    json!({"type": "tool_use", "id": format!("call-{tool}"), "name": tool, "input": {"path": "a.rs"}})
}

pub fn result(at: i64, tool: &str, content: impl Into<Value>) -> Value {
    let id = format!("call-{tool}");
    user(at, json!([{"type": "tool_result", "tool_use_id": id, "content": content.into()}]))
}

pub fn with(mut record: Value, pointer: &str, value: impl Into<Value>) -> Value {
    let slot = pointer.split('/').fold(&mut record, |record, key| &mut record[key]);
    *slot = value.into();
    record
}

pub fn rollout(at: i64, kind: &str, payload: Value) -> Value {
    json!({"timestamp": after(at), "type": kind, "payload": payload})
}

pub fn meta(at: i64, id: &str) -> Value {
    rollout(at, "session_meta", json!({"id": id, "cwd": "/code/shop", "git": {"branch": "main"}}))
}

pub fn context(at: i64, turn: &str) -> Value {
    rollout(at, "turn_context", json!({"turn_id": turn, "model": "gpt-5.4"}))
}

pub fn message(at: i64, role: &str, text: &str) -> Value {
    let content = json!([{"type": "output_text", "text": text}]);
    rollout(at, "response_item", json!({"type": "message", "role": role, "content": content}))
}

/// The usage of so many responses, each of 100 tokens in, 40 of them cached, and 10 out.
fn responses(count: u64) -> Value {
    json!({"input_tokens": 100 * count, "cached_input_tokens": 40 * count,
        "output_tokens": 10 * count, "reasoning_output_tokens": 4 * count})
}

pub fn count(at: i64, so_far: u64) -> Value {
    let info = json!({"total_token_usage": responses(so_far), "last_token_usage": responses(1)});
    rollout(at, "event_msg", json!({"type": "token_count", "info": info}))
}

pub fn response(at: i64, id: &str) -> Value {
    rollout(at, "token_usage_record", json!({"response_id": id, "usage": responses(1)}))
}
