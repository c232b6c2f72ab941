//! A typed connection to the muster daemon and its terminals.
