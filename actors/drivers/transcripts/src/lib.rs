//! Every agent's conversations, read from its files. Internal to muster.
