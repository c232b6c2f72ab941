//! Turns one input into records, or refuses it. Every race in muster is settled here.

mod batch;
mod bus;
mod facts;
mod lifecycle;
mod observations;
mod outside;
mod prompts;
mod readiness;
mod repositories;
mod review;
mod sessions;
mod tasks;
#[cfg(test)]
mod tests;
mod undo;
mod work;
mod workspaces;
mod writes;

use crate::limits::{COMMAND_KEY_BYTES_MAX, EVIDENCE_CHARS_MAX};
use crate::{
    Answer, Closing, Command, Envelope, Event, Input, Lookups, Outcome, Problem, Record, Revision,
    State, Timestamp, one_line,
};
use batch::Batch;

#[derive(Debug)]
pub struct Decision {
    pub records: Vec<Record>,
    /// The State after those records, if there are any.
    pub state: Option<State>,
    pub answer: Answer,
}

pub fn decide(state: &State, envelope: &Envelope, now: Timestamp) -> Result<Decision, Problem> {
    if envelope.key.as_ref().is_some_and(|key| key.0.len() > COMMAND_KEY_BYTES_MAX) {
        return Err(Problem::usage(format!(
            "The key is longer than {COMMAND_KEY_BYTES_MAX} bytes"
        ))
        .hint("Use a shorter one, such as a UUID."));
    }
    let mut batch = Batch::new(state, envelope, now);
    match &envelope.input {
        Input::Command(command, lookups) => decide_command(&mut batch, command, lookups)?,
        Input::Fact(session, fact) => facts::inject(&mut batch, *session, fact)?,
        Input::TaskFact(event) => tasks::inject(&mut batch, event)?,
        Input::Outcome(outcome) => decide_outcome(&mut batch, outcome),
    }
    work::follow(&mut batch);
    Ok(batch.finish())
}

fn decide_command(batch: &mut Batch, command: &Command, lookups: &Lookups) -> Result<(), Problem> {
    match command {
        Command::AddRepository { .. } => {
            repositories::add(batch, &lookups.survey);
            Ok(())
        }
        Command::RemoveRepository { repository } => repositories::remove(batch, repository),
        Command::FoldRepository { repository, folded } => {
            repositories::fold(batch, repository, *folded)
        }
        Command::Approve { repository, digest } => readiness::approve(batch, repository, digest),
        Command::Revoke { repository } => readiness::revoke(batch, repository),
        Command::SetUp { workspace } => readiness::set_up(batch, workspace),
        Command::NewWorkspace(new) => workspaces::create(batch, new, lookups),
        Command::Pin { workspace, pinned } => workspaces::pin(batch, workspace, *pinned),
        Command::Close { workspace, force } => {
            lifecycle::close(batch, workspace, Closing::Close, *force)
        }
        Command::Archive { workspace, force } => {
            lifecycle::close(batch, workspace, Closing::Archive, *force)
        }
        Command::Resume { workspace, no_agent } => {
            lifecycle::resume(batch, workspace, !no_agent, lookups)
        }
        Command::Reap { workspaces } => lifecycle::reap(batch, workspaces),
        Command::Undo { workspace } => undo::undo(batch, workspace.as_deref()),
        Command::Adopt { name, .. } => workspaces::adopt(batch, name.as_deref(), &lookups.survey),
        Command::Attribute { workspace, parent, agent } => {
            lifecycle::attribute(batch, workspace, parent.as_ref(), agent.as_ref())
        }
        Command::Park { workspace, label } => lifecycle::park(batch, workspace, label.as_deref()),
        Command::Unpark { workspace } => lifecycle::unpark(batch, workspace),
        Command::Restore { workspace, checkpoint } => {
            lifecycle::restore(batch, workspace, Revision::Checkpoint(*checkpoint))
        }
        Command::Spawn { workspace, start, placement } => {
            sessions::spawn(batch, workspace, start, *placement, lookups).map(drop)
        }
        Command::Stop { session, close } => lifecycle::stop_session(batch, *session, *close),
        Command::Restart { session, recover, profile } => {
            sessions::restart(batch, *session, *recover, profile.as_deref())
        }
        Command::Continue { session } => prompts::continue_now(batch, *session),
        Command::Reset { session } => prompts::reset(batch, *session, lookups),
        Command::SetRole { session, role } => bus::set_role(batch, *session, *role),
        Command::PostNote { text, scope, tags } => bus::notes::post(batch, text, scope, tags),
        Command::ReportBlocker { on, kind, reason } => {
            bus::blockers::report(batch, on, *kind, reason)
        }
        Command::ClearBlocker { on } => bus::blockers::clear(batch, on),
        Command::SpawnWorker(work) => bus::workers::spawn(batch, work, lookups),
        Command::RemoveNote { note } => bus::notes::remove(batch, *note),
        Command::Notify { session, text, snippet } => {
            bus::notify(batch, *session, text, snippet.as_ref())
        }
        Command::Ask { session, text, timeout_seconds, wait_seconds } => {
            bus::questions::ask(batch, *session, text, *timeout_seconds, *wait_seconds)
        }
        Command::Reply { question, text } => bus::questions::reply(batch, *question, text),
        Command::Send { session, text, kind, snippet } => {
            prompts::queue(batch, *session, text, *kind, snippet.clone()).map(drop)
        }
        Command::MarkRead { task, posts } => tasks::mark_read(batch, task, posts),
        Command::Snooze { task, until } => tasks::snooze(batch, task, *until),
        Command::Watch { task, watched } => tasks::watch(batch, task, *watched),
        Command::Write { task, action } => writes::request(batch, task, action),
        Command::OpenTask { task, .. } => work::open(batch, task, lookups).map(drop),
        Command::Work(wanted) => work::assign(batch, wanted, lookups).map(drop),
        Command::Join { task } => work::join(batch, task),
        Command::SetPolicy { task, policy, switch } => {
            work::set_policy(batch, task, *policy, *switch)
        }
        Command::Release { prompt } => prompts::release(batch, *prompt),
        Command::Cancel { prompt } => prompts::cancel(batch, *prompt),
        Command::Handoff { from, to, text } => prompts::hand_off(batch, *from, *to, text),
    }
}

fn decide_outcome(batch: &mut Batch, outcome: &Outcome) {
    match outcome {
        Outcome::DaemonStarted { version, pid } => {
            batch.in_fleet(Event::DaemonStarted { version: version.clone(), pid: *pid });
        }
        Outcome::ActorRestarted { actor, reason, workspace, session } => {
            let reason = one_line(reason, EVIDENCE_CHARS_MAX);
            let event = Event::ActorRestarted { actor: actor.clone(), reason };
            batch.push(workspace.clone(), *session, event);
        }
        Outcome::QuestionDue(question) => bus::questions::expire(batch, *question),
        Outcome::Work(outcome) => work::outcome(batch, outcome),
        Outcome::Settings(settings) => {
            if *settings != batch.state().settings {
                batch.in_fleet(Event::SettingsChanged(settings.clone()));
            }
        }
        Outcome::Sighted { agent, sightings } => outside::observe(batch, agent, sightings),
        Outcome::Github(outcome) => tasks::outcome(batch, outcome),
        Outcome::Measured { workspace, changes, conflicts, cause } => {
            review::measured(batch, workspace, *changes, conflicts, *cause)
        }
        Outcome::TeardownDue { workspace } => readiness::tear_down(batch, workspace),
        Outcome::Prepared { workspace, found } => readiness::prepared(batch, workspace, found),
        Outcome::Workspace { workspace, made } => workspaces::made(batch, workspace, made),
        Outcome::Life { workspace, outcome } => lifecycle::outcome(batch, workspace, outcome),
        Outcome::Session { session, run, outcome } => {
            sessions::outcome(batch, *session, *run, outcome);
        }
    }
}
