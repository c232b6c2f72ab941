//! What a new View is worth telling: who needs you now, a handoff, the daemon's return.

use muster_events::{AgentState, SessionView, View};

use super::Turn;
use crate::effect::Effect;
use crate::keys::Scope;
use crate::state::{Entry, group_is_folded};
use crate::status;

pub(super) fn changed(turn: &mut Turn, before: &View) {
    let view = turn.view;
    turn.ui.panes.follow(before, view);
    crate::flow::lifecycle::offer_close(turn, before);
    crate::flow::work::changed(turn, before);
    crate::inbox::changed(turn, before);
    crate::flow::setup::changed(turn, before);
    crate::flow::review::changed(turn, before);
    if std::mem::take(&mut turn.ui.is_daemon_away) {
        let live =
            status::count(view.sessions.values().filter(|it| it.is_live()).count(), "session");
        turn.say_briefly(format!("The daemon has restarted, with {live} running."));
    }
    if let Some(handoff) = view.overview.handoffs.last()
        && before.overview.handoffs.last() != Some(handoff)
    {
        turn.say(format!("handed off: {}", status::trail(handoff)));
    }
    if let Some(group) = turn.ui.sidebar.group().map(str::to_owned)
        && turn.ui.focus == Scope::Sidebar
        && group_is_folded(view, &group)
        && !group_is_folded(before, &group)
    {
        turn.ui.sidebar.cursor = Some(Entry::Group(group));
    }
    let is_new = |name: &&String| !before.overview.repositories.contains_key(*name);
    if let Some(name) = view.overview.repositories.keys().find(is_new)
        && std::mem::take(&mut turn.ui.sidebar.awaits_repository)
        && turn.ui.typing_to(view).is_none()
    {
        turn.ui.sidebar.cursor = Some(Entry::Group(name.clone()));
    }

    let in_sight = turn.ui.keyboard.told;
    let calls: Vec<_> = (view.sessions.values())
        .filter(|session| Some(session.id) != in_sight)
        .filter_map(|session| {
            let now = call(session)?;
            let is_news = before.sessions.get(&session.id).and_then(call) != Some(now);
            is_news.then(|| format!("{} in {} {now}", session.program(), session.workspace))
        })
        .collect();
    if !calls.is_empty() {
        turn.emit(Effect::Notify(calls.join("; ")));
    }
}

fn call(session: &SessionView) -> Option<&'static str> {
    match session.state {
        AgentState::Failed => Some("has failed"),
        AgentState::Limited => Some("is at its limit"),
        _ => session.needs_you.then_some("needs you"),
    }
}
