//! The fake GitHub's HTTP: the token, the quota, redirects and faults.

use axum::Router;
use axum::body::Bytes;
use axum::extract::State;
use axum::http::{HeaderMap, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::control::FaultKind;
use super::graphql::Operation;
use super::world::{QUOTA, Served, World};
use super::{FakeGithub, Shared};

#[derive(Default)]
struct Answer {
    status: u16,
    headers: Vec<(&'static str, String)>,
    body: Value,
}

impl Answer {
    fn new(status: u16, body: Value) -> Self {
        Self { status, headers: Vec::new(), body }
    }

    fn saying(status: u16, message: &str) -> Self {
        Self::new(status, json!({"message": message}))
    }
}

pub fn router(world: Shared) -> Router {
    Router::new().fallback(handle).with_state(world)
}

async fn handle(
    State(world): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let body: Value = serde_json::from_slice(&body).unwrap_or_default();
    let bearer = format!("Bearer {}", FakeGithub::TOKEN);
    let answer = match uri.path() {
        "/control" => Some(match world.lock().control(body) {
            Ok(answer) => Answer::new(200, answer),
            Err(message) => Answer::saying(400, &message),
        }),
        path => {
            let is_known = headers.get("authorization").is_some_and(|given| *given == bearer);
            world.lock().serve(&method, path, &body, is_known)
        }
    };
    let Some(Answer { status, headers, body }) = answer else {
        return std::future::pending().await;
    };
    let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
    let status = StatusCode::from_u16(status).unwrap_or_default();
    (status, axum::response::AppendHeaders(headers), text).into_response()
}

impl World {
    /// `None` leaves the connection hanging.
    fn serve(
        &mut self,
        method: &Method,
        path: &str,
        body: &Value,
        is_known: bool,
    ) -> Option<Answer> {
        let decoded = |part| percent_decode_str(part).decode_utf8_lossy().into_owned();
        let parts: Vec<_> = path.split('/').skip(1).map(decoded).collect();
        let operation = (path == "/graphql").then(|| Operation::parse(body));
        let (name, write) = match (&operation, method.as_str(), parts.get(5).map(String::as_str)) {
            (Some(Ok(operation)), ..) => (operation.name, operation.is_mutation),
            (Some(Err(message)), ..) => return Some(Answer::saying(400, message)),
            _ if parts.len() < 3 || parts[0] != "repos" => {
                return Some(Answer::saying(404, "Not Found"));
            }
            (_, "GET", None) => ("GetRepository", false),
            (_, "PUT", Some("merge")) => ("Merge", true),
            (_, "PUT", Some("update-branch")) => ("UpdateBranch", true),
            (_, "POST", Some("labels")) => ("AddLabels", true),
            (_, "DELETE", Some("labels")) => ("RemoveLabel", true),
            _ => return Some(Answer::saying(404, "Not Found")),
        };
        let operation = operation.and_then(Result::ok);
        let points = operation.as_ref().map_or(0, Operation::points);
        self.requests.push(Served { name: name.to_owned(), write, points });
        if !is_known {
            return Some(Answer::saying(401, "Bad credentials"));
        }
        let fault = self.strike(name);
        if let Some(FaultKind::First(message)) = fault.as_ref().map(|fault| &fault.kind)
            && let Err(message) = self.control(message.clone())
        {
            return Some(Answer::saying(400, &message));
        }
        let is_served = fault.as_ref().is_none_or(|it| {
            it.late || matches!(it.kind, FaultKind::First(_) | FaultKind::Partial { .. })
        });
        let answer = match &operation {
            _ if !is_served => Answer::default(),
            Some(operation) => self.charge(operation, points),
            None => self.route(name, &parts, body),
        };
        match fault {
            Some(fault) => spoil(answer, fault.kind),
            None => Some(answer),
        }
    }

    fn charge(&mut self, operation: &Operation, points: u64) -> Answer {
        if self.now() >= self.reset_at {
            (self.used, self.reset_at) = (0, self.now() + 3600);
        }
        let body = match self.used >= QUOTA {
            true => {
                json!({"errors": [{"type": "RATE_LIMITED", "message": "API rate limit exceeded"}]})
            }
            false => operation.execute(self),
        };
        self.used = QUOTA.min(self.used + points);
        let headers = vec![
            ("x-ratelimit-limit", QUOTA.to_string()),
            ("x-ratelimit-remaining", (QUOTA - self.used).to_string()),
            ("x-ratelimit-reset", self.reset_at.to_string()),
        ];
        Answer { status: 200, headers, body }
    }

    fn route(&mut self, name: &str, parts: &[String], body: &Value) -> Answer {
        let repository = parts[1..3].join("/");
        match self.present_name(&repository) {
            None => Answer::saying(404, "Not Found"),
            Some(present) if present != repository => {
                let location = [&["/repos".to_owned(), present], &parts[3..]].concat().join("/");
                let status = if name == "GetRepository" { 301 } else { 307 };
                Answer { headers: vec![("location", location)], ..Answer::saying(status, "Moved") }
            }
            Some(_) => {
                let (status, body) = self.rest(name, &repository, &parts[3..], body);
                Answer::new(status, body)
            }
        }
    }
}

fn spoil(mut answer: Answer, fault: FaultKind) -> Option<Answer> {
    Some(match fault {
        FaultKind::First(_) => answer,
        FaultKind::Hang => return None,
        FaultKind::Unauthorized => Answer::saying(401, "Bad credentials"),
        FaultKind::BadGateway => Answer::new(502, "<html>Bad Gateway</html>".into()),
        FaultKind::Garbage => Answer::new(200, "<html>Sign in to this network</html>".into()),
        FaultKind::Errors => {
            Answer::new(200, json!({"data": null, "errors": [{"message": "Something went wrong"}]}))
        }
        FaultKind::SecondaryLimit { retry_after } => Answer {
            headers: Vec::from_iter(
                retry_after.map(|seconds| ("retry-after", seconds.to_string())),
            ),
            ..Answer::saying(403, "You have exceeded a secondary rate limit.")
        },
        FaultKind::Partial { field, error } => {
            let is_search = answer.body["data"]["list0"].is_object();
            let mut path =
                if is_search { vec![json!("list0"), json!("nodes")] } else { vec![json!("nodes")] };
            path.extend([json!(0)].into_iter().chain(field.map(Value::from)));
            let pointer: String =
                path.iter().map(|step| format!("/{}", step.as_str().unwrap_or("0"))).collect();
            if let Some(hole) = answer.body.pointer_mut(&format!("/data{pointer}")) {
                *hole = Value::Null;
                answer.body["errors"] =
                    json!([{"type": error, "path": path, "message": "Not accessible"}]);
            }
            answer
        }
    })
}
