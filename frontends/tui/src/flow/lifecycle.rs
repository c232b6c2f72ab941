//! Closing, resuming, parking and reaping workspaces, their checkpoints, and undo.

use muster_events::{
    Command, ListedCheckpoint, NewWorkspace, OnClose, Place, Problem, Purpose, Run, SessionView,
    SiteKind, Start, Timestamp, Verdict, View, WorkspaceId, WorkspaceState, WorkspaceView, age,
};

use super::Choice;
use crate::effect::{Call, Effect, Sequel};
use crate::keys::Action;
use crate::overlay::{Confirm, Item, Overlay, Pager, Picker};
use crate::status;
use crate::update::Turn;

pub fn close(turn: &mut Turn, archive: bool) -> Result<(), Problem> {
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
    let (question, command) = match archive {
        true => (format!("Archive {workspace}?"), Command::Archive { workspace, force }),
        false => (format!("Close {workspace}?"), Command::Close { workspace, force }),
    };
    let detail = format!("{ending}{}", fate(turn, it));
    turn.open(Overlay::Confirm(Confirm::new(question, detail, Choice::Command(command, None))));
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

pub fn park(turn: &mut Turn, park: bool) -> Result<(), Problem> {
    let it = turn.workspace()?;
    let workspace = it.workspace.clone();
    if park && it.kind == SiteKind::Here {
        let detail = "This is not a worktree's own branch. Unpark before you push it.";
        let question = format!("Park the changes in {workspace}?");
        let yes = Choice::Command(Command::Park { workspace, label: None }, None);
        turn.open(Overlay::Confirm(Confirm::new(question, detail, yes)));
    } else if park {
        turn.command(Command::Park { workspace, label: None });
    } else {
        turn.command(Command::Unpark { workspace });
    }
    Ok(())
}

/// In the checkout of the cursor's repository, which becomes a workspace if it is none.
pub fn start_on_main(turn: &mut Turn, run: Run) -> Result<(), Problem> {
    let repository = turn.ui.sidebar.group().and_then(|it| turn.view.overview.repositories.get(it));
    let folder = repository.map(|it| it.path.clone()).ok_or_else(|| {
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
        (0, _) => Pager::text("Nothing to reap".to_owned(), &text),
        (count, _) => {
            let yes = Choice::Command(Command::Reap { workspaces }, None);
            Pager::question(format!("Reap {}?", status::count(count, "worktree")), &text, yes)
        }
    };
    turn.open(Overlay::Pager(pager));
}

pub fn checkpoints(turn: &mut Turn) -> Result<(), Problem> {
    let workspace = Box::new(turn.workspace()?.clone());
    turn.emit(Effect::Call(Call::Checkpoints(workspace)));
    Ok(())
}

pub fn listed(turn: &mut Turn, id: &WorkspaceId, listed: Vec<ListedCheckpoint>, now: Timestamp) {
    let item = |it: ListedCheckpoint| {
        let label = format!("{} {}", it.checkpoint.number, it.about());
        let detail = format!("{} ago", age(now.since(it.at)));
        Item::new(label, detail, Choice::Checkpoint(id.clone(), Box::new(it)))
    };
    let empty = "None yet. Each agent turn that changes a file makes one.";
    let items = listed.into_iter().rev().map(item).collect();
    turn.open(Overlay::Picker(Picker::new(format!("Checkpoints of {id}"), empty, items)));
}

pub fn show_changes(
    turn: &mut Turn,
    workspace: WorkspaceId,
    listed: &ListedCheckpoint,
    patch: &str,
) {
    let checkpoint = listed.checkpoint.number;
    let yes = Choice::Restore(workspace, checkpoint);
    let title = format!("Checkpoint {checkpoint} · y restores the files as this turn left them");
    turn.open(Overlay::Pager(Pager::question(title, listed.about(), yes).with_patch(patch)));
}
