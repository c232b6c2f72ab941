//! Internal to muster: a scripted agent, and the demo fleet that it plays.

pub mod agent;
