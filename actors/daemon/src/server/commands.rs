//! Takes a client's command to the journal, with what `decide` needs to know of the world.

use std::sync::Arc;

use muster_events::protocol::Variables;
use muster_events::{Answer, Command, CommandKey, Envelope, Input, Origin, Problem, SessionId};
use muster_home::Environment;

use crate::environments;
use crate::lookups::{self, Looker};
use crate::shared::Shared;

pub(super) async fn submit(
    shared: &Arc<Shared>,
    key: CommandKey,
    command: Command,
    by: Option<SessionId>,
    env: Option<Variables>,
) -> Result<Answer, Problem> {
    let state = shared.journal.state();
    let sender = by.and_then(|id| state.sessions.get(&id));
    // A command from one of muster's shells is the person's; one from an agent's tools is not.
    let is_agent = sender.is_some_and(|session| session.program.agent().is_some());
    let (origin, by) = (if is_agent { Origin::Agent } else { Origin::User }, sender.map(|s| s.id));
    let envelope = |command, found| Envelope {
        input: Input::Command(command, Box::new(found)),
        origin,
        by,
        key: Some(key.clone()),
    };
    if !lookups::is_needed(&command) {
        return shared.journal.submit(envelope(command, Default::default())).await;
    }

    // A repeated command gets its first answer even if the world has changed since.
    let repeated = key.clone();
    let first =
        shared.blocking(move |shared| shared.journal.log().store.batch_of_key(&repeated)).await;
    if first.is_ok_and(|records| !records.is_empty()) {
        return shared.journal.submit(envelope(command, Default::default())).await;
    }

    let (config, saved_as) = (shared.config().await?, key.clone());
    let looked = shared.blocking(move |shared| {
        let env = environment_for(&command, env)?;
        let found = Looker { home: &shared.home, state: &state, config: &config, env: &env }
            .look(&command)?;
        let claim =
            lookups::starts_something(&command).then(|| shared.environments.save(&saved_as, &env));
        Ok::<_, Problem>((command, found, claim.transpose()?))
    });
    let (command, found, claim) = looked.await?;
    let answer = shared.journal.submit(envelope(command, found)).await;
    drop(claim);
    shared.blocking(|shared| shared.environments.sweep(&shared.journal)).await;
    answer
}

fn environment_for(command: &Command, given: Option<Variables>) -> Result<Environment, Problem> {
    let given = given.map(|variables| Environment::from_iter(variables).without_identity());
    match (command, given) {
        (Command::Restart { recover: true, .. }, Some(given)) => environments::fresh(&given),
        (_, Some(given)) => Ok(given),
        (_, None) if lookups::starts_something(command) => {
            environments::fresh(&Environment::current())
        }
        (_, None) => Ok(Environment::current()),
    }
}
