//! Rules for making workspaces: what they are called, and where they go.

use std::path::Path;

use super::{Batch, lifecycle, repositories, sessions};
use crate::{
    Event, Lookups, NewWorkspace, Place, Problem, Site, SiteKind, State, Survey, WorkspaceId,
    WorkspaceState, names,
};

const BRANCH_PREFIX: &str = "worktree-";

pub fn create(batch: &mut Batch, new: &NewWorkspace, lookups: &Lookups) -> Result<(), Problem> {
    if let Some(name) = &new.name {
        names::check(name)?;
    }
    let id = match already_here(batch.state(), new, &lookups.survey) {
        Some(id) => {
            lifecycle::reopen(batch, &id)?;
            id
        }
        None => request(batch, new, &lookups.survey)?,
    };
    batch.about(&id);
    match &new.start {
        Some(start) => sessions::spawn(batch, &id, start, None, lookups).map(drop),
        None => Ok(()),
    }
}

/// The workspace that a checkout already is, unless the command asks for one of another name.
fn already_here(state: &State, new: &NewWorkspace, survey: &Survey) -> Option<WorkspaceId> {
    let Place::Here { .. } = new.place else { return None };
    let mut here = state.workspaces.values().filter(|known| known.site.path == survey.checkout);
    let found = here.find(|known| new.name.as_deref().is_none_or(|name| name == known.id.name()));
    found.map(|workspace| workspace.id.clone())
}

pub fn request(
    batch: &mut Batch,
    new: &NewWorkspace,
    survey: &Survey,
) -> Result<WorkspaceId, Problem> {
    let repository = match new.place {
        Place::Scratch => WorkspaceId::SCRATCH.to_owned(),
        Place::Worktree { .. } | Place::Here { .. } => repositories::add(batch, survey),
    };
    let state = batch.state();
    let namesake = |name: &str| {
        let mut all = state.workspaces.values();
        all.find(|other| {
            other.id.repository() == repository && names::are_same(other.id.name(), name)
        })
    };
    if let Some(other) = new.name.as_deref().and_then(namesake) {
        let id = &other.id;
        let way_in = match other.state {
            WorkspaceState::Archived | WorkspaceState::Parked => {
                format!("bring it back with `muster resume {id}`")
            }
            _ => format!("start another agent there with `muster spawn {id}`"),
        };
        return Err(Problem::new(format!("Workspace {id} already exists"))
            .hint(format!("Choose another name, or {way_in}.")));
    }
    let site_of = |name: &str| site(&new.place, &repository, name, survey);
    let name = names::first_free(&stem(new, survey), |name| {
        namesake(name).is_some() || is_occupied(&site_of(name), survey)
    });
    let id = WorkspaceId::new(&repository, &name);
    batch.in_workspace(
        &id,
        Event::WorkspaceRequested { site: site_of(&name), purpose: new.purpose },
    );
    Ok(id)
}

fn stem(new: &NewWorkspace, survey: &Survey) -> String {
    let from_prompt = || names::slug(new.start.as_ref()?.prompt.as_ref()?);
    new.name.clone().or_else(from_prompt).unwrap_or_else(|| match new.place {
        Place::Here { .. } => {
            survey.branch.as_deref().and_then(names::slug).unwrap_or_else(|| "here".to_owned())
        }
        Place::Worktree { .. } | Place::Scratch => "work".to_owned(),
    })
}

fn site(place: &Place, repository: &str, name: &str, survey: &Survey) -> Site {
    let (kind, path, branch) = match place {
        Place::Worktree { .. } => (
            SiteKind::Worktree,
            survey.parent.join(repository).join(name),
            Some(format!("{}{name}", survey.branch_prefix.as_deref().unwrap_or(BRANCH_PREFIX))),
        ),
        Place::Here { .. } => (SiteKind::Here, survey.checkout.clone(), survey.branch.clone()),
        Place::Scratch => (SiteKind::Scratch, survey.parent.join(name), None),
    };
    Site {
        kind,
        path,
        branch: survey.new_branch.clone().or(branch),
        base: survey.base.clone(),
        base_branch: survey.base_branch.clone(),
    }
}

/// Whether making this site would meet a folder or a branch that muster does not know.
fn is_occupied(site: &Site, survey: &Survey) -> bool {
    let same_path =
        |path: &Path| names::are_same(&path.to_string_lossy(), &site.path.to_string_lossy());
    let blocks = |other: &String| site.branch.as_ref().is_some_and(|it| takes_branch(other, it));
    site.kind != SiteKind::Here
        && (survey.occupied.iter().any(|path| same_path(path))
            || survey.branches.iter().any(blocks))
}

/// A branch `a/b`, like a branch `A`, leaves no room for a branch `a`.
pub fn takes_branch(existing: &str, wanted: &str) -> bool {
    Path::new(&existing.to_lowercase()).starts_with(wanted.to_lowercase())
}

pub fn made(batch: &mut Batch, id: &WorkspaceId, made: &Result<(), Problem>) {
    let Ok(workspace) = batch.workspace(id) else { return };
    if workspace.state != WorkspaceState::Creating {
        return;
    }
    batch.because_of(Some(workspace.intent));
    match made {
        Ok(()) if workspace.life.errand.is_some() => {
            batch.in_workspace(id, Event::WorkspaceResumed {})
        }
        Ok(()) => {
            let Site { path, branch, .. } = workspace.site.clone();
            batch.in_workspace(id, Event::WorkspaceCreated { path, branch });
        }
        Err(problem) => {
            let problem = problem.clone();
            let event = match workspace.life.errand {
                Some(_) => Event::WorkspaceRequestFailed { problem },
                None => Event::WorkspaceFailed { problem },
            };
            batch.in_workspace(id, event);
            // Those of a folder that went missing may still run.
            let waiting = batch
                .state()
                .sessions_of(id)
                .filter(|it| it.phase == crate::Phase::Spawning || workspace.life.errand.is_none());
            for session in waiting.map(|it| it.id).collect::<Vec<_>>() {
                sessions::close(batch, session, "its workspace could not be made");
            }
        }
    }
}

pub fn pin(batch: &mut Batch, id: &WorkspaceId, pinned: bool) -> Result<(), Problem> {
    if batch.workspace(id)?.pinned != pinned {
        batch.in_workspace(id, Event::WorkspacePinned { pinned });
    }
    Ok(())
}

pub fn adopt(batch: &mut Batch, name: Option<&str>, survey: &Survey) -> Result<(), Problem> {
    name.map(names::check).transpose()?;
    let mut worktrees =
        batch.state().workspaces.values().filter(|it| it.site.kind == SiteKind::Worktree);
    if let Some(known) = worktrees.find(|it| it.site.path == survey.checkout).cloned() {
        batch.about(&known.id);
        return Ok(());
    }
    let repository = repositories::add(batch, survey);
    let of_folder = || names::slug(&survey.checkout.file_name()?.to_string_lossy());
    let stem = name.map(str::to_owned).or_else(of_folder).unwrap_or_else(|| "work".to_owned());
    let name = names::first_free(&stem, |name| {
        let wanted = WorkspaceId::new(&repository, name);
        let mut known = batch.state().workspaces.keys();
        known.any(|other| names::are_same(other.as_str(), wanted.as_str()))
    });
    let id = WorkspaceId::new(&repository, &name);
    let (path, branch, base) =
        (survey.checkout.clone(), survey.branch.clone(), survey.base.clone());
    let site = Site { kind: SiteKind::Worktree, path, branch, base, base_branch: None };
    batch.in_workspace(&id, Event::WorkspaceRequested { site, purpose: crate::Purpose::Work });
    made(batch, &id, &Ok(()));
    Ok(())
}
