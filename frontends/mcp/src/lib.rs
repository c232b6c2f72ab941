//! The coordination bus, over MCP. Internal to muster.
