//! The folders in which agents keep conversations, and the files that are there.

use std::collections::HashSet;
use std::fmt;
use std::path::{Path, PathBuf};

use muster_home::files::{children, real};
use muster_home::{Config, Environment, Home};
use walkdir::WalkDir;

use crate::providers::{PROVIDERS, Provider, metered};
use crate::transcript::Source;

/// One agent's folder. It need not exist.
#[derive(Clone)]
pub struct Root {
    pub agent: String,
    pub profile: Option<String>,
    pub folder: PathBuf,
    pub(crate) provider: &'static dyn Provider,
}

/// The agents whose conversations can be read.
pub fn agents() -> impl Iterator<Item = &'static str> {
    PROVIDERS.iter().map(|provider| provider.about().agent)
}

impl Root {
    /// `None` for an agent whose files muster cannot read.
    pub fn new(agent: &str, profile: Option<&str>, folder: &Path) -> Option<Self> {
        let provider = *PROVIDERS.iter().find(|provider| provider.about().agent == agent)?;
        let (agent, profile) = (agent.to_owned(), profile.map(str::to_owned));
        Some(Self { agent, profile, folder: folder.to_owned(), provider })
    }

    /// Every profile's folder, then each that `env` names or that an agent uses by default.
    pub fn all(config: &Config, env: &Environment) -> Vec<Self> {
        let mut roots: Vec<_> = (config.profiles.values())
            .filter_map(|it| Self::new(&it.agent, Some(&it.name), &it.config_dir))
            .collect();
        for about in PROVIDERS.map(Provider::about) {
            for (variable, below) in about.roots {
                let value = env.get(if *variable == "~" { "HOME" } else { variable });
                let base = value.map(Path::new).filter(|base| base.is_absolute());
                let folder = base.and_then(|base| match *below {
                    ".." => base.parent().map(Path::to_owned),
                    _ => Some(base.join(below).components().collect()),
                });
                roots.extend(folder.and_then(|folder| Self::new(about.agent, None, &folder)));
            }
        }
        let mut seen = HashSet::new();
        roots.retain(|root| seen.insert((root.agent.clone(), real(&root.folder))));
        roots
    }

    /// Its agent, and its profile if it has one.
    pub fn name(&self) -> String {
        let profile = self.profile.as_ref().map(|profile| format!(" ({profile})"));
        self.agent.clone() + &profile.unwrap_or_default()
    }

    /// Makes `env` one in which the agent uses this folder.
    pub fn enter(&self, env: &mut Environment) {
        let [(variable, ""), ("~", usual), ..] = self.provider.about().roots else { return };
        env.remove(variable);
        // Claude Code looks for its login elsewhere once the variable is set, even to the default.
        if env.get("HOME").is_none_or(|home| Path::new(home).join(usual) != self.folder) {
            env.set(*variable, self.folder.to_string_lossy());
        }
    }

    /// The folders of the turns that muster metered itself.
    pub(crate) fn metered(home: &Home) -> Vec<Self> {
        let name = |path: &Path| Some(path.file_name()?.to_str()?.to_owned());
        let root = |folder: PathBuf| {
            let (agent, profile) = (name(folder.parent()?)?, name(&folder).filter(|it| it != "-"));
            Some(Self { agent, profile, folder, provider: &metered::Metered })
        };
        children(&home.metered_dir()).iter().flat_map(|it| children(it)).filter_map(root).collect()
    }

    /// Its format is the only one that is no agent's.
    pub(crate) fn is_metered(&self) -> bool {
        self.provider.about().agent.is_empty()
    }

    /// The folders that hold its transcripts, and how far down they can be.
    pub(crate) fn subfolders(&self) -> impl Iterator<Item = (PathBuf, usize)> {
        let subfolders = self.provider.about().subfolders.iter();
        subfolders
            .map(|(subfolder, depth)| (self.folder.join(subfolder).components().collect(), *depth))
    }

    pub(crate) fn sources(&self) -> Vec<Source> {
        let walk = |(subfolder, depth)| {
            WalkDir::new(subfolder).max_depth(depth).follow_links(true).sort_by_file_name()
        };
        let files =
            self.subfolders().flat_map(walk).flatten().filter(|it| it.file_type().is_file());
        let mut sources = files.filter_map(|file| self.source(file.path())).collect();
        self.provider.choose(&mut sources);
        sources
    }

    pub(crate) fn source(&self, path: &Path) -> Option<Source> {
        self.subfolders().find(|(subfolder, _)| path.starts_with(subfolder))?;
        let parts = path.strip_prefix(&self.folder).ok()?.iter().map(|part| part.to_str());
        self.provider.source(path, &parts.collect::<Option<Vec<_>>>()?)
    }
}

impl PartialEq for Root {
    fn eq(&self, other: &Self) -> bool {
        (&self.agent, &self.profile, &self.folder) == (&other.agent, &other.profile, &other.folder)
    }
}

impl fmt::Debug for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} in {}", self.agent, self.folder.display())
    }
}
