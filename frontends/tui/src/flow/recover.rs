//! Getting agents going again after a limit, and clearing one's context.

use muster_events::{AgentState, Command, Problem, SessionView};

use super::Choice;
use crate::effect::Sequel;
use crate::keys::Action;
use crate::overlay::{Confirm, Item, Overlay, Picker};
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
    tell_limited(
        turn,
        limited(turn).map(|it| Command::Continue { session: it.id }).collect(),
        said,
    );
}

/// Asks which account to carry on with, if a limited agent has another.
pub fn restart_all(turn: &mut Turn) {
    let profiles = turn.ui.context.agents.iter().flat_map(|agent| &agent.profiles);
    let mut items = Vec::new();
    for name in profiles {
        let movable = limited(turn).filter(|session| can_move(turn, session, name)).count();
        let detail = format!("moves {} to this profile", status::count(movable, "agent"));
        items.extend(
            (movable > 0)
                .then(|| Item::new(name, detail, Choice::RestartLimited(Some(name.clone())))),
        );
    }
    if items.is_empty() {
        return restart_on(turn, None);
    }
    items.insert(
        0,
        Item::new("Same accounts", "with fresh credentials", Choice::RestartLimited(None)),
    );
    turn.open(Overlay::Picker(Picker::new("Restart limited agents on", "", items)));
}

pub fn restart_on(turn: &mut Turn, profile: Option<String>) {
    let chosen =
        limited(turn).filter(|it| profile.as_ref().is_none_or(|name| can_move(turn, it, name)));
    let restart = |it: &SessionView| Command::Restart {
        session: it.id,
        recover: true,
        profile: profile.clone(),
    };
    let commands = chosen.map(restart).collect();
    let how = profile.map_or("with fresh credentials".to_owned(), |name| format!("on {name}"));
    tell_limited(turn, commands, |agents| format!("Restarting {agents} {how}"));
}

fn can_move(turn: &Turn, session: &SessionView, profile: &String) -> bool {
    let agent = turn.ui.context.agents.iter().find(|agent| agent.profiles.contains(profile));
    session.profile.as_ref() != Some(profile) && session.agent.as_ref() == agent.map(|it| &it.id)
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

fn limited<'a>(turn: &'a Turn) -> impl Iterator<Item = &'a SessionView> {
    turn.view.sessions.values().filter(|it| it.state == AgentState::Limited)
}

fn tell_limited(turn: &mut Turn, commands: Vec<Command>, said: impl Fn(String) -> String) {
    if commands.is_empty() {
        return turn.say_briefly("No agent is at a limit");
    }
    let sequel = Sequel::Say(said(status::count(commands.len(), "agent")));
    turn.job(commands, sequel, None);
}
