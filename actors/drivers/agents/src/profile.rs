//! Points an agent at a profile's folder, and finds the files that it keeps there.

use std::path::{Path, PathBuf};

use muster_events::Problem;
use muster_home::{Environment, Profile, files};

use crate::adapters::{Search, adapter};

/// Creates the profile's folder, if it is missing.
pub fn create(profile: &Profile) -> Result<(), Problem> {
    let Profile { name, config_dir, .. } = profile;
    if !config_dir.is_dir() {
        files::create_private_dir(config_dir).map_err(|error| {
            Problem::new(format!("Cannot create {}", config_dir.display()))
                .because(error)
                .hint(format!("Correct `profiles.{name}.config_dir` in config.yaml."))
        })?;
    }
    Ok(())
}

/// Makes `env` that of a launch in this profile.
pub fn enter(profile: &Profile, env: &mut Environment) {
    let Profile { name, config_dir, .. } = profile;
    env.set("MUSTER_PROFILE", name);
    env.set("MUSTER_PROFILE_DIR", config_dir.to_string_lossy());
    if let Some((variable, _)) = adapter(&profile.agent).about().folder {
        env.remove(variable);
        let database = adapter(&profile.agent).about().database;
        database.into_iter().for_each(|(variable, _)| drop(env.remove(variable)));
        // Claude Code looks for its login elsewhere once the variable is set, even to the default.
        if !is_usual(profile, env) {
            env.set(variable, config_dir.to_string_lossy());
            env.extend(
                database.map(|(name, file)| (name, config_dir.join(file).display().to_string())),
            );
        }
    }
}

/// Whether the profile's folder is the one that its agent uses when nothing names another.
fn is_usual(profile: &Profile, env: &Environment) -> bool {
    let usual = adapter(&profile.agent).about().folder.zip(env.get("HOME"));
    usual.is_some_and(|((_, usual), home)| Path::new(home).join(usual) == profile.config_dir)
}

/// Where an agent with this folder has written the conversation.
pub fn transcript(agent: &str, folder: &Path, conversation: &str) -> Option<PathBuf> {
    adapter(agent).find_transcript(folder, conversation, Search::Thorough)
}

/// Where the agent looks for one of the profile's files.
pub fn file(profile: &Profile, env: &Environment, name: &str) -> PathBuf {
    let about = adapter(&profile.agent).about();
    match profile.config_dir.parent() {
        Some(home) if is_usual(profile, env) && about.other_files.contains(&name) => {
            home.join(name)
        }
        _ => profile.config_dir.join(name),
    }
}
