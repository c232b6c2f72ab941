//! Starting, restarting and closing sessions.

use muster_events::{
    Command, NewLayout, NewWorkspace, Place, Placement, Problem, Purpose, Run, SessionId, SiteKind,
    Start,
};

use super::Choice;
use crate::keys::Action;
use crate::overlay::{Confirm, Item, Overlay, Picker};
use crate::status;
use crate::update::Turn;

pub fn spawn(turn: &mut Turn, run: Run, placement: Option<Placement>) -> Result<(), Problem> {
    turn.ui.panes.is_zoomed = false;
    starting(turn, run, placement)?.take(turn)
}

pub fn shell_beside(turn: &mut Turn, side: fn(SessionId) -> Placement) -> Result<(), Problem> {
    spawn(turn, Run::Shell, Some(side(turn.session()?.id)))
}

pub fn in_place(turn: &mut Turn) -> Result<(), Problem> {
    choose(turn, Some(Placement::InPlace(turn.session()?.id)))
}

/// Asks what to start: an installed agent, the default one first, or a shell.
pub fn choose(turn: &mut Turn, placement: Option<Placement>) -> Result<(), Problem> {
    let mut agents: Vec<_> = turn.ui.context.offered_agents().collect();
    agents.sort_by_key(|agent| !agent.default);
    let mut items = Vec::new();
    for agent in agents {
        let run = Run::Agent { agent: Some(agent.id.clone()), tier: None, profile: None };
        items.push(Item::new(&agent.name, &agent.id, starting(turn, run, placement)?));
    }
    items.push(Item::new("Shell", "", starting(turn, Run::Shell, placement)?));
    let title = if placement.is_some() { "Start in place of this pane" } else { "Start" };
    turn.open(Overlay::Picker(Picker::new(title, "", items)));
    Ok(())
}

/// In the checkout of the cursor's repository, which becomes a workspace if it is none.
pub fn start_on_main(turn: &mut Turn, run: Run) -> Result<(), Problem> {
    let folder = turn.ui.repository(turn.view).map(|it| it.path.clone()).ok_or_else(|| {
        let hint = format!("Go to one, or add one with {}.", turn.key_for(&Action::AddRepository));
        Problem::new("This needs a repository").hint(hint)
    })?;
    let start = Some(Start { run, prompt: None });
    let new =
        NewWorkspace { name: None, place: Place::Here { folder }, purpose: Purpose::Work, start };
    start_unless_crowded(turn, Command::NewWorkspace(new));
    Ok(())
}

/// Asks first if `command` would start a second agent in one of the user's own checkouts.
pub fn start_unless_crowded(turn: &mut Turn, command: Command) {
    let resident = match &command {
        Command::Spawn { workspace, start: Start { run: Run::Agent { .. }, .. }, .. } => {
            let here = turn.view.workspaces.get(workspace).filter(|it| it.kind == SiteKind::Here);
            here.and_then(|it| turn.view.resident_of(&it.path))
        }
        Command::NewWorkspace(NewWorkspace {
            place: Place::Here { folder },
            start: Some(Start { run: Run::Agent { .. }, .. }),
            ..
        }) => turn.view.resident_of(folder),
        _ => None,
    };
    let Some(resident) = resident else { return Choice::Start(command).follow(turn) };
    let detail =
        format!("{} already works there, and they would share its files.", status::name(resident));
    let question = "Start another agent in this checkout?".to_owned();
    turn.open(Overlay::Confirm(Confirm::new(question, detail, Choice::Start(command))));
}

pub fn restart(turn: &mut Turn) -> Result<(), Problem> {
    let session = turn.session()?;
    let restart =
        Choice::Start(Command::Restart { session: session.id, recover: false, profile: None });
    if !session.is_live() {
        return restart.take(turn);
    }
    let question = format!("Restart {}?", status::name(session));
    let detail = match session.agent {
        Some(_) => "Its process ends, and a new one resumes the conversation.",
        None => "Its process ends, and a new one starts.",
    };
    turn.open(Overlay::Confirm(Confirm::new(question, detail, restart)));
    Ok(())
}

pub fn close(turn: &mut Turn) -> Result<(), Problem> {
    let session = turn.session()?;
    let close = Choice::Close(session.id);
    let detail = match session.prompts.iter().filter(|receipt| receipt.hold.is_some()).count() {
        0 if !session.is_live() => return close.take(turn),
        0 => "It is still running. This ends it and all that it started.".to_owned(),
        held => format!("This ends it, with {} not yet sent.", status::count(held, "prompt")),
    };
    let question = format!("Close {}?", status::name(session));
    turn.open(Overlay::Confirm(Confirm::new(question, detail, close)));
    Ok(())
}

/// A split opens beside the focused pane, which only this frontend knows.
fn starting(turn: &Turn, run: Run, placement: Option<Placement>) -> Result<Choice, Problem> {
    let workspace = turn.workspace()?.workspace.clone();
    let layout = turn.ui.panes.saved_layout.unwrap_or(turn.view.overview.new_layout);
    let beside = turn.session().ok().filter(|_| layout == NewLayout::Split);
    let placement = placement.or(beside.map(|session| Placement::Right(session.id)));
    Ok(Choice::Spawn(Command::Spawn { workspace, start: Start { run, prompt: None }, placement }))
}
