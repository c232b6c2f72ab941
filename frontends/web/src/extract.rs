//! Reads the parts of a request within bounds, and refuses with a problem rather than plain text.

use axum::extract::{self, FromRequest, FromRequestParts, Request};
use axum::http::StatusCode;
use axum::http::header::CONTENT_LENGTH;
use axum::http::request::Parts;
use futures_util::StreamExt;
use muster_client::limits::{WEB_BODY_BYTES_MAX, WEB_REQUEST_WAIT};
use muster_client::{Problem, Since};
use serde::de::DeserializeOwned;

use crate::failure::Failure;

pub struct Body<T>(pub T);
pub struct Path<T>(pub T);
pub struct Query<T>(pub T);

impl<T: DeserializeOwned, S: Sync> FromRequest<S> for Body<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Result<Self, Failure> {
        let late = |_| Failure::misuse(StatusCode::REQUEST_TIMEOUT, "The body stopped coming");
        let bytes = tokio::time::timeout(WEB_REQUEST_WAIT, read(request)).await.map_err(late)??;
        let parsed = serde_json::from_slice(&bytes);
        parsed.map(Self).map_err(|error| malformed(format!("Cannot understand the body: {error}")))
    }
}

async fn read(request: Request) -> Result<Vec<u8>, Failure> {
    let too_large = || {
        let message = format!("The body is larger than {} MiB", WEB_BODY_BYTES_MAX >> 20);
        let hint = "Save a long text in a file, and tell the agent to read that.";
        Failure(StatusCode::PAYLOAD_TOO_LARGE, Problem::usage(message).hint(hint))
    };
    let declared = request.headers().get(CONTENT_LENGTH);
    let declared = declared.and_then(|length| length.to_str().ok()?.parse::<u64>().ok());
    if declared.is_some_and(|length| length > WEB_BODY_BYTES_MAX as u64) {
        return Err(too_large());
    }
    let (mut pieces, mut bytes) = (request.into_body().into_data_stream(), Vec::new());
    while let Some(piece) = pieces.next().await {
        bytes.extend(piece.map_err(|error| malformed(format!("Cannot read the body: {error}")))?);
        if bytes.len() > WEB_BODY_BYTES_MAX {
            return Err(too_large());
        }
    }
    Ok(bytes)
}

impl<T: DeserializeOwned + Send, S: Send + Sync> FromRequestParts<S> for Path<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Failure> {
        let found = extract::Path::from_request_parts(parts, state).await;
        found.map(|path| Self(path.0)).map_err(|refusal| malformed(refusal.body_text()))
    }
}

impl<T: DeserializeOwned, S: Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Failure> {
        let found = extract::Query::try_from_uri(&parts.uri);
        found.map(|query| Self(query.0)).map_err(|refusal| malformed(refusal.body_text()))
    }
}

/// A point in the log, written as on the command line.
pub fn moment(text: &str) -> Result<Since, Failure> {
    Since::parse(text, &jiff::Zoned::now()).ok_or_else(|| {
        malformed(format!("{text:?} is no record's number, time, or age such as 2h"))
    })
}

pub fn malformed(message: impl Into<String>) -> Failure {
    Failure::misuse(StatusCode::BAD_REQUEST, message)
}
