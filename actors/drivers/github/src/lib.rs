//! Internal to muster: reads GitHub at little cost, and writes to it once.
//!
//! It knows neither actix nor the log. A [`Ledger`] shows it State and takes what it finds.

mod api;
mod fault;
mod links;
mod parse;
mod poller;
mod proxy;
mod token;

pub use api::Api;
pub use fault::Fault;
pub use links::{Link, describe_links};
pub use poller::{Ledger, Poller};
pub use token::{no_token, token};
