//! The blackboard, for agents and for people.

use serde_json::{Value, json};

use crate::harness::{Fleet, assert_mentions, items, text};

fn texts(notes: &Value) -> Vec<String> {
    items(notes).iter().map(|note| text(&note["text"])).collect()
}

#[test]
fn a_note_outlives_its_session_and_the_daemon_and_is_read_in_its_scope() {
    let fleet = Fleet::new();
    let (author, reader) = (fleet.agent("claude"), fleet.agent("codex"));
    let (writing, reading) = (author.bus(), reader.bus());
    writing.call("post_note", json!({"text": "for all", "tags": ["#Auth", "api"]}));
    writing.call("post_note", json!({"text": "for me", "scope": "session"}));
    writing.call("post_note", json!({"text": "for you", "scope": reader.id}));
    fleet.muster(&["notes", "post"]).stdin("from a\u{1b}[2J person\n").ok();
    fleet.muster(&["stop", "--close", &author.id]).ok();
    fleet.wait_for_record(&["--type", "session.closed"]);
    fleet.kill_daemon();
    fleet.muster(&["daemon", "start"]).ok();

    let read = |arguments| reading.call("read_notes", arguments);
    let usual = read(json!({}));
    assert_eq!(texts(&usual["notes"]), ["from a[2J person", "for you", "for all"]);
    assert_mentions(&text(&usual["untrusted"]), &["untrusted"]);
    assert_mentions(&text(&usual["notes"][2]["from"]), &[&author.id, "claude"]);
    assert_eq!(texts(&read(json!({"scope": author.id}))["notes"]), ["for me"]);
    assert_eq!(texts(&read(json!({"tags": ["auth"]}))["notes"]), ["for all"]);

    let first = read(json!({"scope": "all", "limit": 3}));
    reading.call("post_note", json!({"text": "meanwhile"}));
    let second = read(json!({"scope": "all", "cursor": first["next_cursor"]}));
    assert_eq!(texts(&second["notes"]), ["for all"]);
    assert_eq!((&first["total"], &second["next_cursor"]), (&json!(4), &Value::Null));

    assert_eq!(
        texts(&fleet.json(&["notes", "--search", "FOR", "--limit", "2"])),
        ["for me", "for you"]
    );
    assert_mentions(
        &fleet.muster(&["notes", "--tag", "api"]).ok(),
        &["global #auth #api", "for all"],
    );
}

#[test]
fn a_note_can_be_removed_redacted_and_forgotten() {
    let fleet = Fleet::new();
    assert_mentions(&fleet.muster(&["notes"]).ok(), &["is empty", "muster notes post"]);
    let post = |note| text(&fleet.json(&["notes", "post", note, "--tag", "hush"])["note"]);
    let (secret, stale) = (post("the password is swordfish"), post("stale"));
    fleet.muster(&["notes", "remove", &stale]).ok();
    assert_mentions(&fleet.muster(&["notes", "remove", &stale]).fails(1), &["no note"]);
    assert_eq!(texts(&fleet.json(&["notes"])), ["the password is swordfish"]);

    let export = fleet.muster(&["log", "export", "--redact"]).ok();
    assert!(!export.contains("swordfish") && !export.contains("hush"));
    fleet.muster(&["log", "forget", "--yes", &secret[1..]]).ok();
    assert_eq!(texts(&fleet.json(&["notes"])), [""]);
    fleet.muster(&["log", "verify"]).ok();
}
