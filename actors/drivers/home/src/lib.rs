//! muster's folders, config, sockets and environments. Internal to muster.
//!
//! Everything here blocks, and everything it creates is private to the user.

pub mod bus;
mod config;
mod environment;
pub mod faults;
pub mod files;
mod home;
pub mod job;
pub mod lines;
mod lock;
mod login;
mod occupants;
mod pictures;
mod prices;
mod process;
mod snippets;
pub mod socket;
#[cfg(test)]
mod testing;
pub mod vocabulary;
mod yaml;

pub use config::{
    AgentConfig, AgentDefaults, BUILT_IN_AGENTS, Config, GithubHost, Loaded, ModelsConfig, Notify,
    SetupConfig, TelemetryConfig, TerminalConfig, TierConfig, UiConfig,
};
pub use config::{BUILT_IN_HOOKS, COMMAND_GUARD, REPORT_STATE, STOP_VERIFY_GUARD};
pub use config::{ChosenBy, NULL_AGENT, Profile, Resolved, Wanted, agent_id};
pub use config::{Commands, Mount, MountPlacement, ProjectFile, Provisions, Script};
pub use config::{Content, HookConfig, McpServer};
pub use config::{PortsConfig, RepoConfig, WorktreeConfig};
pub use environment::Environment;
pub use home::Home;
pub use lock::Lock;
pub use occupants::occupants;
pub use prices::{Price, Prices};
pub use process::detach;
pub use snippets::{Snippet, SnippetOrigin, Snippets};
pub use yaml::{decode_text, script_lines};
