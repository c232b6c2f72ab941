//! Internal to muster: the durable event log and its snapshots.
//!
//! A record that [`Store::append`] has acknowledged survives a crash or a power cut. Damage is
//! reported with the files left as they were; the log never starts over by itself.

mod acknowledged;
mod ballast;
mod database;
mod encoding;
mod error;
mod folder;
mod index;
mod log;
mod panics;
mod segments;
mod snapshots;
mod store;
#[cfg(test)]
mod tests;
mod verify;

pub use error::Error;
pub use snapshots::Snapshots;
pub use store::Store;
