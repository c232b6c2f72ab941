//! The bus: the tools with which agents find, brief and start each other, over MCP. Internal to
//! muster.
//!
//! It keeps nothing between two requests. Each is answered from the View and by commands, so an
//! agent's connection carries on with whichever daemon is running.

mod http;
mod page;
mod server;
mod tools;

use muster_client::{Client, Problem};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

pub use http::host;
use server::Server;

/// Serves one MCP client on standard input and output, until it leaves.
pub fn serve_stdio(client: Client) -> Result<(), Problem> {
    let failed = |cause: &dyn std::fmt::Display| {
        Problem::new("Cannot serve the bus on standard input and output")
            .because(cause)
            .hint("`muster mcp` is for an MCP client to run; see `muster mcp --help`.")
    };
    let runtime = runtime().map_err(|error| failed(&error))?;
    let served = runtime.block_on(async {
        match Server::new(client).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(|error| failed(&error)),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(failed(&error)),
        }
    });
    // Nobody is left to hear from a tool that still waits.
    runtime.shutdown_background();
    served
}

fn runtime() -> std::io::Result<tokio::runtime::Runtime> {
    tokio::runtime::Builder::new_current_thread().enable_all().build()
}
