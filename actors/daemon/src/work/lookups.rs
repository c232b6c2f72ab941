//! Looks up a task's clone, and the agent and model for it. Nothing is fetched or made here.

use std::path::{Path, PathBuf};

use muster_agents::{Catalog, Declared};
use muster_events::task::Task;
use muster_events::work::Assignment;
use muster_events::{Lookups, Problem, Program, Run, Survey, TaskId};

use super::checkout::remote_for;
use crate::lookups::Looker;
use crate::ready::Recipe;

impl Looker<'_> {
    /// A task or workspace that State lacks, and a closed task, are left for `decide` to refuse.
    pub fn look_for_work(&self, work: &Assignment) -> Result<Lookups, Problem> {
        let mut found = Lookups::default();
        let workspace = work.workspace.as_ref().and_then(|id| self.state.workspaces.get(id));
        let named = work.task.as_ref().or(workspace.and_then(|it| it.task()));
        let task = named.and_then(|id| self.state.lead(id));
        let is_refused = named.is_some() && !task.is_some_and(|task| task.is_open());
        if is_refused || !work.candidates(self.state, named).is_empty() {
            return Ok(found);
        }
        let workspace = match task {
            Some(task) => self.state.workspaces_of(&task.id).first().map(|it| &it.id),
            None => workspace.map(|it| &it.id),
        };
        let root = match (workspace, task) {
            (Some(id), _) => {
                let folder = self.folder_of(id)?.unwrap_or(Path::new("/"));
                self.state.repositories.get(id.repository()).map_or(folder, |it| &it.path)
            }
            (None, Some(task)) => {
                found.survey = self.survey_for(&task.id, work.folder.as_deref())?;
                &found.survey.root
            }
            (None, None) => return Ok(found),
        };
        let Assignment { agent, tier, profile, .. } = work.clone();
        let run = Run::Agent { agent, tier, profile };
        let mut program = self.program(&run, root, root)?;
        if let (Program::Agent { agent, tier, .. }, Some(task)) = (&mut program, task) {
            let (labels, body) = self.declarations(task);
            let declared = Declared {
                explicit: work.tier.as_deref(),
                labels: &labels,
                body: &body,
                is_own: self.is_own,
            };
            let routing = Catalog::new(self.config).get(agent)?.route(&declared)?;
            tier.clone_from(&routing.tier);
            found.work.routing = Some(routing);
        }
        found.program = Some(program);
        Ok(found)
    }

    /// A pull request that names no model keeps that of the issue which has joined it.
    fn declarations(&self, task: &Task) -> (Vec<String>, String) {
        let joined = self
            .state
            .inbox
            .tasks
            .values()
            .filter(|it| it.work.joined_to.as_ref() == Some(&task.id));
        let all: Vec<&Task> = [task].into_iter().chain(joined.map(AsRef::as_ref)).collect();
        let names =
            |task: &&Task| task.labels.iter().map(|label| label.name.clone()).collect::<Vec<_>>();
        let own = names(&task);
        let has_own = own.iter().any(|name| name.to_lowercase().starts_with("model:"));
        let labels = if has_own { own } else { all.iter().flat_map(names).collect() };
        let bodies: Vec<&str> = all.iter().filter_map(|task| Some(&*task.body()?.text)).collect();
        (labels, bodies.join("\n\n"))
    }

    /// Empty where the task has a workspace. The root of a clone that is still to be made is absent.
    pub fn survey_for(&self, id: &TaskId, folder: Option<&Path>) -> Result<Survey, Problem> {
        let Some(task) = self.state.lead(id) else { return Ok(Survey::default()) };
        if let Some(workspace) = self.state.workspaces_of(id).first() {
            return self.folder_of(&workspace.id).map(|_| Survey::default());
        }
        let git = self.git();
        let here = folder.and_then(|folder| git.discover(folder).ok()?).map(|found| found.root);
        let listed = self.state.repositories.values().map(|repository| repository.path.clone());
        let known =
            here.into_iter().chain(listed).find(|root| remote_for(&git, root, task).is_some());
        let root = known.map_or_else(|| self.new_clone(&task.id), Ok)?;
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        let name = git.discover(&root).ok().flatten().map_or(name.into_owned(), |found| found.name);
        let mut provisions =
            Recipe::at(self.state, self.config, &git, (&name, &root), &root).provisions;
        // A clone that is still to be made has no remote to be known by.
        for section in self.config.repos_named(&[&task.id.repository, &name]) {
            provisions.add(section.provisions());
        }
        Ok(Survey {
            branches: if root.exists() { git.branches(&root)? } else { Vec::new() },
            branch_prefix: provisions.branch_prefix,
            base_branch: task.branches.as_ref().map(|it| format!("refs/heads/{}", it.base_branch)),
            checkout: root.clone(),
            root,
            name,
            ..self.worktrees()?
        })
    }

    fn new_clone(&self, id: &TaskId) -> Result<PathBuf, Problem> {
        // The name becomes a path, and it is GitHub's word.
        let place = format!("{}/{}", id.host, id.repository);
        TaskId::split_repository(&place)
            .ok_or_else(|| Problem::new(format!("{place:?} cannot be the name of a repository")))?;
        let clones = self.home.clones_dir();
        let real =
            clones.parent().and_then(|data| data.canonicalize().ok()).zip(clones.file_name());
        Ok(real.map_or(clones.clone(), |(data, name)| data.join(name)).join(place))
    }
}
