//! What an agent's hook payloads tell. They have the shape that Claude Code gives them.

use std::path::PathBuf;

use muster_events::{Conversation, LimitKind, Observation, Source};
use serde_json::Value;

use super::look::Look;
use super::receipts::Receipts;
use crate::transcript::{Ending, Failure};

/// A longer id is not one.
const ID_BYTES_MAX: usize = 128;

pub fn observe(payload: &Value, receipts: &mut Receipts, look: &mut Look) {
    // A subagent's turns are not the session's.
    if !payload["agent_id"].is_null() {
        return;
    }
    if let Some(id) = payload["session_id"].as_str().filter(|id| is_id(id)) {
        let transcript = payload["transcript_path"].as_str().map(PathBuf::from);
        look.converse(Conversation { id: id.to_owned(), transcript });
    }
    if let Some(model) = payload["model"].as_str() {
        // Only the hooks of a turn name the effort.
        let known = look.session.effort.as_deref();
        let effort = payload["effort"]["level"].as_str();
        let effort =
            if payload["hook_event_name"] == "SessionStart" { effort.or(known) } else { effort };
        look.push(Observation::Model {
            model: model.to_owned(),
            effort: effort.map(str::to_owned),
        });
    }
    if let Some(tasks) = payload["background_tasks"].as_array() {
        let is_live = |task: &&Value| {
            !matches!(task["status"].as_str(), Some("completed" | "failed" | "killed"))
        };
        let jobs = u32::try_from(tasks.iter().filter(is_live).count()).unwrap_or(u32::MAX);
        look.push(Observation::Background { jobs });
    }
    match payload["hook_event_name"].as_str().unwrap_or_default() {
        "UserPromptSubmit" => {
            receipts.took(payload["prompt"].as_str().unwrap_or_default(), Source::Hook, look);
        }
        "Stop" => receipts.ended(Ending::Answered, look),
        "Interrupt" => receipts.ended(Ending::Interrupted, look),
        "StopFailure" => {
            let message = payload["last_assistant_message"].as_str().or(payload["error"].as_str());
            let failure = Failure {
                message: message.unwrap_or("the turn failed").to_owned(),
                kind: (payload["error"] == "billing_error").then_some(LimitKind::Credit),
            };
            look.fail(&failure);
            receipts.ended(Ending::Failed(failure), look);
        }
        _ => {}
    }
}

/// The id goes into a path and onto a command line at the next restart.
fn is_id(id: &str) -> bool {
    id.len() <= ID_BYTES_MAX
        && id.starts_with(|c: char| c.is_ascii_alphanumeric())
        && id.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'))
}
