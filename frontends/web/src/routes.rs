//! The one table of the API. The router and the OpenAPI document are both made from it.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn, from_fn_with_state, map_response};
use axum::response::Response;
use muster_loopback::Refusal;

use crate::api::{commands, conversations, events, fleet, screens};
use crate::app::App;
use crate::failure::Failure;
use crate::openapi::{Route, published};
use crate::page;

/// Were a text ever taken for markup, it could still run nothing and load nothing.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

pub fn table() -> Vec<Route> {
    vec![
        Route::get("/api/view", "The whole fleet, now or at a past moment", fleet::view)
            .query::<fleet::At>()
            .reply::<fleet::Snapshot>(),
        Route::get("/api/events", "The fleet and its log, as they change", events::follow)
            .query::<events::Wanted>()
            .header(events::LAST_EVENT_ID, "The records after this one are sent first.")
            .event::<fleet::Snapshot>("snapshot")
            .event::<published::Record>("record")
            .event::<published::Update>("update")
            .event::<events::Daemon>("daemon")
            .event::<published::Problem>("problem"),
        Route::get("/api/timeline", "What each session was doing, and when", fleet::timeline)
            .query::<fleet::Period>()
            .reply::<published::Timeline>(),
        Route::post("/api/commands", "Give a command. The answer is durable", commands::give)
            .header(
                commands::KEY,
                "A key that has been used gets its first answer again, or 422 for another command.",
            )
            .body::<published::Command>()
            .reply::<published::Answer>(),
        Route::get("/api/prompts/{prompt}", "A prompt's receipt and whole text", commands::receipt)
            .reply::<published::Receipt>(),
        Route::get("/api/sessions/{session}/screen", "A terminal's screen", screens::one)
            .query::<fleet::At>()
            .reply::<screens::Picture>(),
        Route::get("/api/sessions/{session}/screens", "A screen, as it changes", screens::follow)
            .event::<screens::Picture>("screen"),
        Route::post("/api/sessions/{session}/keys", "Press keys in a terminal", screens::press)
            .body::<screens::Keys>()
            .reply::<screens::Pressed>(),
        Route::get("/api/conversations", "Every agent's, newest first", conversations::list)
            .query::<conversations::Search>()
            .reply::<Vec<conversations::Listed>>(),
        Route::get("/api/conversations/{conversation}", "What was said", conversations::read)
            .query::<conversations::Before>()
            .reply::<conversations::Transcript>(),
        Route::get("/api/usage", "Tokens and cost, each counted once", conversations::usage)
            .query::<conversations::Breakdown>()
            .reply::<conversations::Spending>(),
        Route::get("/api/openapi.json", "This document", async || axum::Json(crate::openapi()))
            .reply::<serde_json::Value>(),
    ]
}

/// The page's own files hold nothing of the fleet, and so need no token.
pub fn router(app: App, token: String) -> Router {
    let api = table().into_iter().fold(Router::new(), |api, it| api.route(it.path, it.handler));
    api.fallback(async || Failure::misuse(StatusCode::NOT_FOUND, "There is no such route"))
        .method_not_allowed_fallback(async || {
            Failure::misuse(StatusCode::METHOD_NOT_ALLOWED, "This route takes another method")
        })
        .layer(from_fn_with_state(Arc::<str>::from(token), check_token))
        .with_state(app)
        .merge(page::router())
        .layer(from_fn(muster_loopback::same_site))
        .layer(map_response(harden))
}

async fn check_token(
    State(token): State<Arc<str>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    muster_loopback::check_token(request.headers(), &token)?;
    Ok(next.run(request).await)
}

async fn harden(mut response: Response) -> Response {
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (HeaderName::from_static("cross-origin-resource-policy"), "same-origin"),
    ] {
        response.headers_mut().insert(name, HeaderValue::from_static(value));
    }
    response
}
