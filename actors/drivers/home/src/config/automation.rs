//! What config says about work that starts unasked: `mention` and `auto_fix`.

use muster_events::limits::FIX_COOLDOWN_MIN;
use muster_events::work::Automation;
use serde::Deserialize;

use super::Config;
use crate::yaml::{Checked, Node, Remark};

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct MentionConfig {
    handle: Option<String>,
    allowed_logins: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default)]
pub struct AutoFixConfig {
    enabled: Option<bool>,
    max_attempts: Option<u64>,
    window_seconds: Option<u64>,
    cooldown_seconds: Option<u64>,
    opt_out_labels: Option<Vec<String>>,
}

impl Config {
    pub(super) fn automation(&self) -> Automation {
        let (default, fix) = (Automation::default(), &self.auto_fix);
        Automation {
            handle: self.mention.handle.as_deref().map_or(default.handle, bare),
            allowed_logins: self.mention.allowed_logins.iter().map(|login| bare(login)).collect(),
            max_concurrent: self.agent.max_concurrent.unwrap_or(default.max_concurrent),
            max_epic_workers: self.agent.max_epic_workers.unwrap_or(default.max_epic_workers),
            auto_fix: fix.enabled,
            fix_max_attempts: fix.max_attempts.unwrap_or(default.fix_max_attempts),
            fix_window_seconds: fix.window_seconds.unwrap_or(default.fix_window_seconds),
            fix_cooldown_seconds: fix.cooldown_seconds.unwrap_or(default.fix_cooldown_seconds),
            opt_out_labels: fix.opt_out_labels.clone().unwrap_or(default.opt_out_labels),
        }
    }

    pub(super) fn check_automation<'a>(&self, root: &'a Node) -> Checked<'a> {
        let Automation { handle, fix_cooldown_seconds, .. } = self.automation();
        if handle.is_empty() || !handle.chars().all(|c| c.is_alphanumeric() || "-_".contains(c)) {
            let remark = Remark::new("expected one word of letters, digits, `-` and `_`");
            return Err((root.under("mention").under("handle"), remark));
        }
        if fix_cooldown_seconds < FIX_COOLDOWN_MIN.as_secs() {
            let remark = Remark::new(format!("expected at least {}", FIX_COOLDOWN_MIN.as_secs()))
                .hint("An agent needs that long to push before it is asked again.");
            return Err((root.under("auto_fix").under("cooldown_seconds"), remark));
        }
        Ok(())
    }
}

/// People write names as they would in a comment.
fn bare(name: &str) -> String {
    name.trim().trim_start_matches(['@', '/']).to_owned()
}
