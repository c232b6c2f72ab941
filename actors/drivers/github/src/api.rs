//! One request at a time to one host, never repeated, and never before a rate limit has ended.
//!
//! octocrab's typed calls drop partial data and headers, so only its raw ones are used.

use std::error::Error;
use std::time::Duration;

use http::header::{ACCEPT, HeaderMap};
use http::{Method, Uri};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use muster_events::limits::{
    EVIDENCE_CHARS_MAX, GITHUB_ANSWER_BYTES_MAX, QUOTA_SPARED_PERCENT, RATE_PAUSE_MAX,
    RATE_PAUSE_MIN,
};
use muster_events::{Problem, Timestamp, one_line};
use muster_home::{Environment, GithubHost};
use octocrab::Octocrab;
use serde_json::{Value, json};

use crate::Fault;
use crate::proxy::Proxy;

/// The text of `queries/NAME.graphql`. CI checks every file there against GitHub's schema.
macro_rules! query {
    ($name:literal) => {
        include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/queries/", $name, ".graphql"))
    };
}
pub(crate) use query;

#[derive(Clone)]
pub struct Api {
    rest: Endpoint,
    graphql: Endpoint,
    wait: Duration,
    /// Limits met in a row, each of which doubles a pause that GitHub leaves open.
    limits_met: u32,
    pub(crate) paused_until: Option<Timestamp>,
    /// When the quota is refilled, while little of it is left.
    pub(crate) scarce_until: Option<Timestamp>,
}

#[derive(Clone)]
struct Endpoint {
    client: Octocrab,
    path: String,
}

/// A 200 from GraphQL, which may hold data and errors at once.
pub(crate) struct Answer {
    pub data: Value,
    pub errors: Vec<Value>,
}

impl Answer {
    /// The data, unless a part of it failed.
    pub fn whole(self) -> Result<Value, Fault> {
        self.errors.first().map_or(Ok(self.data), |error| Err(fault_of(error)))
    }
}

impl Api {
    /// Reads the system's certificates, so it blocks. It connects to nothing.
    pub fn new(host: &GithubHost, token: &str, env: &Environment) -> Result<Self, Problem> {
        let cannot = |cause: &dyn Error| {
            Problem::new(format!("Cannot set up a connection to {}", host.name))
                .because(causes(cause))
                .hint("Check the URLs under `github` in the config, and the system's certificates.")
        };
        let endpoint = |url: &str| {
            let uri: Uri = url.parse().map_err(|error| cannot(&error))?;
            let path = uri.path().trim_end_matches('/');
            let origin = url.trim_end_matches('/').strip_suffix(path).unwrap_or(url);
            let origin: Uri = origin.parse().map_err(|error| cannot(&error))?;
            let client = match Proxy::to(&uri, env)? {
                Some(proxy) => proxy.client(origin, token).map_err(|error| cannot(&*error))?,
                None => {
                    let builder = Octocrab::builder().personal_token(token.to_owned());
                    let client = builder.base_uri(origin).and_then(|it| it.build());
                    client.map_err(|error| cannot(&error))?
                }
            };
            Ok::<_, Problem>(Endpoint { client, path: path.to_owned() })
        };
        Ok(Self {
            rest: endpoint(&host.api_url)?,
            graphql: endpoint(&host.graphql_url)?,
            wait: host.timeout,
            limits_met: 0,
            paused_until: None,
            scarce_until: None,
        })
    }

    pub(crate) async fn graphql(
        &mut self,
        query: &str,
        variables: Value,
        now: Timestamp,
    ) -> Result<Answer, Fault> {
        let body = json!({"query": query, "variables": variables});
        let (headers, mut body) =
            self.send(self.graphql.clone(), Method::POST, "", Some(body), now).await?;
        let (left, all) =
            (number(&headers, "x-ratelimit-remaining"), number(&headers, "x-ratelimit-limit"));
        let is_scarce =
            left.zip(all).is_some_and(|(left, all)| left < all / 100 * QUOTA_SPARED_PERCENT);
        self.scarce_until = reset(&headers, now).filter(|_| is_scarce);
        let errors = body["errors"].as_array().cloned().unwrap_or_default();
        if errors.iter().any(|error| error["type"] == "RATE_LIMITED" || speaks_of_a_limit(error)) {
            return Err(self.pause(&headers, now));
        }
        self.limits_met = 0;
        match (body.get_mut("data").map(Value::take), errors.first()) {
            (Some(data @ Value::Object(_)), _) => Ok(Answer { data, errors }),
            (_, Some(error)) => Err(fault_of(error)),
            (_, None) => Err(Fault::Unclear("its answer is not GraphQL".to_owned())),
        }
    }

    pub(crate) async fn rest(
        &mut self,
        method: Method,
        path: &str,
        body: Option<Value>,
        now: Timestamp,
    ) -> Result<Value, Fault> {
        Ok(self.send(self.rest.clone(), method, path, body, now).await?.1)
    }

    async fn send(
        &mut self,
        Endpoint { client, path: base }: Endpoint,
        method: Method,
        path: &str,
        body: Option<Value>,
        now: Timestamp,
    ) -> Result<(HeaderMap, Value), Fault> {
        if let Some(until) = self.paused_until.filter(|until| *until > now) {
            return Err(Fault::Limited { until });
        }
        let request = http::Request::builder()
            .method(method)
            .uri(format!("{base}{path}"))
            .header(ACCEPT, "application/vnd.github+json")
            .header("x-github-api-version", "2022-11-28");
        let exchange = async {
            let request = client.build_request(request, body.as_ref())?;
            let (head, body) = client.execute(request).await?.into_parts();
            let body = Limited::new(body, GITHUB_ANSWER_BYTES_MAX).collect().await;
            let body = body.map_err(|error| {
                if error.is::<LengthLimitError>() {
                    format!("its answer is larger than {} MiB", GITHUB_ANSWER_BYTES_MAX >> 20)
                        .into()
                } else {
                    error
                }
            })?;
            Ok::<_, Box<dyn Error + Send + Sync>>((head, body.to_bytes()))
        };
        let (head, body) = tokio::time::timeout(self.wait, exchange)
            .await
            .map_err(|_| Fault::Unclear(format!("nothing came for {} s", self.wait.as_secs())))?
            .map_err(|error| Fault::Unclear(causes(error.as_ref())))?;
        let body: Value = serde_json::from_slice(&body).unwrap_or_default();
        let is_limit = head.headers.contains_key("retry-after")
            || number(&head.headers, "x-ratelimit-remaining") == Some(0)
            || speaks_of_a_limit(&body);
        match head.status.as_u16() {
            200..300 => Ok((head.headers, body)),
            401 => Err(Fault::Unauthorized),
            403 if is_limit => Err(self.pause(&head.headers, now)),
            429 => Err(self.pause(&head.headers, now)),
            500.. => Err(Fault::Unclear(format!("HTTP {}", head.status))),
            status => {
                let reason = message(&body).unwrap_or_else(|| format!("HTTP {}", head.status));
                Err(Fault::Refused { status, reason })
            }
        }
    }

    fn pause(&mut self, headers: &HeaderMap, now: Timestamp) -> Fault {
        let after = |seconds| now.plus(Duration::from_secs(seconds).min(RATE_PAUSE_MAX));
        let is_spent = number(headers, "x-ratelimit-remaining") == Some(0);
        let until = (number(headers, "retry-after").map(after))
            .or_else(|| reset(headers, now).filter(|_| is_spent))
            .unwrap_or_else(|| after(RATE_PAUSE_MIN.as_secs() << self.limits_met.min(10)));
        (self.paused_until, self.limits_met) = (Some(until), self.limits_met + 1);
        Fault::Limited { until }
    }
}

fn number(headers: &HeaderMap, name: &str) -> Option<u64> {
    headers.get(name)?.to_str().ok()?.trim().parse().ok()
}

/// A time in the past shows that the two clocks differ, and is no help.
fn reset(headers: &HeaderMap, now: Timestamp) -> Option<Timestamp> {
    let reset = Timestamp(0).plus(Duration::from_secs(number(headers, "x-ratelimit-reset")?));
    (reset > now).then(|| reset.min(now.plus(RATE_PAUSE_MAX)))
}

fn message(error: &Value) -> Option<String> {
    error["message"].as_str().map(|text| one_line(text, EVIDENCE_CHARS_MAX))
}

fn speaks_of_a_limit(error: &Value) -> bool {
    message(error).is_some_and(|text| text.to_lowercase().contains("rate limit"))
}

/// An error with no type and no place in the query is the server's own, such as a timeout.
pub(crate) fn fault_of(error: &Value) -> Fault {
    let reason = message(error).unwrap_or_else(|| "an error with no message".to_owned());
    match error["type"].as_str() {
        Some("INTERNAL" | "SERVICE_UNAVAILABLE") => Fault::Unclear(reason),
        None if error["extensions"]["code"].is_null() => Fault::Unclear(reason),
        _ => Fault::refused(reason),
    }
}

/// octocrab's own messages carry backtraces, so the innermost cause says it best.
fn causes(error: &dyn Error) -> String {
    let innermost = std::iter::successors(error.source(), |&error| error.source()).last();
    let text = innermost.map_or_else(|| error.to_string(), ToString::to_string);
    one_line(text.lines().next().unwrap_or_default(), EVIDENCE_CHARS_MAX)
}
