//! Internal to muster: State rebuilt from the log.
//!
//! A replay runs `apply` and nothing else, so it has no effect on the world.

mod appender;
mod archive;
mod base;
mod error;
mod export;
mod file;
mod forget;
mod import;
mod needle;
mod queries;
mod recover;
mod redact;
mod state;
mod tail;
#[cfg(test)]
mod tests;
mod verify;

pub use archive::Archiving;
pub use error::Error;
pub use export::Exporter;
pub use forget::{Forgetting, Search};
pub use import::{Import, Imported, OpenExport, is_replaceable, open_export};
pub use muster_store::Snapshots;
pub use needle::Needle;
pub use queries::Reader;
pub use recover::{FoundRun, FoundWorkspace, Recovered, RunNote, World, recover};
pub use state::{each_record, last_state, state_at};
pub use verify::verify;

/// For `fuzz/`.
#[doc(hidden)]
pub mod parsers {
    pub use crate::file::{FileReader, write_header, write_link};
}
