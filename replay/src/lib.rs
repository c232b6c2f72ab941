//! Internal to muster: State rebuilt from the log.
