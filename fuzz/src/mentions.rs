//! Anyone's Markdown, in which a call starts an agent.

use muster_events::TaskId;
use muster_events::work::Call;

/// No text calls once it is quoted or fenced, and a task's name reads back as that task.
pub fn mentions(input: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(input) else { return false };
    let quoted: String = text.split(['\r', '\n']).map(|line| format!("> {line}\n")).collect();
    assert_eq!(Call::find(&quoted, "muster"), None, "{quoted:?}");
    let fence = "`".repeat(3 + text.matches('`').count());
    assert_eq!(Call::find(&format!("{fence}\n{text}\n{fence}"), "muster"), None, "{text:?}");

    for task in text.split_whitespace().filter_map(|word| word.parse::<TaskId>().ok()) {
        assert_eq!(task.to_string().parse(), Ok(task));
    }
    Call::find(text, "muster").is_some()
}
