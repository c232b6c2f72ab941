//! Every agent's conversations, read from the files that it writes anyway. Internal to muster.
//!
//! Reading changes none of an agent's files and uses no network. Everything here blocks.
//!
//! [`Library::scan`] gives the [`History`]: each [`Conversation`] with its [`Turn`]s, counted once.
//! [`Conversation::entries`] reads what was said, and [`Usage::of`] adds turns up.

mod activity;
mod cache;
mod database;
mod entry;
mod history;
mod json;
mod library;
mod limits;
mod lines;
mod links;
mod listener;
mod providers;
mod reading;
mod reports;
mod resume;
mod root;
mod search;
mod tally;
#[cfg(test)]
mod tests;
mod text;
pub mod tidy;
mod transcript;
mod turn;
mod usage;

use std::path::{Path, PathBuf};

pub use activity::Activity;
pub use entry::{Entry, Role};
pub use history::{Conversation, History, Listing};
pub use library::Library;
pub use limits::{Limit, Window};
pub use listener::{Listener, Look};
pub use providers::metered::{Spender, record_metered};
pub use reports::report;
pub use root::{Root, agents};
pub use search::{Hit, Search, Snippet};
pub use turn::{Spend, Turn};
pub use usage::{By, Usage, UsageRow};

/// For `fuzz/`.
#[doc(hidden)]
pub mod parsers {
    pub use crate::json::{Json, Parser};
    pub use crate::tidy::cuts::Cutter;
}

/// Where the metering proxy's turns and limits are kept.
pub fn metered_folders(home: &muster_home::Home) -> [PathBuf; 2] {
    [home.metered_dir(), home.windows_dir()]
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
