//! Keeps `docs/schema.json` and `docs/events.md` equal to the types and their comments.

mod scalars;
