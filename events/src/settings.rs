//! The settings that decisions depend on. They are logged when they change, and hold no secret.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Settings {
    /// An agent that exits sooner than this, before it engaged, failed to start.
    pub agent_dead_on_arrival_ms: u64,
    /// An agent at a usage limit is told to carry on once the limit ends.
    pub auto_wait_on_limit: bool,
    /// What a limited agent is told when it should carry on.
    pub recovery_prompt: String,
    /// Where one more session opens when its spawn does not say.
    pub new_layout: NewLayout,
    /// What happens to a worktree when a person closes its last session.
    pub on_close: crate::OnClose,
    /// Mentions, auto-fix and how much may run unattended.
    pub automation: crate::work::Automation,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            agent_dead_on_arrival_ms: 10_000,
            auto_wait_on_limit: false,
            recovery_prompt: "Continue from where you stopped.".to_owned(),
            new_layout: NewLayout::Split,
            on_close: crate::OnClose::Ask,
            automation: Default::default(),
        }
    }
}

/// Where one more session opens when its spawn does not say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum NewLayout {
    #[default]
    Split,
    Tabs,
}
