//! A profile's system document, skills, MCP servers and hooks, in its agent's own formats.
//! Internal to muster.
//!
//! This is the only code that edits an agent's settings. Calls block.

mod built_in;
mod checkup;
mod dialect;
mod import;
mod ledger;
mod parts;
mod plan;
mod runner;
mod wiring;

pub use checkup::{Finding, Level, check_profile, check_roots, hook_trust};
pub use import::{Imported, import};
pub use plan::{Change, Options, Plan};
pub use runner::{Reply, run_hooks};
pub use wiring::{Gap, Wiring};
