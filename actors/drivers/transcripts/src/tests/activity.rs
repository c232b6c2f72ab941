//! What an agent is taken to be doing as time passes after its last record.

use serde_json::json;

use super::records::*;
use super::*;

/// Each activity, with the second at which it begins.
fn course(records: &[Value]) -> String {
    let machine = Machine::new();
    machine.write(CLAUDE, &[&[user(0, "go")], records].concat());
    let conversation = machine.only();
    let changes = std::iter::successors(Some(START), |now| conversation.next_change(*now));
    let step = |at: Timestamp| {
        format!("{} {}", at.since(START).as_secs(), conversation.activity(at).name())
    };
    changes.map(step).collect::<Vec<_>>().join(", ")
}

#[test]
fn the_first_rule_that_fits_decides() {
    let calls = |tool| assistant(0, "m1", 1, call(tool));
    let boundary = json!({"type": "system", "subtype": "compact_boundary", "timestamp": START});
    let cases = [
        (vec![], "0 thinking, 30 idle"),
        (vec![assistant(0, "m1", 1, text("done"))], "0 thinking, 10 waiting, 120 idle"),
        (vec![calls("Grep")], "0 searching, 30 idle"),
        (vec![calls("mcp__unknown")], "0 running, 30 idle"),
        (vec![calls("WebFetch")], "0 browsing, 30 idle"),
        (vec![calls("Read"), result(20, "Read", "ok")], "0 reading, 30 thinking, 50 idle"),
        (vec![calls("Edit"), assistant(5, "m2", 1, text("ok"))], "0 writing, 30 waiting, 125 idle"),
        (vec![calls("Agent")], "0 spawning, 1200 idle"),
        (vec![calls("Bash"), boundary], "0 compacting, 30 idle"),
        (vec![user(0, "[Request interrupted by user]")], "0 thinking, 10 waiting, 120 idle"),
    ];
    for (records, expected) in cases {
        assert_eq!(course(&records), expected);
    }
}
