//! Every refusal is a problem in JSON, under the status that fits it.

use axum::Json;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use muster_client::{Problem, ProblemKind};

#[derive(Debug)]
pub struct Failure(pub StatusCode, pub Problem);

impl Failure {
    pub fn not_found(problem: Problem) -> Self {
        Self(StatusCode::NOT_FOUND, problem)
    }

    /// The request is not written as the API's document says.
    pub fn misuse(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, Problem::usage(message).hint("`muster web --openapi` describes the API."))
    }
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        let status = match problem.kind {
            ProblemKind::Usage => StatusCode::BAD_REQUEST,
            ProblemKind::Failed => StatusCode::CONFLICT,
            ProblemKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ProblemKind::TimedOut => StatusCode::GATEWAY_TIMEOUT,
        };
        Self(status, problem)
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}
