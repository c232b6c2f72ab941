//! The agent's own account of what happened to it, for tests to set against muster's.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::persona::Persona;

/// Appends to `SCRIPTED_LOG`, if that is set.
pub fn record(persona: &dyn Persona, event: &str, details: Value) -> io::Result<()> {
    let Some(path) = std::env::var_os("SCRIPTED_LOG") else { return Ok(()) };
    let conversation = persona.conversation();
    let line = json!({
        "event": event,
        "pid": std::process::id(),
        "session": std::env::var("MUSTER_SESSION").ok(),
        "conversation": conversation.map(|it| &it.id),
        "model": conversation.map(|it| &it.model),
        "effort": conversation.map(|it| &it.effort),
    });
    append(Path::new(&path), &merged(line, details))
}

/// One write for the whole line, so that agents can share a file.
pub fn append(path: &Path, line: &Value) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = OpenOptions::new().create(true).append(true).open(path)?;
    file.write_all(format!("{line}\n").as_bytes())
}

pub fn merged(mut object: Value, more: Value) -> Value {
    if let (Value::Object(fields), Value::Object(more)) = (&mut object, more) {
        fields.extend(more);
    }
    object
}
