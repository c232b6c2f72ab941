//! How each agent is launched, read and written to. Internal to muster.
//!
//! Nothing here edits an agent's own files or answers one of its dialogs. Calls may block on files.

mod adapters;
mod arguments;
pub mod capabilities;
mod catalog;
pub mod confine;
#[cfg(test)]
mod fixtures;
mod interpreter;
mod launch;
mod limit;
pub mod profile;
mod routing;
mod script;
pub mod standalone;
mod transcript;

pub use catalog::{Agent, Catalog};
pub use interpreter::{Interpreter, transcript_mark};
pub use launch::{Invocation, Launch, launch, takes_prompt_in_argv};
pub use routing::Declared;
pub use script::script;
pub use transcript::read_records;
