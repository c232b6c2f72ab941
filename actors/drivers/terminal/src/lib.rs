//! Holders: one small detached process for each session, which owns its terminal. Internal to
//! muster.
//!
//! A holder is known by its folder, `<terminals>/<session>/<run>`, which is the `dir` that every
//! function here takes.

mod client;
pub mod colors;
mod emulator;
mod error;
mod folder;
#[cfg(test)]
mod frozen;
mod history;
pub mod holder;
pub mod host;
pub mod input;
pub mod latency;
mod outbox;
pub mod pilot;
pub mod protocol;
pub mod recording;
pub mod screen;
mod tree;
mod wire;

pub use client::{
    Expendable, Launched, Pumped, Scrollback, Trace, Typed, Viewer, ViewerEvent, connect,
    end_leftovers, expendable, is_alive, launch, press, read, screen_now, stop_leftovers,
    stop_or_kill, tell, typed, wake,
};
pub use emulator::{Asides, Emulator};
pub use error::{Error, Result};
pub use folder::{final_exit, last_terminal_of, was_launched};
pub use host::{Detached, attach};
pub use screen::Size;
pub use tree::FOLDER_VARIABLE;

/// For `fuzz/`.
#[doc(hidden)]
pub mod parsers {
    pub use crate::history::unpack;
    pub use crate::wire::Wire;
}
