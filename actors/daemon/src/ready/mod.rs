//! Makes a workspace ready to run, and gives its sessions the variables that go with that.
//!
//! The config is read afresh each time, so none of its values or commands enters the log.

mod furnish;
mod ports;
mod recipe;
mod teardown;
mod variables;

use std::sync::Arc;

use muster_events::limits::{EVIDENCE_CHARS_MAX, READINESS_WARNINGS_MAX};
use muster_events::{
    Outcome, Prepared, Problem, Session, SetupPlan, SiteKind, Workspace, WorkspaceId, one_line,
};
use muster_git::Git;
use muster_home::{Config, Environment};

pub use self::recipe::Recipe;
pub use self::teardown::tear_down;
use crate::shared::Shared;

/// For a folder that has just been made or rebuilt. Safe to repeat. What cannot be done is a
/// warning, since a checkout without it is still of use.
pub async fn prepare(shared: &Arc<Shared>, id: &WorkspaceId) {
    let Some(workspace) = shared.journal.state().workspaces.get(id).cloned() else { return };
    let found = shared.blocking(move |shared| {
        let git = Git::new(shared.environments.load(workspace.request.as_ref()));
        put_in_place(shared, &git, &workspace)
    });
    shared.journal.record(Outcome::Prepared { workspace: id.clone(), found: found.await }).await;
}

/// Set-up that a person asks for begins with the files, since the config may have changed.
pub async fn prepare_again(shared: &Arc<Shared>, workspace: Arc<Workspace>, setup: &Session) {
    if setup.request == workspace.request {
        return;
    }
    let (id, request) = (workspace.id.clone(), setup.request.clone());
    let found = shared.blocking(move |shared| {
        let git = Git::new(shared.environments.load(request.as_ref()));
        Prepared { wants_setup: false, ..put_in_place(shared, &git, &workspace) }
    });
    shared.journal.record(Outcome::Prepared { workspace: id, found: found.await }).await;
}

fn put_in_place(shared: &Shared, git: &Git, workspace: &Workspace) -> Prepared {
    let state = shared.journal.state();
    let mut found = Prepared::default();
    let config = Config::load(&shared.home).map(|loaded| loaded.config).unwrap_or_else(|problem| {
        found.warnings.push(problem.to_string());
        Config::default()
    });
    if workspace.readiness.ports.is_none() {
        found.free_ports = ports::free(&state, &workspace.id, config.worktree.ports);
        if found.free_ports.is_empty() {
            found.warnings.push("It has no ports: none of worktree.ports are free".to_owned());
        }
    }
    let recipe = Recipe::of(&state, &config, git, workspace);
    found.warnings.extend(recipe.warnings.iter().cloned());
    // Any other folder is the user's own, where nothing is put or run unasked.
    if workspace.site.kind == SiteKind::Worktree {
        found.unapproved =
            recipe.file.as_ref().filter(|it| !it.approved).map(|it| it.digest.clone());
        found.wants_setup = !recipe.provisions.setup.0.is_empty();
        found.warnings.extend(furnish::furnish(git, &shared.home, &recipe, &workspace.site.path));
    }
    found.warnings.truncate(READINESS_WARNINGS_MAX);
    found.warnings.iter_mut().for_each(|it| *it = one_line(it, EVIDENCE_CHARS_MAX));
    found
}

/// What set-up would do now.
pub fn plan(shared: &Shared, id: &WorkspaceId, env: Environment) -> Result<SetupPlan, Problem> {
    let (state, config) = (shared.journal.state(), Config::load(&shared.home)?.config);
    let workspace = state.workspace(id)?;
    crate::lookups::check_folder(&workspace.site.path)?;
    let git = Git::new(env);
    let Recipe { provisions, root, file, warnings } = Recipe::of(&state, &config, &git, workspace);
    let copied = root.filter(|_| workspace.site.kind == SiteKind::Worktree);
    let mounts = provisions.mounts.iter();
    Ok(SetupPlan {
        workspace: id.clone(),
        ports: workspace.readiness.ports,
        env: provisions.env.iter().map(|(name, _)| name.to_owned()).collect(),
        mounts: mounts.map(|it| it.link_at.display().to_string()).collect(),
        scripts: provisions.scripts.into_iter().map(|script| script.name).collect(),
        included: copied
            .map(|root| git.included_files(&root))
            .transpose()?
            .map_or(0, |it| it.len()),
        setup: provisions.setup.0,
        teardown: provisions.teardown.0,
        file,
        warnings,
    })
}
