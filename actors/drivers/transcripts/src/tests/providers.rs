//! One conversation in each agent's format, and what is read from it.

use std::fmt::Write;

use rusqlite::{Connection, params};
use serde_json::json;

use super::records::*;
use super::*;

const GROK: &str = ".grok/sessions/%2Fcode%2Fshop/g1";
const KIMI: &str = ".kimi-code/sessions/wd_shop_1/k1";

/// Each format that grows by lines: a file's name, and its records.
pub fn logs() -> Vec<(&'static str, Vec<Value>)> {
    let item = |payload| rollout(2, "response_item", payload);
    let event = |kind: &str, data| json!({"type": kind, "timestamp": after(2), "data": data});
    let pi =
        |message| json!({"type": "message", "id": "e1", "timestamp": after(2), "message": message});
    let kimi =
        |event| json!({"type": "context.append_loop_event", "time": after(2).0, "event": event});
    let shutdown = |input: u64, start: u64| {
        let usage = json!({"inputTokens": input, "outputTokens": 10, "cacheReadTokens": 40});
        let metrics = json!({"claude-haiku-4.5": {"usage": usage}});
        event("session.shutdown", json!({"sessionStartTime": start, "modelMetrics": metrics}))
    };
    let gemini = json!({"id": "a", "type": "gemini", "timestamp": after(2), "content": "Looking.",
        "model": "gemini-3-flash-preview", "tokens": {"input": 100, "cached": 40, "output": 6, "thoughts": 4}});
    vec![
        (
            CLAUDE,
            vec![
                user(0, "<command-name>/clear</command-name>\n<command-args></command-args>"),
                with(user(0, "A skill's text"), "isMeta", true),
                user(1, "<ide_opened_file>a.rs</ide_opened_file> Fix the \x1b[31mcart"),
                assistant(2, "m1", 3, json!({"type": "thinking", "thinking": "Hm."})),
                assistant(2, "m1", 3, call("Read")),
                assistant(2, "m1", 10, call("Grep")),
                result(3, "Grep", json!([text("2 matches")])),
                result(3, "Read", "fn main"),
                json!({"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And test it"}}),
                json!({"type": "custom-title", "customTitle": "Cart"}),
                json!({"type": "ai-title", "aiTitle": "Fixing a cart"}),
                json!({"type": "pr-link", "prUrl": "https://github.com/acme/shop/pull/7"}),
                assistant(4, "m2", 1, text("Fixed.")),
            ],
        ),
        (
            CODEX,
            vec![
                meta(0, "t1"),
                message(0, "developer", "Rules"),
                message(0, "user", "<environment_context>bash</environment_context>"),
                context(1, "turn1"),
                message(1, "user", "Fix the cart"),
                rollout(1, "event_msg", json!({"type": "user_message", "message": "Fix the cart"})),
                item(
                    json!({"type": "function_call", "name": "exec_command", "call_id": "1", "arguments": "{\"cmd\": \"ls\"}"}),
                ),
                item(json!({"type": "function_call_output", "call_id": "1", "output": "a.rs"})),
                response(2, "r1"),
                count(2, 1),
                message(3, "assistant", "Fixed."),
                response(3, "r2"),
                count(3, 2),
            ],
        ),
        (
            ".copilot/session-state/p1/events.jsonl",
            vec![
                event(
                    "session.start",
                    json!({"selectedModel": "claude-haiku-4.5", "context": {"cwd": "/code/shop"}}),
                ),
                event("user.message", json!({"content": "Fix the cart"})),
                event(
                    "assistant.message",
                    json!({"content": "", "outputTokens": 10,
                "toolRequests": [{"toolCallId": "1", "name": "bash", "arguments": {"command": "ls"}}]}),
                ),
                event(
                    "tool.execution_complete",
                    json!({"toolCallId": "1", "result": {"content": "a.rs"}}),
                ),
                shutdown(100, 1),
                shutdown(150, 1),
                shutdown(100, 2),
            ],
        ),
        (
            ".pi/agent/sessions/--code-shop--/1_i1.jsonl",
            vec![
                json!({"type": "session", "id": "i1", "cwd": "/code/shop", "timestamp": START}),
                pi(json!({"role": "user", "content": [text("Fix the cart")]})),
                pi(
                    json!({"role": "assistant", "model": "local", "usage": {"input": 60, "output": 10, "cacheRead": 40, "cost": {"total": 0.25}},
                "content": [{"type": "toolCall", "id": "1", "name": "read", "arguments": {"path": "a.rs"}}]}),
                ),
                pi(json!({"role": "toolResult", "toolCallId": "1", "content": [text("fn main")]})),
                json!({"type": "compaction", "summary": "So far"}),
            ],
        ),
        (
            ".gemini/tmp/shop/chats/session-1.jsonl",
            vec![
                json!({"sessionId": "e1", "startTime": START}),
                json!({"id": "u", "type": "user", "timestamp": after(1), "content": [{"text": "Fix the cart"}]}),
                gemini.clone(),
                json!({"$set": {"summary": "Cart"}}),
                with(
                    gemini,
                    "toolCalls",
                    json!([{"id": "1", "name": "read_file", "args": {"path": "a.rs"},
                "result": [{"functionResponse": {"response": {"output": "fn main"}}}]}]),
                ),
            ],
        ),
        (
            ".grok/sessions/%2Fcode%2Fshop/g1/chat_history.jsonl",
            vec![
                json!({"type": "user", "content": "Rules", "synthetic_reason": "project_instructions"}),
                json!({"type": "user", "content": [text("<user_info>x</user_info><user_query>Fix the cart</user_query>")]}),
                json!({"type": "assistant", "content": "Looking.", "tool_calls": [{"id": "1", "name": "grep", "arguments": "{\"pattern\": \"cart\"}"}]}),
                json!({"type": "tool_result", "tool_call_id": "1", "content": "a.rs"}),
            ],
        ),
        (
            ".kimi-code/sessions/wd_shop_1/k1/agents/main/wire.jsonl",
            vec![
                json!({"type": "config.update", "modelAlias": "kimi-k2", "time": START.0}),
                json!({"type": "turn.prompt", "input": [text("Fix the cart")]}),
                json!({"type": "context.append_message", "message": {"role": "user", "content": [text("Fix the cart")]}}),
                kimi(json!({"type": "step.begin"})),
                kimi(json!({"type": "content.part", "part": text("Looking.")})),
                kimi(
                    json!({"type": "tool.call", "toolCallId": "1", "name": "Shell", "args": {"command": "ls"}}),
                ),
                kimi(
                    json!({"type": "tool.result", "toolCallId": "1", "result": {"output": "a.rs"}}),
                ),
                kimi(json!({"type": "step.end", "usage": {"inputOther": 60, "output": 10}})),
                json!({"type": "usage.record", "usage": {"inputOther": 60, "output": 10, "inputCacheRead": 40}}),
            ],
        ),
        (
            ".cursor/projects/nowhere-at-all/agent-transcripts/u1/u1.jsonl",
            vec![
                json!({"role": "user", "message": {"content": [text("<user_query>\nFix the cart\n</user_query>")]}}),
                json!({"role": "assistant", "message": {"content": [text("Looking."), call("Read")]}}),
            ],
        ),
    ]
}

fn opencode(machine: &Machine, name: &str) -> Connection {
    let database = Connection::open(machine.append(name, "")).unwrap();
    let schema = r#"
        PRAGMA journal_mode = WAL;
        CREATE TABLE session (id, parent_id, directory, title, time_created, time_updated);
        CREATE TABLE message (id, session_id, time_created, time_updated, data);
        CREATE TABLE part (id, message_id, session_id, time_updated, data);
        INSERT INTO session VALUES ('ID', NULL, '/code/shop', 'Cart', 1, 1), ('ID-child', 'ID', '', '', 2, 2);
        INSERT INTO message VALUES ('ID1', 'ID', 1, 1, '{"role": "user"}'),
            ('ID2', 'ID', 2, 2, '{"role": "assistant", "modelID": "local", "cost": 0.25,
                "tokens": {"input": 60, "output": 10, "cache": {"read": 40, "write": 0}}}'),
            ('ID3', 'ID-child', 2, 2, '{"role": "assistant", "cost": 0.25, "tokens": {"input": 1}}');
        INSERT INTO part VALUES ('1', 'ID1', 'ID', 1, '{"type": "text", "text": "Fix the cart"}'),
            ('2', 'ID2', 'ID', 2, '{"type": "tool", "tool": "edit", "callID": "1",
                "state": {"status": "completed", "input": {"path": "a.rs"}, "output": "Done"}}'),
            ('3', 'ID2', 'ID', 2, 'damaged');"#;
    let agent = name.rsplit('/').nth(1).unwrap();
    database.execute_batch(&schema.replace("'ID", &format!("'{agent}"))).unwrap();
    database
}

fn others(machine: &Machine) {
    opencode(machine, ".local/share/opencode/opencode.db");
    opencode(machine, ".local/share/kilo/kilo.db");
    machine.append(".gemini/tmp/shop/.project_root", "/code/shop\n");
    machine.write(".codex/session_index.jsonl", &[json!({"id": "t1", "thread_name": "Cart"})]);
    machine.write(&format!("{KIMI}/state.json"), &[json!({"workDir": "/code/shop"})]);
    let summary = json!({"info": {"cwd": "/code/shop"}, "current_model_id": "grok-4.5"});
    machine.write(&format!("{GROK}/summary.json"), &[summary]);
    let update = json!({"sessionUpdate": "turn_completed", "usage":
        {"inputTokens": 100, "cachedReadTokens": 40, "outputTokens": 10, "costUsdTicks": 25e8}});
    machine.write(&format!("{GROK}/updates.jsonl"), &[json!({"params": {"update": update}})]);
    let thread = json!({"created": START.0, "env": {"initial": {"trees": [{"uri": "file:///code/my%20shop"}]}},
        "usageLedger": {"events": [{"tokens": {"input": 60, "output": 10}}]},
        "messages": [{"role": "user", "content": [text("Fix the cart")]},
            {"role": "assistant", "content": [text("Fixed.")], "usage":
                {"model": "claude-haiku-4-5", "inputTokens": 60, "outputTokens": 10, "cacheReadInputTokens": 40}}]});
    machine.append(".local/share/amp/threads/T-1.json", format!("{thread:#}"));

    let editor = machine.append(".config/Cursor/User/globalStorage/state.vscdb", "");
    let editor = Connection::open(editor).unwrap();
    editor.execute("CREATE TABLE cursorDiskKV (key TEXT UNIQUE, value BLOB)", []).unwrap();
    let rows = [
        (
            "composerData:u2",
            json!({"fullConversationHeadersOnly": [{"bubbleId": "z"}, {"bubbleId": "a"}]}),
        ),
        (
            "bubbleId:u2:a",
            json!({"type": 2, "text": "Fixed.", "tokenCount": {"inputTokens": 60, "outputTokens": 10}}),
        ),
        (
            "bubbleId:u2:z",
            json!({"type": 1, "text": "Fix the cart", "workspaceUris": ["file:///code/shop"]}),
        ),
    ];
    for (key, value) in rows {
        editor
            .execute("INSERT INTO cursorDiskKV VALUES (?, ?)", params![key, value.to_string()])
            .unwrap();
    }
}

fn files(machine: &Machine) -> Vec<(PathBuf, Vec<u8>)> {
    let all = walkdir::WalkDir::new(machine.path("")).sort_by_file_name().into_iter().flatten();
    let paths = all.map(|it| it.into_path()).filter(|it| !it.starts_with(machine.path("muster")));
    paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

#[test]
fn every_agent_is_read_into_one_model_and_no_file_changes() {
    let machine = Machine::new();
    logs().iter().for_each(|(name, records)| drop(machine.write(name, records)));
    others(&machine);
    let before = files(&machine);
    let mut conversations = machine.scan().conversations;
    conversations.sort_by_key(|it| (it.root.agent.clone(), it.id.clone()));
    let mut seen = String::new();
    for it in &conversations {
        let row = it.listing(START);
        let Tokens { input, output, cache_read, cache_write } = row.tokens;
        let Conversation { id, title, cwd, model, prompts, answers, skipped_lines, .. } = it;
        let (resume, usd) = (it.resume_command().unwrap_or_default().join(" "), row.cost_usd);
        writeln!(seen, "{} {id} {title:?} in {cwd:?} on {model:?}: `{resume}`", row.agent).unwrap();
        write!(seen, "  {prompts}+{answers} messages, {skipped_lines} skipped, ").unwrap();
        writeln!(seen, "{input}/{output}/{cache_read}/{cache_write} for {usd:.5?}").unwrap();
        for entry in it.entries().unwrap() {
            let tool = entry.tool.map(|tool| format!(" {tool}")).unwrap_or_default();
            writeln!(seen, "  {:?}{tool}: {}", entry.role, entry.text).unwrap();
        }
    }
    expect_test::expect_file!["providers.txt"].assert_eq(&seen);
    assert!(crate::agents().all(|agent| conversations.iter().any(|it| it.root.agent == agent)));
    assert!(files(&machine) == before, "reading changed or made a file");
}

#[test]
fn a_row_that_is_edited_in_the_journal_is_seen() {
    let machine = Machine::new();
    let writer = opencode(&machine, ".local/share/opencode/opencode.db");
    assert_eq!(machine.usage().total.output, 10);
    let edit = "UPDATE message SET time_updated = 9, data = json_set(data, '$.tokens.output', 70)
        WHERE id = 'opencode2'";
    writer.execute(edit, []).unwrap();
    assert_eq!(machine.usage().total.output, 70);
}

#[test]
fn a_damaged_database_hides_no_other_agent() {
    let machine = Machine::new();
    machine.append(".local/share/kilo/kilo.db", "x".repeat(5000));
    machine.write(CLAUDE, &[user(0, "go")]);
    let history = machine.library().scan();
    assert_eq!((history.conversations.len(), history.problems.len()), (1, 1));
}

#[test]
fn every_profile_is_read_once() {
    let machine = Machine::new();
    let (usual, work) = (machine.path(".claude"), machine.path("work"));
    let config = json!({"profiles": {"home": {"config_dir": usual}, "work": {"config_dir": work}}});
    machine.write("muster/config.yaml", &[config]);
    machine.write(CLAUDE, &[user(0, "go")]);
    machine.write("work/projects/-p/c2.jsonl", &[user(1, "go")]);
    let profiles: Vec<_> = machine.scan().listed().map(|it| it.root.profile.clone()).collect();
    assert_eq!(profiles, [Some("work".into()), Some("home".into())]);
}

#[test]
fn reasoning_counts_as_output_where_the_total_shows_that_it_was_kept_apart() {
    let machine = Machine::new();
    let writer = opencode(&machine, ".local/share/opencode/opencode.db");
    let edit = "UPDATE message SET time_updated = time_updated + 1,
        data = json_set(data, '$.tokens.reasoning', 7, '$.tokens.total', ?) WHERE id = 'opencode2'";
    for (total, output) in [(Some(117), 17), (Some(110), 10), (None, 10)] {
        writer.execute(edit, [total]).unwrap();
        assert_eq!(machine.usage().total.output, output, "{total:?}");
    }
}
