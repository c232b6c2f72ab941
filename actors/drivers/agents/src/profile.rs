//! Points an agent at a profile's folder, and lists the folders that agents use.

use std::path::{Path, PathBuf};

use muster_events::Problem;
use muster_home::{BUILT_IN_AGENTS, Config, Environment, Profile, files};

use crate::adapters::adapter;

/// A folder where an agent keeps its settings and conversations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentHome {
    pub agent: String,
    /// `None` for the folder that the agent uses when no profile is chosen.
    pub profile: Option<String>,
    pub folder: PathBuf,
}

/// Every profile's folder, then the agents' own where those are no profile's. They may not exist.
pub fn homes(config: &Config, env: &Environment) -> Vec<AgentHome> {
    let mut homes: Vec<_> = (config.profiles.values())
        .map(|Profile { name, agent, config_dir, .. }| AgentHome {
            agent: agent.clone(),
            profile: Some(name.clone()),
            folder: config_dir.clone(),
        })
        .collect();
    // Inside a session the environment names a profile's folder, which must not hide the usual one.
    let plain: Environment = env.iter().filter(|(name, _)| *name == "HOME").collect();
    for agent in BUILT_IN_AGENTS {
        for folder in [env, &plain].into_iter().filter_map(|env| adapter(agent).home(env)) {
            if !homes.iter().any(|home| home.folder == folder) {
                homes.push(AgentHome { agent: agent.to_owned(), profile: None, folder });
            }
        }
    }
    homes
}

/// Makes `env` that of a launch in this profile, whose folder is created if it is missing.
pub fn enter(profile: &Profile, env: &mut Environment) -> Result<(), Problem> {
    let Profile { name, config_dir, .. } = profile;
    if !config_dir.is_dir() {
        files::create_private_dir(config_dir).map_err(|error| {
            Problem::new(format!("Cannot create {}", config_dir.display()))
                .because(error)
                .hint(format!("Correct `profiles.{name}.config_dir` in config.yaml."))
        })?;
    }
    env.set("MUSTER_PROFILE", name);
    env.set("MUSTER_PROFILE_DIR", config_dir.to_string_lossy());
    if let Some((variable, _)) = adapter(&profile.agent).about().folder {
        env.remove(variable);
        // Claude Code looks for its login elsewhere once the variable is set, even to the default.
        if !is_usual(profile, env) {
            env.set(variable, config_dir.to_string_lossy());
        }
    }
    Ok(())
}

/// Whether the profile's folder is the one that its agent uses when nothing names another.
pub fn is_usual(profile: &Profile, env: &Environment) -> bool {
    let usual = adapter(&profile.agent).about().folder.zip(env.get("HOME"));
    usual.is_some_and(|((_, usual), home)| Path::new(home).join(usual) == profile.config_dir)
}
