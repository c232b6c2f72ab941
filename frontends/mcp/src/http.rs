//! Serves the bus on loopback, on a thread of its own in the daemon's process.

use std::io;
use std::net::TcpListener;
use std::ops::Range;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use muster_client::{Client, Home, Problem, ProblemKind};
use muster_events::limits::{
    BUS_CONNECTIONS_MAX, BUS_PORT_WAIT, BUS_REQUEST_BYTES_MAX, BUS_REQUEST_WAIT,
};
use muster_home::bus::{Address, PATH};
use muster_loopback::Refusal;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};

use crate::server::{Caller, Server};

/// Below the ports that systems hand out, so that none takes ours while the daemon is away.
const PORTS: Range<u16> = 20_000..32_000;
const PORT_ATTEMPTS_MAX: usize = 50;
const PORT_PAUSE: Duration = Duration::from_millis(20);

/// Returns once the address is saved. If that fails, the daemon and its agents do without the bus.
pub fn host(client: Client) {
    let home = client.home().clone();
    if let Err(error) = start(client) {
        tracing::error!("the bus is not served: {error}");
        // No agent may be sent to an address that is not ours.
        let _ = std::fs::remove_file(home.bus_file());
    }
}

fn start(client: Client) -> io::Result<()> {
    let (listener, address) = listen(client.home())?;
    let runtime = crate::runtime()?;
    let listener = {
        let _inside = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    let router = router(client, address);
    let serve = muster_loopback::serve(listener, router, BUS_CONNECTIONS_MAX, BUS_REQUEST_WAIT);
    std::thread::Builder::new().name("bus".to_owned()).spawn(move || runtime.block_on(serve))?;
    Ok(())
}

/// Running agents know only the address that they started with, so that one comes first.
fn listen(home: &Home) -> io::Result<(TcpListener, Address)> {
    if let Some(address) = Address::load(home) {
        // A daemon that is still dying may have it.
        let deadline = Instant::now() + BUS_PORT_WAIT;
        while Instant::now() < deadline {
            match muster_loopback::bind(address.port) {
                Ok(listener) => return Ok((listener, address)),
                Err(_) => std::thread::sleep(PORT_PAUSE),
            }
        }
        tracing::warn!("port {} is taken; agents rejoin the bus when restarted", address.port);
    }
    let mut chosen = (0..PORT_ATTEMPTS_MAX).map(|_| muster_loopback::bind(fastrand::u16(PORTS)));
    let listener = chosen.find(Result::is_ok).unwrap_or_else(|| muster_loopback::bind(0))?;
    // Whoever has the old port is being sent the old tokens, so those end here.
    let address = Address::new(listener.local_addr()?.port(), muster_loopback::new_token());
    address.save(home)?;
    Ok((listener, address))
}

fn router(client: Client, address: Address) -> Router {
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(BUS_REQUEST_BYTES_MAX);
    let server = Server::new(client.clone());
    let sessions = Arc::new(NeverSessionManager::default());
    Router::new()
        .route_service(
            PATH,
            StreamableHttpService::new(move || Ok(server.clone()), sessions, config),
        )
        .route_layer(map_response(explain_too_large))
        .route_layer(from_fn_with_state((client, Arc::new(address)), identify))
        .layer(from_fn(muster_loopback::same_site))
}

/// rmcp enforces the bound, but its refusal has no hint.
async fn explain_too_large(response: Response) -> Response {
    if response.status() != StatusCode::PAYLOAD_TOO_LARGE {
        return response;
    }
    let message = format!("The request is larger than {} MiB", BUS_REQUEST_BYTES_MAX >> 20);
    let problem = Problem::usage(message).hint("Save a long text in a file, and send its path.");
    (StatusCode::PAYLOAD_TOO_LARGE, Json(problem)).into_response()
}

/// A token is good while the run that it names is a session's present one, and has not ended.
async fn identify(
    State((client, address)): State<(Client, Arc<Address>)>,
    mut request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    let token = muster_loopback::bearer(request.headers())?;
    let terminal = address.terminal_of(token).ok_or(Refusal::WrongToken)?.to_owned();
    let Ok(Ok(view)) = tokio::task::spawn_blocking(move || client.view()).await else {
        let problem = Problem::new("The daemon is busy").of_kind(ProblemKind::Unavailable);
        let problem = problem.hint("Try again in a minute.");
        return Ok((StatusCode::SERVICE_UNAVAILABLE, Json(problem)).into_response());
    };
    let session = view.sessions.values().find(|it| it.terminal == terminal && it.is_live());
    let session = session.ok_or(Refusal::WrongToken)?.id;
    request.extensions_mut().insert(Caller { session, view: Arc::new(view) });
    Ok(next.run(request).await)
}
