//! Commands, and the receipts of prompts.

use axum::Json;
use axum::extract::State;
use axum::http::HeaderMap;
use muster_client::{Answer, Command, CommandKey, Problem, PromptId, Receipt, ReceiptsOf};

use crate::app::App;
use crate::extract::{Body, Path, malformed};
use crate::failure::Failure;

pub const KEY: &str = "Idempotency-Key";

pub async fn give(
    State(app): State<App>,
    headers: HeaderMap,
    Body(command): Body<Command>,
) -> Result<Json<Answer>, Failure> {
    let key = match headers.get(KEY).map(|key| key.to_str()) {
        None => return app.ask(|client| client.command(command)).await.map(Json),
        // The prefix keeps a caller's keys apart from those of policies and the command line.
        Some(Ok(key)) if !key.is_empty() => CommandKey(format!("web/{key}")),
        Some(_) => return Err(malformed(format!("{KEY} must be ASCII, and not empty"))),
    };
    let (is_new, given) = (app.used_keys.claim(&key, &command)?, key.clone());
    let answer = app.ask(|client| client.command_with_key(command, given)).await;
    // After any other failure the command may have been logged all the same.
    if is_new && answer.as_ref().is_err_and(|Failure(status, _)| status.is_client_error()) {
        app.used_keys.release(&key);
    }
    answer.map(Json)
}

pub async fn receipt(
    State(app): State<App>,
    Path(prompt): Path<PromptId>,
) -> Result<Json<Receipt>, Failure> {
    let mut found = app.ask(move |client| client.receipts(ReceiptsOf::Prompt(prompt))).await?;
    found.pop().map(Json).ok_or_else(|| {
        let problem = Problem::new(format!("There is no prompt {prompt}"));
        Failure::not_found(problem.hint("Use the id in the answer to `prompt.send`."))
    })
}
