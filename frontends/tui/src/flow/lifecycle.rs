//! Closing, archiving, resuming, parking and reaping workspaces.

use muster_events::{
    Command, OnClose, Problem, SessionView, SiteKind, Verdict, View, WorkspaceId, WorkspaceState,
    WorkspaceView,
};

use super::Choice;
use crate::effect::{Call, Effect, Sequel};
use crate::keys::{Action, Scope};
use crate::overlay::{Confirm, Overlay, Pager};
use crate::status;
use crate::update::Turn;

pub fn close(turn: &mut Turn) -> Result<(), Problem> {
    confirm_end(turn, "Close", |workspace, force| Command::Close { workspace, force })
}

pub fn archive(turn: &mut Turn) -> Result<(), Problem> {
    confirm_end(turn, "Archive", |workspace, force| Command::Archive { workspace, force })
}

fn confirm_end(
    turn: &mut Turn,
    verb: &str,
    command: fn(WorkspaceId, bool) -> Command,
) -> Result<(), Problem> {
    let it = turn.workspace()?;
    let workspace = it.workspace.clone();
    let live: Vec<_> = turn.view.sessions_of(&workspace).filter(|it| it.is_live()).collect();
    let jobs: usize = live.iter().map(|it| it.background_jobs as usize).sum();
    let ending = match (status::count(live.len(), "session"), jobs) {
        _ if live.is_empty() => String::new(),
        (sessions, 0) => format!("This ends {sessions}. "),
        (sessions, _) => {
            format!("This ends {sessions} and {}. ", status::count(jobs, "background job"))
        }
    };
    // Only work that the question names is ended by force.
    let force = jobs > 0;
    let question = format!("{verb} {workspace}?");
    let yes = Choice::Command(command(workspace, force), None);
    let detail = format!("{ending}{}", fate(turn, it));
    turn.open(Overlay::Confirm(Confirm::new(question, detail, yes)));
    Ok(())
}

fn fate(turn: &Turn, workspace: &WorkspaceView) -> String {
    let files = match workspace.kind {
        SiteKind::Worktree => "Its work is saved, and its checkout removed.".to_owned(),
        _ => format!("Its files stay in {}.", turn.ui.context.short_path(&workspace.path)),
    };
    format!("{files} {} undoes it.", turn.key_for(&Action::Undo))
}

/// With `on_close: ask`, once a person has closed the last session of a worktree from here.
pub fn offer_close(turn: &mut Turn, before: &View) {
    let is_gone = |it: &&SessionView| !turn.view.sessions.contains_key(&it.id);
    let asked = turn.ui.sidebar.closing.and_then(|id| before.sessions.get(&id)).filter(is_gone);
    // One that is typed to and goes unasked has exited cleanly. A crash would keep its pane.
    let typed_to = turn.ui.keyboard.told.and_then(|id| before.sessions.get(&id));
    let quit = typed_to.filter(is_gone).filter(|it| !it.stopping && it.command.is_none());
    let Some(workspace) = asked.or(quit).and_then(|it| turn.view.workspaces.get(&it.workspace))
    else {
        return;
    };
    let id = workspace.workspace.clone();
    if turn.view.overview.on_close == OnClose::Ask
        && (workspace.kind, workspace.state) == (SiteKind::Worktree, WorkspaceState::Live)
        && turn.view.sessions_of(&id).next().is_none()
        && turn.ui.overlays.is_empty()
    {
        let question = format!("That was the last session. Close {id} too?");
        let yes = Choice::Command(Command::Close { workspace: id, force: false }, None);
        turn.open(Overlay::Confirm(Confirm::new(question, fate(turn, workspace), yes)));
    }
}

pub fn needs_resume(workspace: &WorkspaceView) -> bool {
    workspace.state == WorkspaceState::Parked || workspace.missing
}

pub fn resume(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = turn.workspace()?.workspace.clone();
    turn.job(vec![Command::Resume { workspace, no_agent: false }], Sequel::Show, None);
    Ok(())
}

pub fn park(turn: &mut Turn) -> Result<(), Problem> {
    let it = turn.workspace()?;
    let park =
        Choice::Command(Command::Park { workspace: it.workspace.clone(), label: None }, None);
    if it.kind != SiteKind::Here {
        return park.take(turn);
    }
    let question = format!("Park the changes in {}?", it.workspace);
    let detail = "This is not a worktree's own branch. Unpark before you push it.";
    turn.open(Overlay::Confirm(Confirm::new(question, detail, park)));
    Ok(())
}

pub fn unpark(turn: &mut Turn) -> Result<(), Problem> {
    turn.command(Command::Unpark { workspace: turn.workspace()?.workspace.clone() });
    Ok(())
}

pub fn reap(turn: &mut Turn) {
    turn.ui.keyboard.is_waiting = true;
    turn.emit(Effect::Call(Call::Verdicts));
}

pub fn judged(turn: &mut Turn, verdicts: &[Verdict]) {
    let (due, kept): (Vec<_>, Vec<_>) = verdicts.iter().partition(|it| it.reason.is_none());
    let line = |it: &&Verdict| match &it.reason {
        Some(reason) => format!("{} stays: {reason}", it.workspace),
        None => format!("{} has landed", it.workspace),
    };
    let text = due.iter().chain(&kept).map(line).collect::<Vec<_>>().join("\n");
    let workspaces = due.iter().map(|it| it.workspace.clone()).collect();
    let pager = match (due.len(), kept.len()) {
        (0, 0) => return turn.say("There is no worktree to reap."),
        // A `y` that is meant for a program must not answer the question.
        (count, _) if turn.ui.focus == Scope::Terminal && !turn.ui.keyboard.is_waiting => {
            let (due, key) = (status::count(count, "worktree"), turn.key_for(&Action::Reap));
            return turn.say(format!("{due} can be reaped. {key} asks again."));
        }
        (0, _) => Pager::text("Nothing to reap".to_owned(), &text),
        (count, _) => {
            let yes = Choice::Command(Command::Reap { workspaces }, None);
            Pager::question(format!("Reap {}?", status::count(count, "worktree")), &text, yes)
        }
    };
    turn.open(Overlay::Pager(pager));
}
