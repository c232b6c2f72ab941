//! What answers each route.

pub mod commands;
pub mod conversations;
pub mod events;
pub mod fleet;
pub mod screens;

use std::convert::Infallible;

use axum::response::sse::{Event, KeepAlive};
use axum::response::{IntoResponse, Response, Sse};
use futures_util::{Stream, StreamExt};
use muster_client::limits::WEB_HEARTBEAT;
use serde::Serialize;

/// The stream is asked for an event only when its reader has room for one.
fn event_stream(events: impl Stream<Item = Event> + Send + 'static) -> Response {
    let heartbeat = KeepAlive::new().interval(WEB_HEARTBEAT);
    Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(heartbeat).into_response()
}

fn event(name: &str, data: &impl Serialize) -> Event {
    // Only a path that is not UTF-8 has no JSON form, and the daemon cannot send one of those.
    Event::default().event(name).data(serde_json::to_string(data).unwrap_or_default())
}
