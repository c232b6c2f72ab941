//! Internal to muster: the durable event log and its snapshots.
