//! What `muster deploy` gives to profiles: said once for all, and adjusted for each.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Config, Profile, agent_id};
use crate::Environment;
use crate::home::expand_tilde;
use crate::vocabulary::{HookEvent, Operation, Signal, Verdict};
use crate::yaml::{Checked, Node, Remark, nearest};

pub const REPORT_STATE: &str = "report-state";
pub const COMMAND_GUARD: &str = "command-guard";
pub const STOP_VERIFY_GUARD: &str = "stop-verify-guard";
/// The hooks that need no definition. Each is on unless the config turns it off.
pub const BUILT_IN_HOOKS: [&str; 3] = [REPORT_STATE, COMMAND_GUARD, STOP_VERIFY_GUARD];

/// Once loaded, every path is absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Content {
    /// Files that are joined, in this order.
    pub system_doc: Vec<PathBuf>,
    /// Folders that hold a folder for each skill.
    pub skills: Vec<PathBuf>,
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub hooks: BTreeMap<String, HookConfig>,
}

/// Once loaded, one that is enabled has exactly one of `command` and `url`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct McpServer {
    pub enabled: Option<bool>,
    pub command: Option<String>,
    pub args: Vec<String>,
    pub env: Environment,
    pub url: Option<String>,
    pub headers: Environment,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct HookConfig {
    pub enabled: Option<bool>,
    pub events: Vec<HookEvent>,
    /// A line for `sh`. A built-in hook has none.
    pub command: Option<String>,
    /// A pattern for the agent's own name of a tool.
    pub matcher: Option<String>,
    pub signals: Vec<Signal>,
    pub operations: Vec<Operation>,
    pub verdicts: Vec<Verdict>,
    /// Empty means every agent.
    pub agents: Vec<String>,
    /// Patterns for commands that the command guard lets through.
    pub allow: Vec<String>,
}

impl Config {
    /// The shared content, then the profile's own, which replaces a server or hook of its name.
    pub fn content_of(&self, profile: &Profile) -> Content {
        let (mut content, own) = (self.deploy.clone(), profile.deploy.clone());
        content.system_doc.extend(own.system_doc);
        content.skills.extend(own.skills);
        content.mcp_servers.extend(own.mcp_servers);
        content.hooks.extend(own.hooks);
        content.mcp_servers.retain(|_, server| server.enabled != Some(false));
        content
    }

    /// A relative path starts from `base`, the folder of the config file.
    pub(super) fn complete_content<'a>(
        &mut self,
        root: &'a Node,
        base: &Path,
        user_home: Option<&Path>,
    ) -> Checked<'a> {
        let agents: Vec<String> = self.agent_ids().map(str::to_owned).collect();
        let own = (self.profiles.iter_mut())
            .map(|(name, profile)| (&mut profile.deploy, root.under("profiles").under(name)));
        for (content, node) in own.chain([(&mut self.deploy, root)]) {
            let node = node.under("deploy");
            for path in content.system_doc.iter_mut().chain(&mut content.skills) {
                *path = base.join(expand_tilde(path, user_home));
            }
            for (name, server) in &mut content.mcp_servers {
                server.check(name, node.under("mcp_servers").under(name))?;
                for word in server.command.iter_mut().chain(&mut server.args) {
                    if word.starts_with("~/") {
                        *word = expand_tilde(Path::new(word), user_home).display().to_string();
                    }
                }
            }
            for (name, hook) in &mut content.hooks {
                hook.agents.iter_mut().for_each(|agent| *agent = agent_id(agent).to_owned());
                hook.check(name, node.under("hooks").under(name), &agents)?;
            }
        }
        Ok(())
    }
}

impl McpServer {
    fn check<'a>(&self, name: &str, node: &'a Node) -> Checked<'a> {
        let remark = match (&self.command, &self.url) {
            _ if !Profile::is_name(name) => {
                Remark::new("not a name for a server").hint(Profile::name_hint())
            }
            _ if self.enabled == Some(false) => return Ok(()),
            (Some(_), None) if self.headers.iter().next().is_none() => return Ok(()),
            (None, Some(_)) if self.args.is_empty() && self.env.iter().next().is_none() => {
                return Ok(());
            }
            _ => Remark::new("a server is either a `command` or a `url`")
                .hint("Give `command` with any `args` and `env`, or `url` with any `headers`."),
        };
        Err((node, remark))
    }
}

impl HookConfig {
    fn check<'a>(&self, name: &str, node: &'a Node, agents: &[String]) -> Checked<'a> {
        let refuse = |key, message: &str, hint: &str| {
            Err((node.under(key), Remark::new(message).hint(hint)))
        };
        if let Some(unknown) = self.agents.iter().find(|agent| !agents.contains(agent)) {
            let hint = format!("The agents are {}.", agents.join(", "));
            return refuse("agents", &format!("no agent is called `{unknown}`"), &hint);
        }
        let patterns = self.allow.iter().map(|pattern| ("allow", pattern));
        for (key, pattern) in patterns.chain(self.matcher.iter().map(|it| ("matcher", it))) {
            if let Err(error) = regex_lite::Regex::new(pattern) {
                return refuse(key, &error.to_string(), "Write a regular expression.");
            }
        }
        if BUILT_IN_HOOKS.contains(&name) {
            let Self { enabled, agents, allow, .. } = self.clone();
            return match *self == (Self { enabled, agents, allow, ..Self::default() }) {
                true => Ok(()),
                false => refuse(
                    "",
                    "a built-in hook takes only `enabled`, `agents` and `allow`",
                    "Give a hook of your own another name.",
                ),
            };
        }
        let is_defined = !self.events.is_empty() && self.command.is_some();
        if !is_defined && self.enabled != Some(false) {
            let nearest = nearest(name, BUILT_IN_HOOKS).unwrap_or_default();
            let hint =
                format!("Add them, or correct the name: the nearest built in is `{nearest}`.");
            return refuse("", "a hook that is not built in needs `events` and a `command`", &hint);
        }
        match self.verdicts.iter().find(|verdict| !self.events.contains(&verdict.event())) {
            Some(verdict) => {
                let message = format!("`{verdict}` can only be given at {}", verdict.event());
                refuse("verdicts", &message, "Add that event, or remove the verdict.")
            }
            None => Ok(()),
        }
    }
}
