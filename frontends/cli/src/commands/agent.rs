//! `agent`: the agents that muster can run, and which are installed.

use clap::{Args, Subcommand};
use muster_agents::capabilities::{Capabilities, rows};
use muster_client::{AgentInfo, Problem};
use muster_home::BUILT_IN_AGENTS;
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
    /// Show what each has been measured to do: yes, absent, or not measured
    Capabilities,
}

impl Agent {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        match self.action.unwrap_or(Action::List) {
            Action::List => list(context),
            Action::Default => {
                let config = context.config()?;
                let agent = config.default_agent();
                context.print(&json!({"agent": agent}), || agent.to_owned())
            }
            Action::Capabilities => capabilities(context),
        }
    }
}

fn list(context: &Context) -> Result<(), Problem> {
    let agents = context.client.agents()?;
    if context.json {
        return output::json(&agents);
    }
    let row = |agent: &AgentInfo| {
        let tiers: Vec<_> =
            agent.tiers.iter().map(|tier| format!("{} {}", tier.alias, tier.label)).collect();
        [
            cell(format!("{}{}", agent.id, if agent.default { " (default)" } else { "" })),
            cell(format!("{}{}", agent.name, if agent.measured { "" } else { " (unmeasured)" })),
            agent.path.as_ref().map_or_else(|| toned("not installed", Tone::Faint), cell),
            cell(tiers.join(", ")),
        ]
    };
    output::table(["AGENT", "NAME", "PROGRAM", "TIERS"], agents.iter().map(row).collect())
}

fn capabilities(context: &Context) -> Result<(), Problem> {
    let agents =
        BUILT_IN_AGENTS.map(|id| (id, Capabilities::of(id).version, rows(&Capabilities::of(id))));
    if context.json {
        let entry =
            |(id, version, rows)| json!({"agent": id, "version": version, "capabilities": rows});
        return output::json(&agents.map(entry));
    }
    let line =
        |first: &str, cell_of: &dyn Fn(usize) -> output::Cell| -> [_; BUILT_IN_AGENTS.len() + 1] {
            std::array::from_fn(|at| at.checked_sub(1).map_or_else(|| cell(first), cell_of))
        };
    let mut lines = vec![line("version", &|agent| cell(agents[agent].1.unwrap_or("-")))];
    lines.extend(agents[0].2.iter().enumerate().map(|(index, row)| {
        line(&row.capability, &|agent| match agents[agent].2[index].support {
            "yes" => toned("yes", Tone::Good),
            other => toned(other, Tone::Faint),
        })
    }));
    output::table(
        std::array::from_fn(|at| at.checked_sub(1).map_or("CAPABILITY", |it| BUILT_IN_AGENTS[it])),
        lines,
    )
}
