//! Holders: one small detached process for each session, which owns its terminal. Internal to
//! muster.

pub mod input;
pub mod pilot;
pub mod protocol;
pub mod screen;
