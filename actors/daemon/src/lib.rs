//! The daemon: the journal that decides, the actors that act, and the socket. Internal to muster.
//!
//! It holds nothing that the log and the holders do not, so killing it at any moment is safe.

mod actor;
mod boot;
mod config;
mod diagnostics;
mod environments;
mod github;
mod journal;
mod lifecycle;
mod lookups;
mod observer;
mod ready;
mod review;
mod server;
mod session;
mod shared;
mod supervisor;
mod telemetry;
mod upkeep;
mod wire;
mod work;
mod workspace;

pub use boot::run;
use muster_home::faults;
