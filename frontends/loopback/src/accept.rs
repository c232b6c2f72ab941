//! Bounds what callers can take up before they have shown a token.

use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

/// Accepting fails while the process has no descriptor to spare.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// Further connections wait their turn. One that sends no request for `request_wait` is closed.
pub async fn serve(
    listener: TcpListener,
    router: Router,
    connections_max: usize,
    request_wait: Duration,
) {
    let places = Arc::new(Semaphore::new(connections_max));
    while let Ok(place) = places.clone().acquire_owned().await {
        let Ok((stream, _)) = listener.accept().await else {
            tokio::time::sleep(ACCEPT_PAUSE).await;
            continue;
        };
        let _ = stream.set_nodelay(true);
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(request_wait)
            .serve_connection(TokioIo::new(stream), TowerToHyperService::new(router.clone()));
        tokio::spawn(async move {
            // A connection's failure is its caller's affair.
            let _ = connection.await;
            drop(place);
        });
    }
}
