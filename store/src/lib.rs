//! Internal to muster: the durable event log and its snapshots.
//!
//! A record that [`Store::append`] has acknowledged survives a crash or a power cut. Damage is
//! reported with the files left as they were; the log never starts over by itself.

mod acknowledged;
mod ballast;
mod base;
mod database;
mod draft;
mod encoding;
mod error;
mod folder;
mod index;
mod link;
mod log;
mod newest;
mod panics;
mod salvage;
mod segments;
mod snapshots;
mod store;
#[cfg(test)]
mod tests;
mod verify;

pub use base::{Archives, Base};
pub use draft::Draft;
pub use encoding::Hash;
pub use error::Error;
pub use link::{Link, Seal};
pub use log::Head;
pub use salvage::{Salvage, Salvaged};
pub use snapshots::Snapshots;
pub use store::Store;

/// For `fuzz/`.
#[doc(hidden)]
pub mod parsers {
    pub use crate::encoding::{decode_record, encode};
}
