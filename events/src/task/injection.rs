//! Facts about a task that a script makes up. Each is marked, and stands until GitHub is next read.
//!
//! A script cannot close, merge or unlabel a task, since work is removed or started on such news.

use serde_json::{Map, Value, json};

use crate::script::wrong;
use crate::{Problem, View};

pub(crate) const INJECTABLE: [&str; 5] = [
    "task.label_changed",
    "task.posted",
    "task.checks_changed",
    "task.mergeability_changed",
    "task.review_changed",
];

/// The event that a step stands for, with what a script may leave out filled in.
pub(crate) fn complete(
    kind: &str,
    mut data: Map<String, Value>,
    view: &View,
) -> Result<Value, Problem> {
    data.remove("type");
    let name = data.get("task").and_then(Value::as_str);
    let row = view.find_task(name.ok_or_else(|| wrong("it names no `task`"))?)?;
    data.insert("task".to_owned(), json!(row.task));
    let mut fill = |part: &str, name: &str, value: Value| {
        if let Some(Value::Object(fields)) = data.get_mut(part) {
            fields.entry(name).or_insert(value);
        }
    };
    fill("checks", "head", json!(row.head));
    fill("mergeability", "head", json!(row.head));
    fill("post", "node", json!(format!("injected-{}", view.seq)));
    match kind {
        "task.posted" => drop(data.entry("backlog").or_insert(false.into())),
        "task.label_changed" if *data.entry("added").or_insert(true.into()) != true => {
            return Err(wrong("a script can set a label, but not take one off"));
        }
        "task.label_changed" => {}
        _ if row.head.is_none() => return Err(wrong(format!("{} is an issue", row.task))),
        _ => {}
    }
    Ok(json!({ kind: data }))
}
