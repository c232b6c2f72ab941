//! Records a workspace's files when an agent's turn has ended.

use std::sync::Arc;

use muster_events::limits::PREVIEW_CHARS_MAX;
use muster_events::{LifeOutcome, State, Text, Turn, WorkspaceId, one_line};

use super::{tell, with_checkout};
use crate::shared::Shared;

/// A checkpoint that cannot be made must not hold up the agent, so that is only noted.
pub async fn checkpoint(shared: &Arc<Shared>, id: &WorkspaceId, turn: Option<Turn>) {
    let state = shared.journal.state();
    let Some(workspace) = state.workspaces.get(id).cloned() else { return };
    if !workspace.site.path.join(".git").exists()
        || !state.repositories.contains_key(id.repository())
    {
        return;
    }
    let made = shared.blocking(move |shared| {
        let (latest, base) = (workspace.checkpoint.as_ref(), workspace.site.base.as_deref());
        let made = with_checkout(&state, &workspace, |it| Ok(it.checkpoint(latest, base)?))?;
        let turn = || turn.map(|turn| (turn, prompt_of(shared, &state, turn)));
        Ok::<_, muster_events::Problem>(made.map(|made| LifeOutcome::Checkpoint(made, turn())))
    });
    match made.await {
        Ok(Some(outcome)) => tell(shared, id, outcome).await,
        Ok(None) => {}
        Err(problem) => tracing::warn!("no checkpoint of {id}: {problem}"),
    }
}

/// The one that muster delivered, or else the latest that was sent or typed.
fn prompt_of(shared: &Shared, state: &State, turn: Turn) -> Text {
    let text = state.sessions.get(&turn.session).and_then(|session| {
        if let Some(prompt) = turn.prompt.and_then(|id| session.prompt(id)) {
            return Some(prompt.text.to_string());
        }
        let mut typed =
            muster_terminal::typed(&shared.home.terminals_dir().join(session.terminal()));
        let sent = session.finished.last().map(|it| (it.queued_at, it.text.to_string()));
        typed.submitted.pop().max(sent).map(|(_, text)| text)
    });
    one_line(&text.unwrap_or_default(), PREVIEW_CHARS_MAX).into()
}
