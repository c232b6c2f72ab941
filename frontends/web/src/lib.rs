//! The HTTP API and the page. Internal to muster.
