//! The HTTP API and the page. Internal to muster; `openapi` tells the contract.
//!
//! One thread serves every connection, and the client's blocking calls run beside it. Nothing is
//! queued for a reader, so a stalled one costs only its socket.

mod api;
mod app;
mod extract;
mod failure;
mod idempotency;
mod openapi;
mod page;
mod routes;
mod server;

pub use openapi::openapi;
pub use server::serve;
