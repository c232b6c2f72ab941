//! Scenarios for the rules.
