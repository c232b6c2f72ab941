//! `agent`: the agents that muster can run, and which are installed.

use clap::{Args, Subcommand};
use muster_client::{AgentInfo, Problem};
use muster_home::Config;
use serde_json::json;

use crate::context::Context;
use crate::output::{self, Tone, cell, toned};

/// List the agents that muster can run, and which are installed
#[derive(Args)]
#[command(alias = "agents", after_help = "Add your own under `agents:` in the config file.")]
pub struct Agent {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// List them (the default)
    List,
    /// Print the agent that `new` and `spawn` start unless told otherwise
    Default,
}

impl Agent {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        if let Some(Action::Default) = self.action {
            let config = Config::load(context.client.home())?.config;
            let agent = config.default_agent();
            return context.print(&json!({"agent": agent}), || agent.to_owned());
        }
        let agents = context.client.agents()?;
        if context.json {
            return output::json(&agents);
        }
        let row = |agent: &AgentInfo| {
            let tiers: Vec<_> =
                agent.tiers.iter().map(|tier| format!("{} {}", tier.alias, tier.label)).collect();
            [
                cell(format!("{}{}", agent.id, if agent.default { " (default)" } else { "" })),
                cell(format!(
                    "{}{}",
                    agent.name,
                    if agent.measured { "" } else { " (unmeasured)" }
                )),
                agent.path.as_ref().map_or_else(|| toned("not installed", Tone::Faint), cell),
                cell(tiers.join(", ")),
            ]
        };
        output::table(["AGENT", "NAME", "PROGRAM", "TIERS"], agents.iter().map(row).collect())
    }
}
