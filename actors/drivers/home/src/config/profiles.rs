//! Profiles, and the one rule for which of them a launch gets.
//!
//! A profile is an agent with a config folder of its own, and so with its own account, settings
//! and transcripts.

use std::path::{Path, PathBuf};

use muster_events::Problem;
use muster_events::limits::PROFILE_NAME_CHARS_MAX;
use serde::{Deserialize, Serialize};

use super::{Config, Content};
use crate::files::real;
use crate::home::expand_tilde;
use crate::yaml::{Checked, Node, Remark, Value, nearest};

/// Serves nothing, so that tests can see what happens to an agent without any capability.
pub const NULL_AGENT: &str = "null";

/// Once loaded, every field is filled in and every path is absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    pub agent: String,
    pub config_dir: PathBuf,
    pub roots: Vec<PathBuf>,
    pub deploy: Content,
}

/// What the user named, if anything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Wanted<'a> {
    pub profile: Option<&'a str>,
    pub agent: Option<&'a str>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resolved<'a> {
    pub agent: &'a str,
    /// Without one, the agent uses whatever folder its environment gives it.
    pub profile: Option<&'a Profile>,
    pub chosen_by: ChosenBy,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum ChosenBy {
    Name,
    Root,
    Default,
}

impl Config {
    pub fn profile(&self, name: &str) -> Result<&Profile, Problem> {
        self.profiles.get(name).ok_or_else(|| {
            let names: Vec<_> = self.profiles.keys().map(String::as_str).collect();
            Problem::new(format!("There is no profile called {name:?}")).hint(match names.len() {
                0 => "Make one with `muster profile add NAME`.".to_owned(),
                _ => format!("The profiles are {}.", names.join(", ")),
            })
        })
    }

    /// The named profile, else the one with the longest root around `folder`, else the default.
    /// For a worktree, `folder` is the main checkout. A named agent rules out others' profiles.
    pub fn resolve<'a>(
        &'a self,
        wanted: Wanted<'a>,
        folder: &Path,
    ) -> Result<Resolved<'a>, Problem> {
        let agent = wanted.agent.map(agent_id);
        let fits = |profile: &&Profile| agent.is_none_or(|agent| agent == profile.agent);
        let of = |profile: &'a Profile, chosen_by| Resolved {
            agent: &profile.agent,
            profile: Some(profile),
            chosen_by,
        };
        if let Some(name) = wanted.profile {
            let profile = self.profile(name)?;
            return match agent.filter(|_| !fits(&profile)) {
                None => Ok(of(profile, ChosenBy::Name)),
                Some(agent) => {
                    Err(Problem::new(format!("Profile {name} runs {}, not {agent}", profile.agent))
                        .hint(format!(
                            "Name a profile of {agent}; `muster profile list` shows them."
                        )))
                }
            };
        }
        let folder = real(folder);
        let depth = |profile: &Profile| {
            let around = profile.roots.iter().map(real).filter(|it| folder.starts_with(it));
            around.map(|root| root.components().count()).max()
        };
        let is_default = |it: &&Profile| self.setup.default_profile.as_ref() == Some(&it.name);
        // Of equals the last wins, which from the back is the first by name.
        let rooted = (self.profiles.values().rev().filter(fits))
            .filter_map(|profile| Some((depth(profile)?, profile)))
            .max_by_key(|(depth, it)| (*depth, is_default(it), it.agent == self.default_agent()));
        let default = || self.profiles.values().filter(fits).find(is_default);
        Ok((rooted.map(|(_, profile)| of(profile, ChosenBy::Root)))
            .or_else(|| default().map(|profile| of(profile, ChosenBy::Default)))
            .unwrap_or(Resolved {
                agent: agent.unwrap_or(self.default_agent()),
                profile: None,
                chosen_by: ChosenBy::Default,
            }))
    }

    /// Fills in what the profiles leave out, and checks them.
    pub(super) fn complete_profiles<'a>(
        &mut self,
        root: &'a Node,
        user_home: Option<&Path>,
    ) -> Checked<'a> {
        let mut profiles = std::mem::take(&mut self.profiles);
        for (name, profile) in &mut profiles {
            let node = root.under("profiles").under(name);
            self.complete(profile, name, node, user_home)?;
            // Two accounts in one folder would be one account.
            let folder = real(&profile.config_dir);
            if let Some(other) = self.profiles.values().find(|it| real(&it.config_dir) == folder) {
                let remark = Remark::new(format!("profile `{}` has this folder too", other.name))
                    .hint("Give each profile a `config_dir` of its own.");
                return Err((node.under("config_dir"), remark));
            }
            self.profiles.insert(name.clone(), profile.clone());
        }
        match self.setup.default_profile.as_deref().map(|name| self.profile(name)) {
            Some(Err(problem)) => {
                let remark = Remark::new("no profile has this name");
                let node = root.under("setup").under("default_profile");
                Err((node, remark.hint(problem.hint.unwrap_or_default())))
            }
            _ => Ok(()),
        }
    }

    fn complete<'a>(
        &self,
        profile: &mut Profile,
        name: &str,
        node: &'a Node,
        user_home: Option<&Path>,
    ) -> Checked<'a> {
        if !Profile::is_name(name) {
            return Err((node, Remark::new("not a name for a profile").hint(Profile::name_hint())));
        }
        name.clone_into(&mut profile.name);
        let agent = node.under("agent");
        profile.agent =
            match (node.entry("agent").map(|it| &it.node.value), profile.agent.as_str()) {
                (Some(Value::Null(spelling)), _) if spelling == NULL_AGENT => NULL_AGENT,
                (_, "") => self.default_agent(),
                (_, named) => agent_id(named),
            }
            .to_owned();
        if profile.agent != NULL_AGENT && !self.agent_ids().any(|id| id == profile.agent) {
            let nearest = nearest(&profile.agent, self.agent_ids()).unwrap_or_default();
            let remark = Remark::new(format!("no agent is called `{}`", profile.agent));
            return Err((agent, remark.hint(format!("The nearest is `{nearest}`."))));
        }
        if profile.config_dir.as_os_str().is_empty() {
            profile.config_dir = format!("~/.{}-{name}", profile.agent).into();
        }
        for (index, root) in profile.roots.iter_mut().enumerate() {
            make_full(root, node.under("roots").item(index), user_home)?;
        }
        make_full(&mut profile.config_dir, node.under("config_dir"), user_home)
    }
}

pub(super) fn make_full<'a>(
    path: &mut PathBuf,
    node: &'a Node,
    user_home: Option<&Path>,
) -> Checked<'a> {
    *path = expand_tilde(path, user_home).components().collect();
    if path.is_relative() {
        let remark = Remark::new(format!("`{}` is not a full path", path.display()));
        return Err((node, remark.hint("Start it with / or ~/.")));
    }
    Ok(())
}

impl Profile {
    pub(super) fn name_hint() -> String {
        let characters = format!("up to {PROFILE_NAME_CHARS_MAX} letters, digits, - and _");
        format!("Use {characters}, starting with a letter or a digit.")
    }

    /// A name becomes part of paths and of hook commands.
    pub fn is_name(name: &str) -> bool {
        name.len() <= PROFILE_NAME_CHARS_MAX
            && name.starts_with(|first: char| first.is_ascii_alphanumeric())
            && name.chars().all(|it| it.is_ascii_alphanumeric() || it == '-' || it == '_')
    }
}

/// Other tools call Claude Code by its package's name.
pub fn agent_id(name: &str) -> &str {
    if name == "claude-code" { "claude" } else { name }
}

#[cfg(test)]
mod tests;
