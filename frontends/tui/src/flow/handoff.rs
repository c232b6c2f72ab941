//! Passes what one agent has on its screen to an agent in another workspace, after an edit.

use muster_events::{Problem, SessionId};

use super::{Choice, Draft, Form};
use crate::effect::Effect;
use crate::overlay::{Item, Overlay, Picker};
use crate::state::Sidebar;
use crate::status;
use crate::update::Turn;

/// An agent that has crashed can be the source: its last screen may be just what is needed.
pub fn begin(turn: &mut Turn) -> Result<(), Problem> {
    let focused = turn.ui.session(turn.view).filter(|session| session.agent.is_some());
    let source = focused.map_or_else(|| turn.agent(), Ok)?;
    turn.emit(Effect::Capture(source.id));
    Ok(())
}

pub fn captured(turn: &mut Turn, from: SessionId, screen: &str) -> Result<(), Problem> {
    let view = turn.view;
    let session = view.session(from)?;
    let (source, text) = (&session.workspace, session.quoted(&without_blank_runs(screen)));
    let others = Sidebar::all(view).into_iter().filter(|other| other.workspace != *source);
    let agents = others.flat_map(|other| view.sessions_of(&other.workspace));
    let items = agents.filter(|it| it.agent.is_some() && it.is_live()).map(|target| {
        let trail = format!("{source} → {}", target.workspace);
        let draft =
            Draft { form: Form::Handoff { from, to: target.id, trail }, text: text.clone() };
        let detail = format!("{}, {}", status::name(target), status::word(target));
        Item::new(target.workspace.as_str(), detail, Choice::Edit(Box::new(draft)))
    });
    let empty = "No other workspace has a running agent.";
    turn.open(Overlay::Picker(Picker::new(
        format!("Hand off from {source} to"),
        empty,
        items.collect(),
    )));
    Ok(())
}

/// A full-screen agent leaves many empty rows between its answer and its composer.
fn without_blank_runs(screen: &str) -> String {
    let mut lines: Vec<_> = screen.lines().collect();
    lines.dedup_by(|line, before| line.is_empty() && before.is_empty());
    lines.join("\n").trim_matches('\n').to_owned()
}
