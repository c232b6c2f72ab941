//! Looking back from the TUI: the event pane, `why`, and the digest.
//!
//! A digest that nobody asked for opens only where it can take no key that was meant elsewhere.

use muster_client::{Finding, Query, Since};
use muster_events::{
    Digest, Problem, Seq, SessionId, WorkspaceDigest, WorkspaceId, WorkspaceState,
};

use crate::effect::{Call, Effect};
use crate::keys::{Action, Scope};
use crate::overlay::{Overlay, Report, Then};
use crate::replay::Control;
use crate::state::Entry;
use crate::update::Turn;

/// The time in which the user was not looking.
#[derive(Debug, Default)]
pub struct Absence {
    /// Where the digest's key starts from.
    pub since: Since,
    /// The start of an absence that has just ended, while its digest is on the way.
    awaited: Option<Since>,
    /// The user has pressed something since coming back.
    pub is_busy: bool,
}

pub fn events(turn: &mut Turn) {
    turn.open(Overlay::Events(Box::default()));
}

pub fn why(turn: &mut Turn, seq: Seq) {
    report(turn, Query::Why { seq });
}

pub fn digest(turn: &mut Turn) {
    report(turn, Query::Digest { since: turn.ui.absence.since });
}

pub fn returned(turn: &mut Turn, since: Since) {
    (turn.ui.absence.awaited, turn.ui.absence.is_busy) = (Some(since), false);
    turn.emit(Effect::Call(Call::Ask(Query::Digest { since })));
}

/// Asks for what the event pane lacks, if that shows.
pub fn keep_up(turn: &mut Turn) {
    if let Some(Overlay::Events(events)) = turn.ui.overlays.last_mut()
        && let Some(query) = events.query(turn.view.seq)
    {
        turn.emit(Effect::Call(Call::Ask(query)));
    }
}

pub fn found(turn: &mut Turn, query: &Query, finding: &Result<Finding, Problem>) {
    for overlay in &mut turn.ui.overlays {
        match overlay {
            Overlay::Events(events) => events.found(query, finding),
            Overlay::Report(report) => report.found(query, finding),
            _ => {}
        }
    }
    let is_awaited = |since: &mut Since| *query == Query::Digest { since: *since };
    if let Some(since) = turn.ui.absence.awaited.take_if(is_awaited)
        && let Ok(Finding::Digest(digest)) = finding
        && let Some(news) = news(digest)
    {
        let ui = &mut *turn.ui;
        ui.absence.since = since;
        let is_mid_key = ui.keyboard.pending.is_some()
            || ui.keyboard.arrival.is_some()
            || ui.sidebar.is_searching;
        if ui.absence.is_busy
            || is_mid_key
            || ui.focus == Scope::Terminal
            || !ui.overlays.is_empty()
        {
            let key = turn.key_for(&Action::Digest);
            turn.say(format!("While you were away: {news}. {key} shows the digest."));
        } else {
            let mut report = Report::awaiting(query.clone());
            report.found(query, finding);
            turn.open(Overlay::Report(report));
        }
    }
}

/// Leaves the panels for what a row is about, which in a replay includes its moment.
pub fn go_to(
    turn: &mut Turn,
    seq: Option<Seq>,
    workspace: &Option<WorkspaceId>,
    session: Option<SessionId>,
) -> Then {
    let listed = workspace.as_ref().and_then(|id| turn.view.workspaces.get(id));
    match (seq, listed.filter(|it| it.state != WorkspaceState::Archived), workspace) {
        (Some(seq), ..) if turn.ui.replay.is_some() => {
            turn.emit(Effect::Replay(Control::Record(seq)));
        }
        (_, Some(it), _) => {
            turn.ui.sidebar.cursor = Some(Entry::Workspace(it.workspace.clone()));
            turn.ui.focus = Scope::Sidebar;
            session.into_iter().for_each(|session| turn.ui.panes.focus(session));
        }
        (_, None, Some(id)) => {
            turn.say_briefly(format!("{id} is no longer in the sidebar"));
            return Then::Stay;
        }
        (_, None, None) => return Then::Stay,
    }
    turn.ui.overlays.clear();
    Then::Close
}

fn report(turn: &mut Turn, query: Query) {
    turn.open(Overlay::Report(Report::awaiting(query.clone())));
    turn.emit(Effect::Call(Call::Ask(query)));
}

/// Such as `2 finished, 1 failed`. What merely still needs the user is in the sidebar already.
fn news(digest: &Digest) -> Option<String> {
    let total = |count: fn(&WorkspaceDigest) -> u64, what: &str| {
        let total: u64 = digest.workspaces.iter().map(count).sum();
        (total > 0).then(|| format!("{total} {what}"))
    };
    let parts = [
        total(|it| it.finished, "finished"),
        total(|it| it.failed, "failed"),
        total(|it| it.limits, "hit a limit"),
    ];
    parts.into_iter().flatten().reduce(|all, part| format!("{all}, {part}"))
}
