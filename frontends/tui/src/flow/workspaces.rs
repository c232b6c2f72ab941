//! Making, pinning, archiving and bringing back workspaces, and listing repositories.

use std::path::{Path, PathBuf};

use muster_events::{
    Command, NewWorkspace, Place, Problem, Purpose, Run, Start, WorkspaceState, with_pictures,
};

use super::{Choice, Draft, Form};
use crate::effect::Sequel;
use crate::keys::Action;
use crate::overlay::{Confirm, Item, Overlay, Picker};
use crate::state::{Context, Entry, Sidebar};
use crate::update::Turn;

const DEFAULT_AGENT: Run = Run::Agent { agent: None, tier: None, profile: None };

pub fn new_task(turn: &mut Turn) {
    Draft::blank(task_form(turn)).edit(turn);
}

pub fn screenshot_taken(turn: &mut Turn, picture: PathBuf) {
    Draft { form: task_form(turn), text: with_pictures("", &[picture]) }.edit(turn);
}

fn task_form(turn: &Turn) -> Form {
    Form::Task { folder: task_folder(turn), agent: None }
}

/// The cursor's repository, or else the one that the TUI was started in.
pub fn task_folder(turn: &Turn) -> PathBuf {
    let repository = turn.ui.repository(turn.view);
    repository.map_or(&turn.ui.context.folder, |repository| &repository.path).clone()
}

/// The installed agent after this one. The default one comes first and last, as `None`.
pub fn next_agent(context: &Context, agent: Option<&str>) -> Option<String> {
    let mut others = context.offered_agents().filter(|it| !it.default);
    if let Some(agent) = agent {
        others.find(|it| it.id == agent);
    }
    others.next().map(|it| it.id.clone())
}

/// The repository after the one at `folder`, going round those listed and the one that the TUI was
/// started in.
pub fn next_repository(turn: &Turn, folder: &Path) -> Option<PathBuf> {
    let paths = || turn.view.overview.repositories.values().map(|repository| &repository.path);
    let paths = || paths().chain(turn.ui.context.unlisted_repository(turn.view));
    paths().skip_while(|path| *path != folder).nth(1).or(paths().next()).cloned()
}

pub fn submit_task(turn: &mut Turn, folder: PathBuf, agent: Option<String>, draft: Draft) {
    let prompt = Some(draft.text.as_str()).filter(|text| !text.trim().is_empty()).map(Into::into);
    let new = NewWorkspace {
        name: None,
        place: Place::Worktree { folder, base: None },
        purpose: Purpose::Work,
        start: Some(Start { run: Run::Agent { agent, tier: None, profile: None }, prompt }),
    };
    turn.job(vec![Command::NewWorkspace(new)], Sequel::Show, Some(draft));
}

pub fn new_scratch(turn: &mut Turn, purpose: Purpose) {
    Draft::blank(Form::Scratch(purpose)).edit(turn);
}

pub fn submit_scratch(turn: &mut Turn, purpose: Purpose, draft: Draft) {
    let name = draft.text.split_whitespace().collect::<Vec<_>>().join("-");
    let new = NewWorkspace {
        name: Some(name).filter(|name| !name.is_empty()),
        place: Place::Scratch,
        purpose,
        start: Some(Start { run: DEFAULT_AGENT, prompt: None }),
    };
    turn.job(vec![Command::NewWorkspace(new)], Sequel::Show, Some(draft));
}

pub fn add_repository(turn: &mut Turn) {
    Draft::blank(Form::Repository).edit(turn);
}

pub fn submit_repository(turn: &mut Turn, draft: Draft) {
    let (context, typed) = (&turn.ui.context, Path::new(draft.text.trim()));
    let folder = match (typed.strip_prefix("~"), &context.user_home) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => context.folder.join(typed),
    };
    let said = format!("Listed. {} starts a task in it.", turn.key_for(&Action::NewTask));
    turn.ui.sidebar.awaits_repository = true;
    turn.job(vec![Command::AddRepository { folder }], Sequel::Say(said), Some(draft));
}

pub fn pin(turn: &mut Turn) -> Result<(), Problem> {
    let it = turn.workspace()?;
    turn.command(Command::Pin { workspace: it.workspace.clone(), pinned: !it.pinned });
    Ok(())
}

pub fn archive(turn: &mut Turn) -> Result<(), Problem> {
    if let Some(Entry::Group(group)) = &turn.ui.sidebar.cursor
        && Sidebar::members(turn.view, group).is_empty()
    {
        let question = format!("Take {group} off the list?");
        let yes = Choice::Command(Command::RemoveRepository { repository: group.clone() }, None);
        turn.open(Overlay::Confirm(Confirm::new(question, "No file is touched.", yes)));
        return Ok(());
    }
    super::lifecycle::archive(turn)
}

pub fn archived(turn: &mut Turn) {
    let archived = turn.view.workspaces.values().filter(|it| it.state == WorkspaceState::Archived);
    let items = archived.map(|it| {
        let resume =
            Choice::Start(Command::Resume { workspace: it.workspace.clone(), no_agent: false });
        Item::new(it.workspace.as_str(), it.branch.clone().unwrap_or_default(), resume)
    });
    let picker = Picker::new("Bring back", "No workspace is archived.", items.collect());
    turn.open(Overlay::Picker(picker));
}
