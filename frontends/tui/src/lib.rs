//! The terminal user interface. Internal to muster.
//!
//! `update` turns an event into a new `Ui` and a list of effects, and `draw` turns a
//! `Scene` into a `Picture`. Neither does any I/O, so both work on a View from any moment.
//! `runtime` gives them the terminal, the holders and the daemon, and `replay` the terminal and
//! the past.

mod borders;
mod copy;
mod draw;
mod effect;
mod flow;
mod geometry;
mod inbox;
mod keys;
mod overlay;
mod query;
mod replay;
mod runtime;
mod state;
mod status;
#[cfg(test)]
mod tests;
mod update;

use draw::{Picture, Scene, Screens, draw};
use effect::{Effect, Event};
use keys::Keymap;
pub use replay::replay;
pub use runtime::{Options, run};
use state::Ui;
use update::update;
