//! One event, in the same shape whichever agent it came from.

use std::path::{Path, PathBuf};

use muster_agents::capabilities::Capabilities;
use muster_home::vocabulary::{HookEvent, Operation};
use serde::Serialize;
use serde_json::Value;

use crate::ledger::Ledger;

/// A user's command reads this on its standard input. Where Claude Code has a name for a field,
/// that is the name.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    pub event: HookEvent,
    pub hook_event_name: &'static str,
    pub agent: String,
    pub profile: String,
    pub session_id: Option<String>,
    pub cwd: Option<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    pub prompt: Option<String>,
    pub tool_name: Option<String>,
    pub tool_input: Value,
    pub operation: Option<Operation>,
    pub command: Option<String>,
    pub paths: Vec<String>,
    /// The turn has been kept from ending once already.
    pub stop_hook_active: bool,
    pub native: Value,
}

impl Call {
    pub(super) fn new(event: HookEvent, ledger: &Ledger, folder: &Path, native: Value) -> Self {
        let session_id = text(&native, &["session_id", "sessionId"]);
        let tool_name = text(&native, &["tool_name", "toolName"]);
        let tool_input = match native.get("tool_input").or(native.get("toolArgs")) {
            Some(Value::String(json)) => serde_json::from_str(json).unwrap_or_default(),
            input => input.cloned().unwrap_or_default(),
        };
        let has = Capabilities::of(&ledger.agent);
        let operation = tool_name.as_deref().and_then(|tool| has.operation_of(tool));
        let script = text(&tool_input, &["command"]);
        let path = text(&tool_input, &["file_path", "filePath", "notebook_path", "path"]);
        let (command, paths) = match operation {
            Some(Operation::RunCommand) => (script, Vec::new()),
            Some(_) => {
                (None, path.into_iter().chain(patched(&script.unwrap_or_default())).collect())
            }
            None => (None, Vec::new()),
        };
        let named = text(&native, &["transcript_path", "transcriptPath"]).map(PathBuf::from);
        let found =
            || muster_agents::profile::transcript(&ledger.agent, folder, session_id.as_ref()?);
        Self {
            event,
            hook_event_name: event.familiar_name(),
            agent: ledger.agent.clone(),
            profile: ledger.profile.clone(),
            transcript_path: named.or_else(found),
            session_id,
            cwd: text(&native, &["cwd"]).map(PathBuf::from),
            prompt: text(&native, &["prompt"]),
            tool_name,
            tool_input,
            operation,
            command,
            paths,
            stop_hook_active: native["stop_hook_active"] == true,
            native,
        }
    }
}

fn text(object: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| object[key].as_str()).map(str::to_owned)
}

/// The files that one of Codex's patches names.
fn patched(patch: &str) -> Vec<String> {
    let marks = ["*** Add File: ", "*** Update File: ", "*** Delete File: ", "*** Move to: "];
    let named =
        |line: &str| marks.iter().find_map(|mark| line.strip_prefix(mark)).map(str::to_owned);
    patch.lines().filter_map(named).collect()
}
