//! The files that are no cache, as they were released.

use super::*;

#[test]
fn usage_windows_and_reports() {
    muster_frozen::json::<crate::Window>("usage-window");
    muster_frozen::json::<muster_events::Outside>("report");
}

#[test]
fn a_metered_turn() {
    let machine = Machine::new();
    let line = r#"{"cwd":"/code/shop","turn":{"id":"m1","at":"2026-03-02T10:00:00.000Z","model":"small","tokens":{"input":1,"output":2,"cache_read":3,"cache_write":4},"hour_cache_write":0}}"#;
    machine.append("muster/metered/claude/-/s1.jsonl", format!("{line}\n"));
    assert_eq!(machine.usage().total, tokens([1, 2, 3, 4]));
}
