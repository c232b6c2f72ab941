//! Checks a script as a whole, and takes its steps one at a time.

use std::sync::Arc;

use muster_events::protocol::Variables;
use muster_events::script::{Action, Line, Rehearsed};
use muster_events::{
    Answer, CommandKey, Envelope, Input, Origin, Problem, PromptId, State, View, rehearse,
};
use muster_home::Environment;
use serde_json::{Map, Value};

use super::commands::{self, Sender};
use crate::lookups::Looker;
use crate::shared::{Shared, now};

/// Changes nothing.
pub(super) async fn check(
    shared: &Arc<Shared>,
    lines: Vec<Line>,
    env: Variables,
) -> Result<Vec<Rehearsed>, Problem> {
    let config = shared.config().await?;
    let rehearsed = shared.blocking(move |shared| {
        let (real, env) = (shared.journal.state(), Environment::from_iter(env).without_identity());
        rehearse(State::clone(&real), &lines, now(), |state, command| {
            Looker {
                home: &shared.home,
                state,
                real_until: real.seq,
                config: &config,
                env: &env,
                is_own: true,
            }
            .look(command)
        })
    });
    rehearsed.await
}

pub(super) async fn act(
    shared: &Arc<Shared>,
    key: CommandKey,
    step: Map<String, Value>,
    env: Variables,
) -> Result<Answer, Problem> {
    // A step that is sent again may no longer resolve, and gets its first answer all the same.
    if let Some(answer) = commands::first_answer(shared, &key).await {
        return Ok(answer);
    }
    let state = shared.journal.state();
    let input = match Action::resolve(&step, &View::of(&state), PromptId(state.prompt_count))? {
        Action::Command(command) => {
            return commands::submit(shared, key, command, Sender::Script, Some(env)).await;
        }
        Action::Fact(session, fact) => Input::Fact(session, fact),
        Action::TaskFact(event) => Input::TaskFact(event),
    };
    shared
        .journal
        .submit(Envelope { input, origin: Origin::Script, by: None, key: Some(key) })
        .await
}
