//! Repositories and worktrees, through the git program. Internal to muster.
//!
//! The user's hooks, filters and settings apply, since it is their git that runs. No shell is
//! involved, nothing is asked on a terminal, and every call blocks.

mod claim;
mod error;
mod program;
mod repository;
#[cfg(test)]
mod testing;
mod worktree;

pub use error::{Error, Result};
pub use program::Git;
pub use repository::Found;
pub use worktree::NewWorktree;
