//! Rules for the list of repositories.

use super::Batch;
use crate::find::no_repository;
use crate::{Event, Problem, Repository, State, Survey, WorkspaceId, names, one_line};

/// Returns the repository's name, which is unique even where two folders share theirs.
pub fn add(batch: &mut Batch, survey: &Survey) -> String {
    let repositories = &batch.state().repositories;
    if let Some((name, _)) = repositories.iter().find(|(_, known)| known.path == survey.root) {
        return name.clone();
    }
    let stem = one_line(&survey.name, 64).replace([' ', '/'], "-");
    let stem = Some(stem.trim_start_matches(['.', '-'])).filter(|stem| !stem.is_empty());
    let name = names::first_free(stem.unwrap_or("repository"), |name| {
        name == WorkspaceId::SCRATCH
            || repositories.keys().any(|other| names::are_same(other, name))
    });
    batch.in_fleet(Event::RepositoryAdded { repository: name.clone(), path: survey.root.clone() });
    name
}

pub fn remove(batch: &mut Batch, name: &str) -> Result<(), Problem> {
    find(batch.state(), name)?;
    if let Some(id) = batch.state().workspaces.keys().find(|id| id.repository() == name) {
        return Err(Problem::new(format!("Cannot remove repository {name} from the list"))
            .because(format!("workspace {id} belongs to it"))
            .hint(format!("Fold it away instead: muster repo fold {name}")));
    }
    batch.in_fleet(Event::RepositoryRemoved { repository: name.to_owned() });
    Ok(())
}

pub fn fold(batch: &mut Batch, name: &str, folded: bool) -> Result<(), Problem> {
    let is_folded = match name {
        WorkspaceId::SCRATCH => batch.state().scratch_folded,
        _ => find(batch.state(), name)?.folded,
    };
    if is_folded != folded {
        batch.in_fleet(Event::RepositoryFolded { repository: name.to_owned(), folded });
    }
    Ok(())
}

pub fn find<'a>(state: &'a State, name: &str) -> Result<&'a Repository, Problem> {
    state.repositories.get(name).ok_or_else(|| no_repository(name, &state.repositories))
}
