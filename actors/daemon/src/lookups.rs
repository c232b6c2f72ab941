//! Looks at the world on a command's behalf, before anything is decided or made.
//!
//! What cannot work (an unknown agent, a missing binary, no such base) is refused here.

use std::path::{Path, PathBuf};

use muster_agents::Catalog;
use muster_events::{
    Command, Lookups, Place, Problem, Program, Run, Seq, State, Survey, WorkspaceId, WorkspaceState,
};
use muster_git::{Found, Git};
use muster_home::files::children;
use muster_home::{Config, Environment, Home, Wanted};

use crate::lifecycle;

/// Whether a command has anything to look up.
pub fn is_needed(command: &Command) -> bool {
    command.starts_something()
        || matches!(
            command,
            Command::AddRepository { .. }
                | Command::Reset { .. }
                | Command::Adopt { .. }
                | Command::Close { .. }
                | Command::Archive { .. }
        )
}

pub struct Looker<'a> {
    pub home: &'a Home,
    pub state: &'a State,
    /// Later records are those of a rehearsal, and have made no folder.
    pub real_until: Seq,
    pub config: &'a Config,
    pub env: &'a Environment,
    /// The user asks for it, rather than an agent, a policy or another person.
    pub is_own: bool,
}

impl Looker<'_> {
    /// A workspace or session that State lacks is left for `decide` to refuse.
    pub fn look(&self, command: &Command) -> Result<Lookups, Problem> {
        let mut found = Lookups::default();
        match command {
            Command::AddRepository { folder } => {
                let repository = self.repository(&self.git(), folder)?;
                found.survey =
                    Survey { root: repository.root, name: repository.name, ..Survey::default() };
            }
            Command::NewWorkspace(new) => {
                found.survey = self.survey(&new.place)?;
                let Survey { checkout: folder, root, .. } = &found.survey;
                found.program = new
                    .start
                    .as_ref()
                    .map(|start| self.program(&start.run, folder, root))
                    .transpose()?;
            }
            Command::Spawn { workspace, start, .. } => {
                if let Some(folder) = self.folder_of(workspace)? {
                    let repository = self.state.repositories.get(workspace.repository());
                    let root = repository.map_or(folder, |repository| &repository.path);
                    found.program = Some(self.program(&start.run, folder, root)?);
                }
            }
            Command::Restart { session, profile, .. } => {
                // The running process is not ended unless another can take its place.
                if let Some(session) = self.state.sessions.get(session)
                    && let Some(folder) = self.folder_of(&session.workspace)?
                {
                    self.program(&run_of(&session.program, profile), folder, folder)?;
                }
            }
            Command::Adopt { folder, .. } => found.survey = self.adoptee(folder)?,
            Command::Close { workspace, .. } | Command::Archive { workspace, .. } => {
                self.live(workspace)
                    .map(|it| lifecycle::check_removable(self.state, it))
                    .transpose()?;
            }
            Command::Resume { workspace, .. } => {
                found.folder_is_lost =
                    self.live(workspace).is_some_and(|it| lifecycle::is_lost(self.state, it));
            }
            Command::OpenTask { task, folder } => {
                found.survey = self.survey_for(task, folder.as_deref())?;
            }
            Command::Work(work) | Command::SpawnWorker(work) => found = self.look_for_work(work)?,
            Command::Reset { session } => {
                if let Some(agent) =
                    self.state.sessions.get(session).and_then(|s| s.program.agent())
                {
                    let catalog = Catalog::new(self.config);
                    found.reset_command = catalog.get(agent)?.reset_command().map(str::to_owned);
                }
            }
            _ => {}
        }
        if let Some(agent) = found.program.as_ref().and_then(Program::agent)
            && !Catalog::new(self.config).get(agent)?.takes_briefing()
        {
            let brief = Some(&self.config.agent.coordination_prompt);
            found.briefing = brief.filter(|brief| !brief.trim().is_empty()).cloned();
        }
        Ok(found)
    }

    /// `root` is the main checkout, which decides the profile.
    pub fn program(&self, run: &Run, folder: &Path, root: &Path) -> Result<Program, Problem> {
        match run {
            Run::Agent { agent, tier, profile } => {
                let wanted = Wanted { profile: profile.as_deref(), agent: agent.as_deref() };
                let resolved = self.config.resolve(wanted, root)?;
                let profile = resolved.profile.map(|profile| profile.name.clone());
                let catalog = Catalog::new(self.config);
                let agent = catalog.get(resolved.agent)?;
                let tier = agent.tier(tier.as_deref())?;
                agent.locate(self.env, folder)?;
                muster_agents::confine::check(self.config)?;
                Ok(Program::Agent { agent: agent.id().to_owned(), tier, profile })
            }
            Run::Resume { agent, profile, .. } => {
                let (agent, profile) = (agent.clone(), profile.clone());
                let fresh =
                    Run::Agent { agent: Some(agent.clone()), tier: None, profile: profile.clone() };
                self.program(&fresh, folder, root)?;
                Ok(Program::Agent { agent, tier: None, profile })
            }
            Run::Shell => Ok(Program::Shell),
            Run::Command { argv } => {
                let name =
                    argv.first().ok_or_else(|| Problem::usage("There is no command to run"))?;
                self.env.which(name, folder).ok_or_else(|| {
                    Problem::new(format!("Cannot find the program {name:?}")).hint(
                        "Check its name and your PATH. For a shell line, use: -- sh -c 'LINE'",
                    )
                })?;
                Ok(Program::Command { argv: argv.clone() })
            }
        }
    }

    /// The workspace, if it should have a folder now.
    fn live(&self, id: &WorkspaceId) -> Option<&muster_events::Workspace> {
        let workspace = self.state.workspaces.get(id)?;
        (workspace.state == WorkspaceState::Live && workspace.intent <= self.real_until)
            .then_some(workspace)
    }

    fn adoptee(&self, folder: &Path) -> Result<Survey, Problem> {
        let git = self.git();
        let Found { root, name, checkout, branch } = self.repository(&git, folder)?;
        let Some(checkout) = checkout.filter(|checkout| *checkout != root) else {
            return Err(Problem::new(format!("{} is a main checkout, which muster never removes", root.display()))
                .hint("Adopt its worktrees with `muster adopt --all`, or work in it with `muster new --here`."));
        };
        let base = git.fork_point(&root, &checkout)?;
        Ok(Survey { root, name, checkout, branch, base, ..Survey::default() })
    }

    pub fn folder_of(&self, id: &WorkspaceId) -> Result<Option<&Path>, Problem> {
        let Some(workspace) = self.state.workspaces.get(id) else { return Ok(None) };
        if self.live(id).is_some() {
            check_folder(&workspace.site.path)?;
        }
        Ok(Some(&workspace.site.path))
    }

    fn survey(&self, place: &Place) -> Result<Survey, Problem> {
        match place {
            Place::Scratch => {
                let parent = existing(&self.home.sandboxes_dir())?;
                Ok(Survey {
                    occupied: children(&parent),
                    checkout: parent.clone(),
                    parent,
                    ..Survey::default()
                })
            }
            Place::Here { folder } => {
                let folder = existing(folder)?;
                let plain = |folder: &Path| Found {
                    root: folder.to_owned(),
                    name: folder.file_name().unwrap_or_default().to_string_lossy().into_owned(),
                    checkout: None,
                    branch: None,
                };
                let Found { root, name, checkout, branch } =
                    self.git().discover(&folder)?.unwrap_or_else(|| plain(&folder));
                Ok(Survey {
                    root,
                    name,
                    checkout: checkout.unwrap_or(folder),
                    branch,
                    ..Survey::default()
                })
            }
            Place::Worktree { folder, base } => {
                let git = self.git();
                let Found { root, name, checkout, branch } = self.repository(&git, folder)?;
                let known = self.state.repositories.iter().find(|(_, it)| it.path == root);
                let repository = (known.map_or(&name, |(name, _)| name).as_str(), root.as_path());
                let top = checkout.as_ref().unwrap_or(&root);
                let recipe =
                    crate::ready::Recipe::at(self.state, self.config, &git, repository, top);
                Ok(Survey {
                    branch_prefix: recipe.provisions.branch_prefix,
                    base: Some(git.resolve_base(folder, base.as_deref())?),
                    base_branch: match base {
                        Some(base) => git.branch_called(folder, base)?,
                        None => branch.as_ref().map(|branch| format!("refs/heads/{branch}")),
                    },
                    branches: git.branches(&root)?,
                    checkout: checkout.unwrap_or_else(|| root.clone()),
                    root,
                    name,
                    branch,
                    ..self.worktrees()?
                })
            }
        }
    }

    /// Where worktrees go, and the ones that are there.
    pub fn worktrees(&self) -> Result<Survey, Problem> {
        let parent = existing(&self.home.worktrees_dir())?;
        let occupied = children(&parent).iter().flat_map(|folder| children(folder)).collect();
        Ok(Survey { parent, occupied, ..Survey::default() })
    }

    fn repository(&self, git: &Git, folder: &Path) -> Result<Found, Problem> {
        git.discover(&existing(folder)?)?.ok_or_else(|| {
            Problem::new(format!("{} is not in a git repository", folder.display())).hint(
                "Name one with --repo PATH, or work without git: --here for this folder, --scratch for a new one.",
            )
        })
    }

    pub fn git(&self) -> Git {
        Git::new(self.env.clone())
    }
}

pub fn check_folder(folder: &Path) -> Result<(), Problem> {
    if folder.is_dir() {
        return Ok(());
    }
    Err(Problem::new(format!("The workspace's folder {} is gone", folder.display()))
        .hint("Put it back, or build it again with `muster resume`."))
}

fn run_of(program: &Program, moved_to: &Option<String>) -> Run {
    match program {
        Program::Agent { agent, profile, .. } => Run::Agent {
            agent: Some(agent.clone()),
            tier: None,
            profile: moved_to.clone().or(profile.clone()),
        },
        Program::Shell | Program::Chore(_) => Run::Shell,
        Program::Command { argv } => Run::Command { argv: argv.clone() },
    }
}

/// The folder's real path, which is how a process inside it will see it.
fn existing(folder: &Path) -> Result<PathBuf, Problem> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Problem::new(format!("Cannot use the folder {}", folder.display()))
            .because(cause)
            .hint("Give the full path of a folder that exists.")
    };
    match folder.canonicalize() {
        _ if folder.is_relative() => Err(refuse(&"its path is not absolute")),
        Err(error) => Err(refuse(&error)),
        Ok(real) if !real.is_dir() => Err(refuse(&"it is a file")),
        Ok(real) if real.to_str().is_none() => Err(refuse(&"its real path is not UTF-8")),
        Ok(real) => Ok(real),
    }
}
