//! The room that muster's files take, and what may be deleted of them. Internal to muster.
//!
//! Nothing here writes a byte or opens the log, so it works on a full disk. Everything blocks.

mod files;
mod plan;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

pub use files::free_bytes;
pub use plan::{Plan, Reach};
use serde::Serialize;
pub use survey::{Survey, survey};

pub type Sizes = BTreeMap<Kind, u64>;

/// Every file of muster's is of exactly one kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Recordings,
    /// All else in sessions' folders: last screens, and what was typed.
    Terminals,
    Snapshots,
    Caches,
    Metered,
    Pictures,
    Diagnostics,
    Checkpoints,
    SavedWork,
    Worktrees,
    Sandboxes,
    Clones,
    Log,
    Archives,
    /// What `log recover` has set aside.
    DamagedLogs,
    Other,
}
