//! Takes a client's command to the journal, with what `decide` needs to know of the world.

use std::sync::Arc;

use muster_events::protocol::Variables;
use muster_events::{Answer, Command, CommandKey, Envelope, Input, Origin, Problem, SessionId};
use muster_home::Environment;

use crate::environments;
use crate::lookups::{self, Looker};
use crate::shared::Shared;

pub(super) enum Sender {
    /// With the session that it runs in.
    Client(Option<SessionId>),
    Script,
}

pub(super) async fn submit(
    shared: &Arc<Shared>,
    key: CommandKey,
    command: Command,
    sender: Sender,
    env: Option<Variables>,
) -> Result<Answer, Problem> {
    let state = shared.journal.state();
    let (origin, by) = match sender {
        Sender::Script => (Origin::Script, None),
        // A command from one of muster's shells is the person's; one from an agent's tools is not.
        Sender::Client(by) => match by.and_then(|id| state.sessions.get(&id)) {
            Some(session) if session.program.agent().is_some() => (Origin::Agent, by),
            session => (Origin::User, session.map(|session| session.id)),
        },
    };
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
    if let Some(answer) = first_answer(shared, &key).await {
        return Ok(answer);
    }

    let (config, saved_as) = (shared.config().await?, key.clone());
    let looked = shared.blocking(move |shared| {
        let env = environment_for(&command, env)?;
        let found = Looker {
            home: &shared.home,
            state: &state,
            real_until: state.seq,
            config: &config,
            env: &env,
            is_own: origin != Origin::Agent,
        }
        .look(&command)?;
        let claim = command.starts_something().then(|| shared.environments.save(&saved_as, &env));
        Ok::<_, Problem>((command, found, claim.transpose()?))
    });
    let (command, found, claim) = looked.await?;
    let answer = shared.journal.submit(envelope(command, found)).await;
    drop(claim);
    shared.blocking(|shared| shared.environments.sweep(&shared.journal)).await;
    answer
}

pub(super) async fn first_answer(shared: &Arc<Shared>, key: &CommandKey) -> Option<Answer> {
    let key = key.clone();
    let records =
        shared.blocking(move |shared| shared.journal.log().store.batch_of_key(&key)).await.ok()?;
    // An answer must not come before State shows its records.
    let last = records.last()?.seq;
    shared.journal.subscribe().wait_for(|state| state.seq >= last).await.ok()?;
    Some(Answer::of(&records))
}

fn environment_for(command: &Command, given: Option<Variables>) -> Result<Environment, Problem> {
    let given = given.map(|variables| Environment::from_iter(variables).without_identity());
    match (command, given) {
        (Command::Restart { recover: true, .. }, Some(given)) => environments::fresh(&given),
        (_, Some(given)) => Ok(given),
        (_, None) if command.starts_something() => environments::fresh(&Environment::current()),
        (_, None) => Ok(Environment::current()),
    }
}
