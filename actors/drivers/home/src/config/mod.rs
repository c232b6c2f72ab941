//! What `config.yaml` can say, and the default for all that it leaves out.
//!
//! These types are the only list of keys: a field added here is known to the loader.

mod automation;
mod deploy;
mod edit;
mod github;
mod load;
mod profiles;
mod project;
mod provisions;
mod repos;
mod save;

use std::collections::BTreeMap;

use muster_events::{NewLayout, Settings};
use serde::Deserialize;

pub use deploy::{BUILT_IN_HOOKS, COMMAND_GUARD, REPORT_STATE, STOP_VERIFY_GUARD};
pub use deploy::{Content, HookConfig, McpServer};
pub use github::{GithubConfig, GithubHost};
pub use load::Loaded;
pub use profiles::{ChosenBy, NULL_AGENT, Profile, Resolved, Wanted, agent_id};
pub use project::ProjectFile;
pub use provisions::{Commands, Mount, MountPlacement, Provisions, Script};
pub use repos::{PortsConfig, RepoConfig, WorktreeConfig};

/// The agents that need no definition. The first is the default.
pub const BUILT_IN_AGENTS: [&str; 5] = ["claude", "codex", "cursor", "copilot", "opencode"];

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct Config {
    pub setup: SetupConfig,
    pub agents: BTreeMap<String, AgentConfig>,
    pub agent: AgentDefaults,
    pub mention: automation::MentionConfig,
    pub auto_fix: automation::AutoFixConfig,
    pub worktree: WorktreeConfig,
    pub repos: BTreeMap<String, RepoConfig>,
    pub profiles: BTreeMap<String, Profile>,
    pub github: GithubConfig,
    pub deploy: Content,
    pub ui: UiConfig,
    pub terminal: TerminalConfig,
    /// By model. They go before the built-in prices.
    pub prices: BTreeMap<String, crate::Price>,
    pub telemetry: TelemetryConfig,
}

impl Config {
    /// The part that decisions depend on.
    pub fn settings(&self) -> Settings {
        Settings {
            agent_dead_on_arrival_ms: self.terminal.agent_dead_on_arrival_ms,
            auto_wait_on_limit: self.ui.auto_wait_on_limit,
            recovery_prompt: self.ui.credit_recovery_prompt.clone(),
            new_layout: self.ui.terminal_new_layout,
            on_close: self.worktree.on_close,
            automation: self.automation(),
        }
    }

    fn agent_ids(&self) -> impl Iterator<Item = &str> {
        BUILT_IN_AGENTS.into_iter().chain(self.agents.keys().map(String::as_str))
    }

    pub fn default_agent(&self) -> &str {
        let (offered, usual) = (&self.setup.agents, BUILT_IN_AGENTS[0]);
        let instead = offered.first().filter(|_| !offered.iter().any(|id| id == usual));
        self.setup.default_agent.as_ref().or(instead).map_or(usual, String::as_str)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct SetupConfig {
    /// The agents to offer. Empty means all of them.
    pub agents: Vec<String>,
    pub default_agent: Option<String>,
    /// The profile for folders under no profile's root.
    pub default_profile: Option<String>,
}

/// Defines an agent, or adjusts a built-in one: what is `None` stays as it is built in.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AgentConfig {
    pub name: Option<String>,
    /// Once loaded, every agent that is not built in has one, with `~` expanded.
    pub command: Option<String>,
    pub args: Option<Vec<String>>,
    pub resume_args: Option<Vec<String>>,
    pub asking_patterns: Option<Vec<String>>,
    pub ready_patterns: Option<Vec<String>>,
    pub models: ModelsConfig,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct ModelsConfig {
    /// The alias of the tier for a spawn that names none.
    pub default: Option<String>,
    pub tiers: Option<Vec<TierConfig>>,
    /// From a task's label, such as `high`, to a tier's alias.
    pub capability: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct TierConfig {
    pub alias: String,
    pub label: Option<String>,
    #[serde(default)]
    pub args: Vec<String>,
}

/// What holds for every agent.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AgentDefaults {
    pub skip_permissions: bool,
    pub autonomous_skip_permissions: bool,
    /// Agents are connected to the bus as they start.
    pub bus: bool,
    pub max_epic_workers: Option<u64>,
    /// Unattended work waits while this many agents are busy.
    pub max_concurrent: Option<u64>,
    /// Keeps agents from writing outside their worktree.
    pub confine: bool,
    /// Where else a confined agent may write. Once loaded, these are absolute.
    pub writable: Vec<std::path::PathBuf>,
    /// The first prompt in a coordination workspace.
    pub coordination_prompt: String,
    pub metering_proxy: bool,
}

impl Default for AgentDefaults {
    fn default() -> Self {
        Self {
            skip_permissions: false,
            autonomous_skip_permissions: false,
            bus: true,
            max_epic_workers: None,
            max_concurrent: None,
            confine: false,
            writable: Vec::new(),
            coordination_prompt: include_str!("coordination_prompt.txt").trim_end().to_owned(),
            metering_proxy: false,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct UiConfig {
    /// From an action's id, such as `spawn_agent.aider`, to its keys.
    pub action_keys: BTreeMap<String, String>,
    pub terminal_new_layout: NewLayout,
    pub credit_recovery_prompt: String,
    pub auto_wait_on_limit: bool,
    pub notify: Notify,
}

impl Default for UiConfig {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            action_keys: BTreeMap::new(),
            terminal_new_layout: settings.new_layout,
            credit_recovery_prompt: settings.recovery_prompt,
            auto_wait_on_limit: settings.auto_wait_on_limit,
            notify: Notify::default(),
        }
    }
}

/// How to tell the user that an agent needs them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Notify {
    #[default]
    Desktop,
    Bell,
    Off,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct TerminalConfig {
    pub agent_dead_on_arrival_ms: u64,
    pub record: bool,
    /// How long a report of `working` is believed while the screen stays still.
    pub stale_report_ms: u64,
}

impl Default for TerminalConfig {
    fn default() -> Self {
        Self {
            agent_dead_on_arrival_ms: Settings::default().agent_dead_on_arrival_ms,
            record: true,
            stale_report_ms: 15_000,
        }
    }
}

/// Where traces go. The standard `OTEL_*` variables outrank it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct TelemetryConfig {
    pub endpoint: Option<String>,
    pub headers: BTreeMap<String, String>,
    pub service_name: Option<String>,
}

impl TelemetryConfig {
    pub const ENDPOINT_HINT: &str = "muster does not speak https. Name a collector that forwards \
        to such a service, as in http://localhost:4318.";
}

#[cfg(test)]
mod tests;
