//! The agent's own account of what happened to it, for tests to set against muster's.

use std::io;
use std::path::Path;

use serde_json::{Value, json};

use super::persona::Persona;
use crate::json::{append, merged};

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
