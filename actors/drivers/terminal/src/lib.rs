//! Holders: one small detached process for each session, which owns its terminal. Internal to
//! muster.

pub mod pilot;
pub mod protocol;
