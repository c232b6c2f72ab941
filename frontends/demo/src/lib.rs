//! Internal to muster: a scripted agent, and the demo fleet that it plays.

pub mod agent;
mod fleet;
pub mod github;
mod inbox;
mod json;
pub mod keeper;
mod stage;
mod story;
mod visit;

pub use visit::visit;
