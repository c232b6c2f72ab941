//! Internal to muster: State rebuilt from the log.
//!
//! A replay runs `apply` and nothing else, so it has no effect on the world.

mod error;
mod questions;
mod state;
#[cfg(test)]
mod tests;
mod verify;

pub use error::Error;
pub use questions::Reader;
pub use state::state_at;
pub use verify::{Verified, verify};
