//! Internal to muster: the command line.
