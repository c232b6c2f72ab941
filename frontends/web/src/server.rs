//! Listens on loopback, and serves the routes until the fleet is lost from sight.

use std::io::{self, ErrorKind};

use muster_client::limits::{WEB_CALLS_MAX, WEB_CONNECTIONS_MAX, WEB_REQUEST_WAIT};
use muster_client::{Client, Problem};
use tokio::net::TcpListener;

use crate::app::App;
use crate::routes;

const DEFAULT_PORT: u16 = 7420;

/// Tells `announce` the URL and the token once requests can be answered. It returns only when the
/// fleet can no longer be followed.
pub fn serve(
    client: Client,
    port: Option<u16>,
    token: Option<String>,
    announce: &dyn Fn(&str, &str) -> Result<(), Problem>,
) -> Result<(), Problem> {
    let broken = |error: io::Error| Problem::new("Cannot start the web server").because(error);
    let listener = listen(port)?;
    let address = listener.local_addr().map_err(broken)?;
    let token = token.unwrap_or_else(muster_loopback::new_token);
    let (app, following) = App::follow(client)?;
    let mut builder = tokio::runtime::Builder::new_current_thread();
    let runtime =
        builder.enable_all().max_blocking_threads(WEB_CALLS_MAX).build().map_err(broken)?;
    let ended = runtime.block_on(async {
        let listener = TcpListener::from_std(listener).map_err(broken)?;
        announce(&format!("http://{address}"), &token)?;
        let router = routes::router(app, token);
        tokio::spawn(muster_loopback::serve(
            listener,
            router,
            WEB_CONNECTIONS_MAX,
            WEB_REQUEST_WAIT,
        ));
        Err(following.await.unwrap_or_else(|_| Problem::new("Lost sight of the fleet")))
    });
    runtime.shutdown_background();
    ended
}

fn listen(port: Option<u16>) -> Result<std::net::TcpListener, Problem> {
    let wanted = port.unwrap_or(DEFAULT_PORT);
    let bound = match muster_loopback::bind(wanted) {
        Err(error) if error.kind() == ErrorKind::AddrInUse && port.is_none() => {
            muster_loopback::bind(0)
        }
        bound => bound,
    };
    bound.map_err(|error| {
        Problem::new(format!("Cannot listen on port {wanted}"))
            .because(error)
            .hint("Choose another with --port; 0 is any free one.")
    })
}
