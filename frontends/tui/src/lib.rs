//! Internal to muster: the terminal user interface.
