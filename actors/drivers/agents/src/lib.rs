//! Internal to muster: how each agent is launched, read and written to.
