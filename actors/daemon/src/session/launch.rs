//! Starts a run's holder, or finds the one that was started just before a crash.

use std::sync::Arc;

use muster_agents::{Invocation, Launch};
use muster_events::{
    Chore, Ending, Observation, Problem, Process, Progress, Purpose, Session, SessionOutcome,
    State, Workspace,
};
use muster_home::{Config, Environment};

use super::Run;
use super::link::{Link, PATIENCE};
use crate::environments::joined_paths;
use crate::ready::{self, Recipe};
use crate::{faults, lookups};

pub(super) async fn launch(run: &Run, workspace: Arc<Workspace>) {
    if !await_setup(run).await {
        let problem = Problem::new("It was stopped while it waited for set-up");
        return run.record(SessionOutcome::Failed { ending: Ending::FailedToStart, problem }).await;
    }
    if let Some(setup) = run.session().filter(|it| it.program.chore() == Some(Chore::Setup)) {
        ready::prepare_again(&run.shared, workspace.clone(), &setup).await;
    }
    // It may have been given its ports since.
    let workspace =
        run.shared.journal.state().workspaces.get(&workspace.id).cloned().unwrap_or(workspace);
    dispatch_first_prompt(run).await;
    let Some(session) = run.session() else { return };
    faults::reach("session.before_launch");
    let this = run.clone();
    let mut outcome = run.shared.blocking(move |_| start(&this, &session, &workspace)).await;
    faults::reach("session.after_launch");
    // A holder that runs is this run's, even if the config would no longer start it.
    if let SessionOutcome::Failed { .. } = outcome
        && let Ok(Ok((_, hello))) = tokio::time::timeout(PATIENCE, Link::open(&run.dir)).await
    {
        let process = Process { pid: hello.pid, holder_pid: hello.holder_pid };
        outcome = SessionOutcome::Spawned { process, agent_home: None, conversation: None };
    }
    run.record(outcome).await;
}

/// Returns whether the run is still wanted.
async fn await_setup(run: &Run) -> bool {
    let waiting = |state: &State| {
        let session = state.sessions.get(&run.id).filter(|it| state.awaits_setup(it));
        session.map(|session| session.wish)
    };
    let mut states = run.shared.journal.subscribe();
    if waiting(&states.borrow()).is_none() || muster_terminal::was_launched(&run.dir) {
        return true;
    }
    let settled = states.wait_for(|state| waiting(state) != Some(None)).await;
    settled.is_ok_and(|state| state.sessions.get(&run.id).is_some_and(|it| it.wish.is_none()))
}

/// A prompt that travels in the command line is written by starting the agent, so that intent is
/// logged first. Only the first run takes one, so a restart never repeats it.
async fn dispatch_first_prompt(run: &Run) {
    let Some(session) = run.session().filter(|session| session.run == 1) else { return };
    if let Some(prompt) = session.next_prompt()
        && muster_agents::takes_prompt_in_argv(&session.program, prompt)
        && !muster_terminal::was_launched(&run.dir)
    {
        let progress = Progress::Dispatched { mark: None };
        let dispatched = Observation::Prompt { prompt: prompt.id, progress };
        run.record(SessionOutcome::Observed(vec![dispatched])).await;
    }
}

fn start(run: &Run, session: &Session, workspace: &Workspace) -> SessionOutcome {
    let failed = |ending, problem| SessionOutcome::Failed { ending, problem };
    let Invocation { spec, conversation, agent_home } = match invocation(run, session, workspace) {
        Ok(invocation) => invocation,
        Err(problem) => return failed(Ending::FailedToStart, problem),
    };
    match muster_terminal::launch(&run.shared.home.stable_binary(), &run.dir, &spec) {
        Ok(launched) => {
            let process = Process { pid: launched.pid, holder_pid: launched.holder_pid };
            let spawned = SessionOutcome::Spawned { process, agent_home, conversation };
            run.shared.journal.leave_note(&run.dir, session, workspace, &spawned);
            spawned
        }
        Err(error) if error.is_lost() => {
            muster_terminal::end_leftovers(&run.dir);
            failed(Ending::Lost, error.into())
        }
        Err(error) => failed(Ending::FailedToStart, error.into()),
    }
}

fn invocation(run: &Run, session: &Session, workspace: &Workspace) -> Result<Invocation, Problem> {
    let home = &run.shared.home;
    lookups::check_folder(&workspace.site.path)?;
    let config = Config::load(home)?.config;
    let is_coordinator = workspace.purpose == Purpose::Coordination;
    let mut env = environment(run, session, workspace);
    let git = muster_git::Git::new(env.clone());
    let recipe = Recipe::of(&run.shared.journal.state(), &config, &git, workspace);
    recipe.add_variables(workspace, &mut env);
    let mut invocation = muster_agents::launch(&Launch {
        session,
        config: &config,
        cwd: &workspace.site.path,
        env: &env,
        chore: &session.program.chore().map(|chore| recipe.argv(chore)).unwrap_or_default(),
        muster: &home.stable_binary(),
        briefing: is_coordinator.then_some(&config.agent.coordination_prompt),
        first_prompt: session.next_prompt().filter(|prompt| prompt.dispatched),
    })?;
    invocation.spec.colors = muster_terminal::colors::remembered(home);
    invocation.spec.typing_file = Some(home.typing_file());
    if config.agent.metering_proxy {
        invocation.spec.metering =
            muster_metering::order(home, session, invocation.agent_home.clone());
    }
    Ok(invocation)
}

fn environment(run: &Run, session: &Session, workspace: &Workspace) -> Environment {
    let home = &run.shared.home;
    let mut env = run.shared.environments.load(session.request.as_ref());
    for (name, value) in home.variables() {
        env.set(name, value);
    }
    env.set("MUSTER_SESSION", session.id.to_string());
    env.set("MUSTER_WORKSPACE", workspace.id.to_string());
    env.set(muster_terminal::FOLDER_VARIABLE, run.dir.to_string_lossy());
    if let Some(bus) = muster_home::bus::Address::load(home) {
        env.extend(bus.variables(&session.terminal()));
    }
    env.set("PWD", workspace.site.path.to_string_lossy());
    // `muster report` must work in a session however muster itself was started.
    if let Some(folder) = home.stable_binary().parent() {
        env.set(
            "PATH",
            joined_paths(env.get("PATH").unwrap_or_default(), &folder.to_string_lossy()),
        );
    }
    env
}
