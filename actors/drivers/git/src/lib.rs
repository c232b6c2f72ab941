//! Repositories and worktrees, through the git program. Internal to muster.
//!
//! The user's hooks, filters and settings apply, since it is their git that runs. No shell is
//! involved, nothing is asked on a terminal, and every call blocks.

mod checkout;
mod checkpoint;
mod claim;
mod diff;
mod error;
mod files;
mod ignored;
mod landed;
mod layout;
mod listing;
mod park;
mod plumbing;
mod program;
mod remote;
mod removal;
mod repository;
mod snapshot;
mod space;
mod stamp;
mod status;
mod tally;
#[cfg(test)]
mod testing;
#[cfg(target_os = "linux")]
mod tripwire;
mod turns;
mod worktree;

pub use checkout::{Checkout, SHELF_PREFIX};
pub use error::{Error, Result};
pub use landed::{Branch, MergedPull, Standing};
pub use layout::{is_linked, remote_refs_of};
pub use program::Git;
pub use remote::Remote;
pub use removal::{Landed, Shelved};
pub use repository::Found;
pub use space::PrivateSpace;
pub use stamp::{BranchMemo, Stamp};
pub use tally::{Course, Files, Tally, Tips};
pub use worktree::NewWorktree;
