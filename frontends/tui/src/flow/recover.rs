//! Getting agents going again after a limit, and clearing one's context.

use muster_events::{AgentState, Command, Problem, SessionId};

use super::Choice;
use crate::effect::Sequel;
use crate::keys::Action;
use crate::overlay::{Confirm, Overlay};
use crate::status;
use crate::update::Turn;

pub fn continue_one(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = &turn.workspace()?.workspace;
    let limited = turn.view.sessions_of(workspace).filter(|it| it.state == AgentState::Limited);
    let session = turn.ui.panes.favourite(limited).ok_or_else(|| {
        Problem::new(format!("No agent in {workspace} is at a limit"))
            .hint(format!("{} goes to one that is.", turn.key_for(&Action::NextLimited)))
    })?;
    let said = format!("Told {} to continue", status::name(session));
    Choice::Command(Command::Continue { session: session.id }, Some(said)).take(turn)
}

pub fn continue_all(turn: &mut Turn) {
    let said = |agents| format!("Told {agents} to continue");
    for_each_limited(turn, |session| Command::Continue { session }, said);
}

pub fn restart_all(turn: &mut Turn) {
    let said = |agents| format!("Restarting {agents} with fresh credentials");
    for_each_limited(
        turn,
        |session| Command::Restart { session, recover: true, profile: None },
        said,
    );
}

pub fn reset(turn: &mut Turn) -> Result<(), Problem> {
    let session = turn.agent()?;
    let name = status::name(session);
    let said = format!("{name} clears its context once it is ready");
    turn.open(Overlay::Confirm(Confirm::new(
        format!("Clear the context of {name}?"),
        "It forgets this conversation. The session, its files and its prompt history stay.",
        Choice::Command(Command::Reset { session: session.id }, Some(said)),
    )));
    Ok(())
}

fn for_each_limited(
    turn: &mut Turn,
    command: fn(SessionId) -> Command,
    said: fn(String) -> String,
) {
    let limited = turn.view.sessions.values().filter(|it| it.state == AgentState::Limited);
    let commands: Vec<_> = limited.map(|session| command(session.id)).collect();
    if commands.is_empty() {
        return turn.say_briefly("No agent is at a limit");
    }
    let sequel = Sequel::Say(said(status::count(commands.len(), "agent")));
    turn.job(commands, sequel, None);
}
