//! Scenarios for the rules: a script of inputs, and the records that it must give.

mod bus;
mod digests;
mod lifecycle;
mod outside;
mod prompts;
mod random;
mod script;
mod sessions;
mod tasks;
mod timelines;
mod work;
mod workspaces;
