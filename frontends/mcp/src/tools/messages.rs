//! Notices and snippets, which are prompts like any other and so have receipts.

use std::time::Duration;

use muster_client::{
    Answer, Command, Problem, PromptId, PromptStatus, Receipt, ReceiptsOf, SessionId, View,
};
use muster_home::Snippets;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Call, Effect, Tool, tool};

const RECEIPT_WAIT: Duration = Duration::from_secs(15);

pub fn tools() -> Vec<Tool> {
    vec![
        tool(
            "notify_session",
            Effect::Writes,
            notify_session,
            "Send another agent a message under your name, and get its receipt. It is held while that agent is busy or at a dialog, and arrives once. Notices, snippets and questions to one session are limited to 12 in 15 minutes.",
        ),
        tool(
            "send_snippet",
            Effect::Writes,
            send_snippet,
            "Send another agent one of the user's stored prompts, and get its receipt. A key that is not known is answered with those that are.",
        ),
    ]
}

#[derive(Serialize, JsonSchema)]
pub struct Delivery {
    session: String,
    prompt: String,
    /// queued, held or written: it is on its way, so do not send it again. submitted or answered: the agent took it. unconfirmed: it may have. failed or cancelled: it did not.
    status: String,
    /// What it is held for, or why it went no further.
    reason: Option<String>,
    explanation: Option<&'static str>,
}

impl Delivery {
    pub fn of(receipt: &Receipt) -> Self {
        Self {
            session: receipt.session.to_string(),
            prompt: receipt.prompt.to_string(),
            status: receipt.status.to_string(),
            reason: receipt.reason.clone(),
            explanation: receipt.hold.map(|hold| hold.explanation()),
        }
    }

    /// From the log, if the View no longer has it.
    pub fn find(call: &Call, prompt: PromptId) -> Result<Option<Self>, Problem> {
        Ok(call.client.receipts(ReceiptsOf::Prompt(prompt))?.first().map(Self::of))
    }
}

pub fn receipt(view: &View, session: SessionId, prompt: PromptId) -> Option<&Receipt> {
    view.sessions.get(&session)?.prompts.iter().find(|receipt| receipt.prompt == prompt)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NotifySession {
    /// A session's id, such as s3, or a workspace that has one agent.
    session: String,
    /// Up to 16 KiB.
    text: String,
    /// Any word of yours. Calling again with the same one sends nothing, and returns the receipt as it is now.
    key: Option<String>,
}

fn notify_session(call: &Call, asked: NotifySession) -> Result<Delivery, Problem> {
    let session = call.session(&asked.session)?.id;
    let notice = Command::Notify { session, text: asked.text.into(), snippet: None };
    settled(call, &call.once("notify", asked.key, notice)?)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SendSnippet {
    /// A session's id, such as s3, or a workspace that has one agent.
    session: String,
    /// The snippet's key, such as audit.
    snippet: String,
}

fn send_snippet(call: &Call, asked: SendSnippet) -> Result<Delivery, Problem> {
    let session = call.session(&asked.session)?;
    let project = call.view.workspaces.get(&session.workspace).map(|it| it.path.as_path());
    let snippets = Snippets::load(call.client.home(), project);
    let snippet = snippets.get(&asked.snippet).map_err(|problem| {
        let keys: Vec<_> = snippets.iter().map(|snippet| snippet.key.as_str()).collect();
        problem.hint(format!("Use one of: {}", muster_events::one_line(&keys.join(", "), 4000)))
    })?;
    let (text, snippet) = (snippet.prompt().into(), Some(asked.snippet));
    settled(call, &call.client.command(Command::Notify { session: session.id, text, snippet })?)
}

/// The receipt, once the prompt has been taken, held or given up.
fn settled(call: &Call, answer: &Answer) -> Result<Delivery, Problem> {
    let lost = || {
        Problem::new("The message is logged, but its receipt cannot be found")
            .hint("Do not send it again; read_session shows whether it arrived.")
    };
    let (session, prompt) = answer.session.zip(answer.prompt).ok_or_else(lost)?;
    call.view_when(RECEIPT_WAIT, |view| {
        receipt(view, session, prompt)
            .is_none_or(|it| !matches!(it.status, PromptStatus::Queued | PromptStatus::Written))
    })?;
    Delivery::find(call, prompt)?.ok_or_else(lost)
}
