//! The agents that muster can run: those built in, as the config adjusts them, and those it defines.
//!
//! A name that is not here is an error. Nothing ever falls back to another agent or model.

use std::path::{Path, PathBuf};

use muster_events::{Problem, Tier};
use muster_home::{AgentConfig, BUILT_IN_AGENTS, Config, Environment, NULL_AGENT, TierConfig};

use crate::adapters::{About, adapter};
use crate::arguments::pinned_model;

#[derive(Clone, Debug)]
pub struct Catalog {
    agents: Vec<Agent>,
}

#[derive(Clone, Debug)]
pub struct Agent {
    id: String,
    about: About,
    pub(crate) config: AgentConfig,
    tiers: Vec<TierConfig>,
    default_tier: Option<String>,
}

impl Catalog {
    pub fn new(config: &Config) -> Self {
        let defined = config.agents.keys().map(String::as_str);
        let ids =
            BUILT_IN_AGENTS.into_iter().chain(defined.filter(|id| !BUILT_IN_AGENTS.contains(id)));
        let agent = |id| Agent::new(id, config.agents.get(id).cloned().unwrap_or_default());
        Self { agents: ids.chain([NULL_AGENT]).map(agent).collect() }
    }

    pub fn get(&self, id: &str) -> Result<&Agent, Problem> {
        self.agents.iter().find(|agent| agent.id == id).ok_or_else(|| {
            let known: Vec<&str> = self.iter().map(Agent::id).collect();
            Problem::new(format!("There is no agent called {id:?}")).hint(format!(
                "The agents are {}. Define another under `agents` in config.yaml.",
                known.join(", ")
            ))
        })
    }

    /// The built-in agents first.
    pub fn iter(&self) -> impl Iterator<Item = &Agent> {
        self.agents.iter().filter(|agent| agent.id != NULL_AGENT)
    }
}

impl Agent {
    fn new(id: &str, config: AgentConfig) -> Self {
        let (built_in, default) = adapter(id).tiers();
        // A menu or a model of the user's own goes before the default of ours.
        let is_overridden = config.models.tiers.is_some()
            || config.args.as_deref().and_then(pinned_model).is_some();
        let default = default.filter(|_| !is_overridden).map(str::to_owned);
        Self {
            id: id.to_owned(),
            about: adapter(id).about(),
            tiers: config.models.tiers.clone().unwrap_or(built_in),
            default_tier: config.models.default.clone().or(default),
            config,
        }
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    pub fn name(&self) -> &str {
        self.config.name.as_deref().or(self.about.name).unwrap_or(&self.id)
    }

    /// Whether its adapter rests on running the agent, rather than on its documentation or on none.
    pub fn is_measured(&self) -> bool {
        self.about.is_measured
    }

    /// The slash command that begins a new conversation.
    pub fn reset_command(&self) -> Option<&str> {
        self.about.reset_command
    }

    /// Whether [`crate::Launch::briefing`] reaches it. Any other has to be briefed by a prompt.
    pub fn takes_briefing(&self) -> bool {
        self.about.takes_briefing
    }

    /// Its program, for a process with this environment and folder.
    pub fn locate(&self, env: &Environment, cwd: &Path) -> Result<PathBuf, Problem> {
        let commands = match (&self.config.command, self.about.commands) {
            (Some(command), _) => vec![command.as_str()],
            (None, []) => vec![self.id.as_str()],
            (None, commands) => commands.to_vec(),
        };
        commands.iter().find_map(|command| env.which(command, cwd)).ok_or_else(|| {
            let setting = format!("set `agents.{}.command` in config.yaml", self.id);
            let place = if commands[0].contains('/') { "" } else { " on the PATH" };
            Problem::new(format!("{} is not installed", self.name()))
                .because(format!("there is no program `{}`{place}", commands[0]))
                .hint(match self.about.install {
                    Some(install) => format!("Install it ({install}), or {setting}."),
                    None => format!("Install it, or {setting}."),
                })
        })
    }

    pub fn tiers(&self) -> Vec<Tier> {
        self.tiers.iter().map(public).collect()
    }

    /// The tier with this alias, label or model, in any case; without one, the menu's default.
    pub fn tier(&self, wanted: Option<&str>) -> Result<Option<Tier>, Problem> {
        let wanted = wanted.or(self.default_tier.as_deref());
        wanted.map(|wanted| self.find_tier(wanted).map(public)).transpose()
    }

    pub(crate) fn find_tier(&self, wanted: &str) -> Result<&TierConfig, Problem> {
        let lower = wanted.to_lowercase();
        let by = |name: fn(&TierConfig) -> Option<String>| {
            self.tiers.iter().find(|tier| name(tier).is_some_and(|it| it.to_lowercase() == lower))
        };
        // A tier may pin a family, such as `opus`, which `claude-opus-5` is one of.
        let is_family = |tier: &&TierConfig| {
            pinned_model(&tier.args)
                .is_some_and(|it| lower.starts_with(&format!("{}-{it}", self.id)))
        };
        by(|tier| Some(tier.alias.clone()))
            .or_else(|| by(|tier| tier.label.clone()))
            .or_else(|| by(|tier| pinned_model(&tier.args)))
            .or_else(|| self.tiers.iter().find(is_family))
            .ok_or_else(|| {
                let menu =
                    self.tiers().into_iter().map(|it| format!("{} ({})", it.alias, it.label));
                let hint = match menu.collect::<Vec<_>>().as_slice() {
                    [] => format!("Give it some under `agents.{}.models.tiers`.", self.id),
                    menu => format!("Its tiers are {}.", menu.join(", ")),
                };
                Problem::new(format!("{} has no tier {wanted:?}", self.name())).hint(hint)
            })
    }
}

fn public(tier: &TierConfig) -> Tier {
    let label = tier.label.clone().unwrap_or_else(|| tier.alias.clone());
    Tier { alias: tier.alias.clone(), label }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::config;

    #[test]
    fn an_unknown_agent_is_an_error_that_lists_the_known() {
        let catalog = Catalog::new(&config(r#"{"agents": {"aider": {"command": "aider"}}}"#));
        let hint = catalog.get("clod").unwrap_err().hint.unwrap();
        assert!(hint.contains("claude, codex, cursor, copilot, opencode, aider"), "{hint}");
        let unmeasured: Vec<_> =
            catalog.iter().filter(|a| !a.is_measured()).map(Agent::id).collect();
        assert_eq!(unmeasured, ["cursor", "aider"]);
    }

    #[test]
    fn a_missing_program_says_how_to_install_it() {
        let catalog = Catalog::new(&Config::default());
        let env = [("PATH", "/nowhere")].into_iter().collect();
        let problem = catalog.get("codex").unwrap().locate(&env, Path::new("/")).unwrap_err();
        assert!(problem.hint.unwrap().contains("npm install -g @openai/codex"));
    }

    #[test]
    fn a_tier_is_named_by_alias_label_or_model() {
        let alias = |json, id, wanted| {
            let tier = Catalog::new(&config(json)).get(id).unwrap().tier(wanted);
            tier.map(|tier| tier.map(|tier| tier.alias).unwrap_or_default())
        };
        for wanted in [None, Some("l"), Some("OPUS"), Some("claude-opus-5")] {
            assert_eq!(alias("{}", "claude", wanted).unwrap(), "L");
        }
        assert_eq!(alias("{}", "codex", None).unwrap(), "");
        assert!(alias("{}", "codex", Some("XL")).unwrap_err().hint.unwrap().contains("S (Low"));
        let pinned = r#"{"agents": {"claude": {"args": ["--model=sonnet"]}}}"#;
        assert_eq!(alias(pinned, "claude", None).unwrap(), "");
        let own = r#"{"agents": {"codex": {"models": {"tiers": [{"alias": "Q", "args": ["-m", "big"]}]}}}}"#;
        assert_eq!(alias(own, "codex", Some("Big")).unwrap(), "Q");
    }
}
