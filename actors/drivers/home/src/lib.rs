//! muster's folders, config, sockets and environments. Internal to muster.
