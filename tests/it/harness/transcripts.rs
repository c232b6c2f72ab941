//! Conversations of Claude Code's that no session of muster's has had.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use muster_events::Timestamp;
use serde_json::{Value, json};

use super::Fleet;

pub const ID: &str = "5b1e0000-0000-4000-8000-00000000cafe";

pub fn append(path: &Path, records: &[Value]) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let mut file = File::options().append(true).create(true).open(path).unwrap();
    file.write_all(records.iter().map(|it| format!("{it}\n")).collect::<String>().as_bytes())
        .unwrap();
}

/// One more exchange in a conversation of Claude Code's, dated so long ago.
pub fn talk(fleet: &Fleet, id: &str, cwd: &Path, ago: Duration, answer: &str) -> PathBuf {
    let path = fleet.user_home.join(format!(".claude/projects/-any/{id}.jsonl"));
    let time = SystemTime::now() - ago;
    let record = |kind, message| json!({"type": kind, "timestamp": Timestamp::from(time), "cwd": cwd, "message": message});
    let message = json!({
        "id": format!("msg_{id}_{}", answer.len()), "model": "claude-haiku-4-5", "stop_reason": "end_turn",
        "content": [{"type": "text", "text": answer}], "usage": {"input_tokens": 1000, "output_tokens": 2000},
    });
    append(
        &path,
        &[record("user", json!({"content": "Fix the cart"})), record("assistant", message)],
    );
    backdate(&path, time);
    path
}

fn backdate(path: &Path, time: SystemTime) {
    File::options().append(true).open(path).unwrap().set_modified(time).unwrap();
}
