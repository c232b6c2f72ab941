//! Loads `config.yaml`, and checks what its types cannot: that every name in it means something.
//!
//! A mistake is an error with its line. muster never starts another agent in place of a misspelt one.

use std::path::Path;

use muster_events::Problem;

use super::{AgentConfig, BUILT_IN_AGENTS, Config, TelemetryConfig};
use crate::Home;
use crate::yaml::{Checked, Document, Node, Remark, Source, nearest};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Loaded {
    pub config: Config,
    /// One line each, naming the file and line.
    pub warnings: Vec<String>,
}

impl Config {
    /// A missing file gives the defaults.
    pub fn load(home: &Home) -> Result<Loaded, Problem> {
        Self::from_text(home, &Source::read(&home.config_file())?.text)
    }

    pub(super) fn from_text(home: &Home, text: &str) -> Result<Loaded, Problem> {
        let file = home.config_file();
        let document = Document::parse(&file, text)?;
        let mut config: Self = document.read(&document.root)?;
        config.check(&document.root).map_err(|(node, remark)| document.problem(node, remark))?;
        config
            .complete_paths(&document.root, home)
            .map_err(|(node, remark)| document.problem(node, remark))?;
        if let Some(user_home) = home.user_home() {
            config.agents.values_mut().for_each(|agent| agent.expand_tildes(user_home));
        }
        Ok(Loaded { config, warnings: document.into_warnings() })
    }

    fn complete_paths<'a>(&mut self, root: &'a Node, home: &Home) -> Checked<'a> {
        for (index, path) in self.agent.writable.iter_mut().enumerate() {
            let node = root.under("agent").under("writable").item(index);
            super::profiles::make_full(path, node, home.user_home())?;
        }
        self.complete_profiles(root, home.user_home())?;
        self.complete_content(root, crate::files::parent(&home.config_file()), home.user_home())
    }

    fn check<'a>(&self, root: &'a Node) -> Checked<'a> {
        for (id, agent) in &self.agents {
            agent.check(id, root.under("agents").under(id))?;
        }
        self.check_automation(root)?;
        self.check_repos(root)?;
        self.github.check(root.under("github"))?;
        if self.telemetry.endpoint.as_ref().is_some_and(|url| !url.starts_with("http://")) {
            let remark =
                Remark::new("expected an http:// address").hint(TelemetryConfig::ENDPOINT_HINT);
            return Err((root.under("telemetry").under("endpoint"), remark));
        }
        let setup = root.under("setup");
        let listed = self.setup.agents.iter().enumerate();
        let listed = listed.map(|(index, id)| (id, setup.under("agents").item(index)));
        let default = self.setup.default_agent.iter().map(|id| (id, setup.under("default_agent")));
        for (id, node) in listed.chain(default) {
            if !self.agent_ids().any(|known| known == id) {
                let nearest = nearest(id, self.agent_ids()).unwrap_or_default();
                let remark = Remark::new(format!("no agent is called `{id}`")).hint(format!(
                    "The nearest is `{nearest}`. To add an agent, set `agents.{id}.command`."
                ));
                return Err((node, remark));
            }
        }
        let (offered, default) = (&self.setup.agents, self.default_agent());
        if !offered.is_empty() && !offered.iter().any(|id| id == default) {
            let remark = Remark::new(format!("`{default}` is not among `setup.agents`"))
                .hint("Add it there, or choose one of those.");
            return Err((setup.under("default_agent"), remark));
        }
        Ok(())
    }
}

impl AgentConfig {
    fn check<'a>(&self, id: &str, node: &'a Node) -> Checked<'a> {
        let is_built_in = BUILT_IN_AGENTS.contains(&id);
        if self.command.is_none() && !is_built_in {
            let nearest = nearest(id, BUILT_IN_AGENTS).unwrap_or_default();
            let remark = Remark::new("an agent that is not built in needs a `command`").hint(
                format!("Add one, or correct the name: the nearest built in is `{nearest}`."),
            );
            return Err((node, remark));
        }
        if self.command.as_ref().is_some_and(|command| command.trim().is_empty()) {
            return Err((node.under("command"), Remark::new("expected a program, found nothing")));
        }

        let models = node.under("models");
        let aliases: Vec<_> =
            self.models.tiers.iter().flatten().map(|tier| tier.alias.as_str()).collect();
        if let Some(again) = (0..aliases.len()).find(|&at| aliases[..at].contains(&aliases[at])) {
            let remark = Remark::new(format!("`{}` is the alias of two tiers", aliases[again]));
            return Err((models.under("tiers").item(again).under("alias"), remark));
        }
        // A built-in agent has tiers of its own, which only its adapter knows.
        if let Some(default) = self.models.default.as_ref().filter(|_| !is_built_in)
            && !aliases.iter().any(|alias| alias.eq_ignore_ascii_case(default))
        {
            let remark = Remark::new(format!("no tier has the alias `{default}`"))
                .hint("Use the alias of one of this agent's `models.tiers`.");
            return Err((models.under("default"), remark));
        }
        Ok(())
    }

    /// No shell stands between the config and the program to do this.
    fn expand_tildes(&mut self, user_home: &Path) {
        let tiers = self.models.tiers.iter_mut().flatten().map(|tier| &mut tier.args);
        let args = self.args.iter_mut().chain(&mut self.resume_args).chain(tiers).flatten();
        for word in self.command.iter_mut().chain(args) {
            if word == "~" || word.starts_with("~/") {
                word.replace_range(..1, &user_home.to_string_lossy());
            }
        }
    }
}
