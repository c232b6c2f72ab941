//! Internal to muster: the journal, the supervised actors and the socket.
