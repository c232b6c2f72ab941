//! The bus, as agents use it. `tests/mcp` tries it with the official client.

pub mod epics;
mod messages;
mod notes;
mod transport;
