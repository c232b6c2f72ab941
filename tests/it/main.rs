//! Drives the real `muster` binary, against scripted agents, in throwaway homes.
#![cfg(test)]

mod github;
mod harness;

mod agents;
mod attach;
mod audit;
mod bus;
mod causes;
mod compatibility;
mod config;
mod crashes;
mod daemon;
mod damage;
mod demo;
mod flood;
mod gc;
mod history;
mod holds;
mod hud;
mod inject;
mod lifecycle;
mod limits;
mod log;
mod metering;
mod profiles;
mod prompts;
mod protocol;
mod random;
mod ready;
mod refusals;
mod replay;
mod restarts;
mod review;
mod scripted;
mod sessions;
#[cfg(target_os = "linux")]
mod soak;
mod sockets;
mod states;
mod tracing;
mod tui;
mod upgrade;
mod web;
mod work;
mod workspaces;
