//! The settings that unattended work depends on.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Automation {
    /// What follows `@` or `/` in a mention.
    pub handle: String,
    /// Whose mentions count. Empty means the user's alone.
    pub allowed_logins: Vec<String>,
    /// Unattended work waits while this many agents are busy.
    pub max_concurrent: u64,
    /// No worker is started on an epic that has this many.
    pub max_epic_workers: u64,
    /// On for all of the user's pull requests, off for all, or else on only where it is armed.
    pub auto_fix: Option<bool>,
    /// Attempts for one pull request and one kind of trouble, in any one window.
    pub fix_max_attempts: u64,
    /// That window.
    pub fix_window_seconds: u64,
    /// The least time between two such attempts.
    pub fix_cooldown_seconds: u64,
    /// A pull request with one of these labels is fixed only where that is armed.
    pub opt_out_labels: Vec<String>,
}

impl Default for Automation {
    fn default() -> Self {
        Self {
            handle: "muster".to_owned(),
            allowed_logins: Vec::new(),
            max_concurrent: 8,
            max_epic_workers: 4,
            auto_fix: None,
            fix_max_attempts: 3,
            fix_window_seconds: 24 * 3600,
            fix_cooldown_seconds: 3600,
            opt_out_labels: vec!["no-auto-fix".to_owned(), "do-not-muster".to_owned()],
        }
    }
}

impl Automation {
    /// `viewer` is the user's own login.
    pub fn allows(&self, login: &str, viewer: &str) -> bool {
        match self.allowed_logins.as_slice() {
            [] => login.eq_ignore_ascii_case(viewer),
            listed => listed.iter().any(|allowed| allowed.eq_ignore_ascii_case(login)),
        }
    }
}
