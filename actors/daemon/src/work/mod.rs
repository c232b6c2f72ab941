//! The actor that starts unattended work, one piece at a time: mentions and auto-fix.
//!
//! It only looks things up. Whether the work is still due, and has room, is for the journal to say.

mod checkout;
mod lookups;

use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use muster_agents::Catalog;
use muster_events::work::{self, Assignment, Call, Due, Policy, Trigger, WorkOutcome};
use muster_events::{Command, Envelope, Input, Origin, Outcome, Problem, ProblemKind, State};
use muster_home::Config;
use tokio::sync::Notify;

use crate::actor::{Duty, Identity};
use crate::faults;
use crate::lookups::Looker;
use crate::shared::{DEADLINE_STEP_MAX, Shared, now};
pub use checkout::fetch;

/// Work waits out a broken config or a full disk, rather than being refused for it.
const RETRY_PAUSE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Dispatcher;

impl Duty for Dispatcher {
    fn identity(&self) -> Identity {
        Identity::named("dispatcher")
    }

    async fn perform(self, shared: Arc<Shared>, _: Rc<Notify>) {
        let mut states = shared.journal.subscribe();
        loop {
            let (state, now) = (states.borrow_and_update().clone(), now());
            if let Some(due) = work::next_due(&state, now) {
                if let Err(problem) = dispatch(&shared, due).await {
                    tracing::warn!("unattended work waits: {problem}");
                    tokio::time::sleep(RETRY_PAUSE).await;
                }
                continue;
            }
            let deadline = work::next_deadline(&state, &[Policy::FixConflicts, Policy::FixCi], now);
            let pause = deadline.map_or(Duration::MAX, |it| it.since(now).min(DEADLINE_STEP_MAX));
            if let Ok(Err(_)) = tokio::time::timeout(pause, states.changed()).await {
                return;
            }
        }
    }
}

async fn dispatch(shared: &Arc<Shared>, due: Due) -> Result<(), Problem> {
    faults::reach("work.before_dispatch");
    let (config, wanted) = (shared.config().await?, due.clone());
    let looked = shared.blocking(move |shared| look(shared, &config, &wanted)).await;
    let answer = match looked {
        Ok(input) => {
            shared
                .journal
                .submit(Envelope { input, origin: Origin::Policy, by: None, key: None })
                .await
        }
        Err(problem) => Err(problem),
    };
    match answer {
        Err(problem) if problem.kind != ProblemKind::Unavailable => {
            let refused = Outcome::Work(WorkOutcome::Refused { due, problem });
            shared.journal.submit(Envelope::outcome(Origin::Policy, refused)).await.map(drop)
        }
        answer => answer.map(drop),
    }
}

fn look(shared: &Shared, config: &Config, due: &Due) -> Result<Input, Problem> {
    // A login shell takes a while, so State is read after it.
    let (env, state) = (shared.environments.load(None), shared.journal.state());
    let (agent, is_own) = caller(&state, config, due).unwrap_or_default();
    let command =
        Command::Work(Assignment { task: Some(due.task.clone()), agent, ..Assignment::default() });
    let looker = Looker {
        home: &shared.home,
        state: &state,
        real_until: state.seq,
        config,
        env: &env,
        is_own,
    };
    let mut found = looker.look(&command)?;
    found.work.trigger = Some(due.trigger.clone());
    Ok(Input::Command(command, Box::new(found)))
}

/// The agent that a mention names, and whether the user alone wrote it.
fn caller(state: &State, config: &Config, due: &Due) -> Option<(Option<String>, bool)> {
    let Trigger::Mention(node) = &due.trigger else { return None };
    let post = state.inbox.task(&due.task)?.post(node)?;
    let word = Call::find(&post.text, &state.settings.automation.handle)?.next_word;
    let catalog = Catalog::new(config);
    let agent = catalog.iter().find(|agent| word == Some(agent.id().to_lowercase()));
    let is_own = post.writers().all(|login| state.inbox.is_you(&due.task, login));
    Some((agent.map(|agent| agent.id().to_owned()), is_own))
}
