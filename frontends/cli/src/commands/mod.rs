//! One file for each command, or for a few that belong together.

pub mod agent;
pub mod daemon;
pub mod demo;
pub mod digest;
pub mod handoff;
pub mod inject;
pub mod log;
pub mod ls;
pub mod new;
pub mod notes;
pub mod prompts;
pub mod recording;
pub mod recovery;
pub mod replay;
pub mod repo;
pub mod report;
pub mod role;
pub mod send;
pub mod session;
pub mod setup;
pub mod snippets;
pub mod terminal;
pub mod wait;
pub mod why;
pub mod workspace;
