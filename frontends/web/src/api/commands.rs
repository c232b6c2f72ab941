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
        None => None,
        // The prefix keeps a caller's keys apart from those of policies and the command line.
        Some(Ok(key)) if !key.is_empty() => Some(CommandKey(format!("web/{key}"))),
        Some(_) => return Err(malformed(format!("{KEY} must be ASCII, and not empty"))),
    };
    let answer = app.ask(|client| match key {
        Some(key) => client.command_with_key(command, key),
        None => client.command(command),
    });
    answer.await.map(Json)
}

pub async fn receipt(
    State(app): State<App>,
    Path(prompt): Path<PromptId>,
) -> Result<Json<Receipt>, Failure> {
    let mut found = app.ask(move |client| client.receipts(ReceiptsOf::Prompt(prompt))).await?;
    let missing = || Failure::not_found(Problem::new(format!("There is no prompt {prompt}")));
    found.pop().map(Json).ok_or_else(missing)
}
