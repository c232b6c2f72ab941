//! Who may call a server of muster's on TCP. Internal to muster.
//!
//! Loopback keeps other machines out. Host and Origin keep out the web pages that a browser on
//! this machine has open, and a bearer token keeps out its other users.

mod accept;

use std::io;
use std::net::{Ipv4Addr, TcpListener};

use axum::Json;
use axum::extract::Request;
use axum::http::header::{AUTHORIZATION, HOST, ORIGIN, WWW_AUTHENTICATE};
use axum::http::{HeaderMap, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use muster_events::Problem;

pub use accept::serve;

/// Listens on 127.0.0.1, ready to be handed to tokio. Port 0 is any free one.
pub fn bind(port: u16) -> io::Result<TcpListener> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))?;
    listener.set_nonblocking(true)?;
    Ok(listener)
}

/// 244 random bits, in hex.
pub fn new_token() -> String {
    format!("{}{}", uuid::Uuid::new_v4().simple(), uuid::Uuid::new_v4().simple())
}

/// Takes the same time wherever the two differ.
pub fn is_same_token(given: &str, expected: &str) -> bool {
    blake3::hash(given.as_bytes()) == blake3::hash(expected.as_bytes())
}

/// The token in `Authorization: Bearer TOKEN`.
pub fn bearer(headers: &HeaderMap) -> Result<&str, Refusal> {
    let value = headers.get(AUTHORIZATION).and_then(|value| value.to_str().ok());
    match value.and_then(|value| value.split_once(' ')) {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Refusal::NoToken),
    }
}

/// For a server that has one token.
pub fn check_token(headers: &HeaderMap, expected: &str) -> Result<(), Refusal> {
    if is_same_token(bearer(headers)?, expected) { Ok(()) } else { Err(Refusal::WrongToken) }
}

/// The Host must be loopback, on any port, since a tunnel may have changed that. A browser's
/// Origin must be that same host and port: another port is another site.
pub fn check_site(headers: &HeaderMap) -> Result<(), Refusal> {
    let hosts: Vec<_> = headers.get_all(HOST).iter().map(|value| value.to_str()).collect();
    let host = match hosts[..] {
        [Ok(host)] if is_loopback(host) => host,
        _ => return Err(Refusal::ForeignHost),
    };
    let own = format!("http://{host}");
    let mut origins = headers.get_all(ORIGIN).iter();
    if origins.all(|origin| origin.as_bytes().eq_ignore_ascii_case(own.as_bytes())) {
        Ok(())
    } else {
        Err(Refusal::ForeignOrigin)
    }
}

/// [`check_site`] for a whole router: `.layer(axum::middleware::from_fn(same_site))`.
pub async fn same_site(request: Request, next: Next) -> Result<Response, Refusal> {
    check_site(request.headers())?;
    Ok(next.run(request).await)
}

fn is_loopback(host: &str) -> bool {
    let name = match host.rsplit_once(':') {
        Some((name, port)) if port.parse::<u16>().is_ok() => name,
        _ => host,
    };
    ["127.0.0.1", "localhost", "[::1]"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

/// As a response it is a problem in JSON.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoToken,
    WrongToken,
    ForeignHost,
    ForeignOrigin,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let (message, hint) = match self {
            Self::NoToken => ("The request has no token", "Send `Authorization: Bearer TOKEN`."),
            Self::WrongToken => ("The token is wrong, or has ended", "Use the current one."),
            Self::ForeignHost => {
                ("The request's Host is not this machine", "Use 127.0.0.1 or localhost.")
            }
            Self::ForeignOrigin => {
                ("The request comes from another site", "Only muster's own pages may call it.")
            }
        };
        let body = Json(Problem::new(message).hint(hint));
        match self {
            Self::NoToken | Self::WrongToken => {
                (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], body).into_response()
            }
            Self::ForeignHost | Self::ForeignOrigin => {
                (StatusCode::FORBIDDEN, body).into_response()
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(lines: &[(&'static str, &str)]) -> HeaderMap {
        lines.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn only_a_loopback_host_passes() {
        for host in ["127.0.0.1:80", "localhost", "LocalHost:9000", "[::1]:1", "[::1]"] {
            assert_eq!(check_site(&headers(&[("host", host)])), Ok(()), "{host}");
        }
        for host in ["", "example.test", "localhost.example.test:80", "localhost:80@a.test", "::1"]
        {
            assert_eq!(check_site(&headers(&[("host", host)])), Err(Refusal::ForeignHost));
        }
        assert_eq!(check_site(&headers(&[])), Err(Refusal::ForeignHost));
        let two = headers(&[("host", "localhost"), ("host", "example.test")]);
        assert_eq!(check_site(&two), Err(Refusal::ForeignHost));
    }

    #[test]
    fn an_origin_must_be_the_servers_own() {
        let from = |origin| check_site(&headers(&[("host", "localhost:80"), ("origin", origin)]));
        assert_eq!(from("http://localhost:80"), Ok(()));
        for origin in ["null", "", "http://localhost:81", "http://example.test"] {
            assert_eq!(from(origin), Err(Refusal::ForeignOrigin), "{origin}");
        }
    }

    #[test]
    fn a_token_is_missing_wrong_or_right() {
        let token = new_token();
        let with = |value: &str| check_token(&headers(&[("authorization", value)]), &token);
        assert_eq!(with(&format!("bearer {token}")), Ok(()));
        assert_eq!(with(&format!("Bearer {}", new_token())), Err(Refusal::WrongToken));
        assert_eq!(with(&format!("Basic {token}")), Err(Refusal::NoToken));
        assert_eq!(check_token(&headers(&[]), &token), Err(Refusal::NoToken));
    }
}
