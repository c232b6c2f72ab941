//! Gathers what the layers of config say about one checkout.

use std::path::{Path, PathBuf};

use muster_events::{Chore, RepositoryFile, State, Workspace};
use muster_git::Git;
use muster_home::{Config, ProjectFile, Provisions};

/// Shows each command, and stops at the first that fails. The commands share one shell, so a `cd`
/// or an `export` holds for the later ones.
const RUNNER: &str = r#"set -e
[ "$#" -gt 0 ] || echo "There are no $0 commands."
for muster_command do printf '\033[1m$ %s\033[0m\n' "$muster_command"; eval "$muster_command"; done"#;

pub struct Recipe {
    /// `worktree`, then the repository's own file if it is approved, then `repos`.
    pub provisions: Provisions,
    /// The repository's main checkout.
    pub root: Option<PathBuf>,
    pub file: Option<RepositoryFile>,
    pub warnings: Vec<String>,
}

impl Recipe {
    pub fn of(state: &State, config: &Config, git: &Git, workspace: &Workspace) -> Self {
        let name = workspace.id.repository();
        match state.repositories.get(name) {
            Some(known) => Self::at(state, config, git, (name, &known.path), &workspace.site.path),
            None => Self::global(config),
        }
    }

    /// For a checkout of the repository that has this name and root.
    pub fn at(
        state: &State,
        config: &Config,
        git: &Git,
        (name, root): (&str, &Path),
        checkout: &Path,
    ) -> Self {
        let mut recipe = Self { root: Some(root.to_owned()), ..Self::global(config) };
        match ProjectFile::read(checkout) {
            Ok(Some(ProjectFile { text, digest, provisions, warnings })) => {
                let approved = state.is_approved(name, &digest);
                recipe.warnings.extend(warnings);
                match provisions {
                    Ok(provisions) if approved => recipe.provisions.add(provisions),
                    Ok(_) => {}
                    Err(problem) => recipe.warnings.push(problem.to_string()),
                }
                let path = checkout.join(ProjectFile::PATH);
                recipe.file = Some(RepositoryFile { path, text, digest, approved });
            }
            Ok(None) => {}
            Err(problem) => recipe.warnings.push(problem.to_string()),
        }
        let mut names: Vec<_> =
            config.repos.keys().map(String::as_str).filter(|key| key.contains('/')).collect();
        if !names.is_empty() {
            // A plain folder has no remotes.
            let remotes = git.remotes(root).unwrap_or_default();
            names.retain(|name| remotes.iter().any(|remote| remote.is_called(name)));
        }
        names.push(name);
        for section in config.repos_named(&names) {
            recipe.provisions.add(section.provisions());
        }
        recipe
    }

    fn global(config: &Config) -> Self {
        let provisions = config.worktree.provisions();
        Self { provisions, root: None, file: None, warnings: Vec::new() }
    }

    pub fn argv(&self, chore: Chore) -> Vec<String> {
        let commands = match chore {
            Chore::Setup => &self.provisions.setup,
            Chore::Teardown => &self.provisions.teardown,
        };
        let shell = ["/bin/sh", "-c", RUNNER, chore.name()].map(str::to_owned);
        shell.into_iter().chain(commands.0.iter().cloned()).collect()
    }
}
