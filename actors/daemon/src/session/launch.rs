//! Starts a run's holder, or finds the one that was started just before a crash.

use std::sync::Arc;

use muster_agents::{Invocation, Launch};
use muster_events::{
    Ending, Observation, Problem, Process, Progress, Purpose, Session, SessionOutcome, Workspace,
};
use muster_home::{Config, Environment};

use super::Run;
use super::link::{Link, PATIENCE};
use crate::environments::joined_paths;
use crate::{faults, lookups};

pub(super) async fn launch(run: &Run, workspace: Arc<Workspace>) {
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
    muster_agents::launch(&Launch {
        session,
        config: &config,
        cwd: &workspace.site.path,
        env: &environment(run, session, workspace),
        muster: &home.stable_binary(),
        briefing: is_coordinator.then_some(&config.agent.coordination_prompt),
        first_prompt: session.next_prompt().filter(|prompt| prompt.dispatched),
    })
}

fn environment(run: &Run, session: &Session, workspace: &Workspace) -> Environment {
    let home = &run.shared.home;
    let mut env = run.shared.environments.load(session.request.as_ref());
    for (name, value) in home.variables() {
        env.set(name, value);
    }
    env.set("MUSTER_SESSION", session.id.to_string());
    env.set("MUSTER_WORKSPACE", workspace.id.to_string());
    env.set("MUSTER_TERMINAL", run.dir.to_string_lossy());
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
