//! An HTTP client for servers that a test has started on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;

use serde_json::Value;
use ureq::http::{Request, Response};
use ureq::{Agent, AsSendBody, Body};

use super::DEADLINE;

/// Any status is a reply, and no proxy or redirect is followed.
#[track_caller]
pub fn call(
    method: &str,
    url: &str,
    headers: &[(&str, &str)],
    body: impl AsSendBody,
) -> Response<Body> {
    assert!(url.starts_with("http://127.0.0.1:"), "{url} is not on loopback");
    let config = Agent::config_builder().proxy(None).max_redirects(0).http_status_as_error(false);
    let agent = config.timeout_global(Some(DEADLINE)).build().new_agent();
    let request = Request::builder().method(method).uri(url);
    let request = headers.iter().fold(request, |request, (name, it)| request.header(*name, *it));
    agent.run(request.body(body).unwrap()).unwrap()
}

#[track_caller]
pub fn status_and_json(mut reply: Response<Body>) -> (u16, Value) {
    let text = reply.body_mut().read_to_string().unwrap();
    let json = serde_json::from_str(&text).unwrap_or_else(|error| panic!("{error}: {text}"));
    (reply.status().as_u16(), json)
}

/// Sends these bytes as they are, and leaves the reply unread.
pub fn send_raw(url: &str, request: &str) -> TcpStream {
    let port = url.strip_prefix("http://127.0.0.1:").unwrap().split('/').next().unwrap();
    let mut stream = TcpStream::connect(("127.0.0.1", port.parse().unwrap())).unwrap();
    stream.set_read_timeout(Some(DEADLINE)).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}

#[track_caller]
pub fn status_on(stream: &TcpStream) -> u16 {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().parse().unwrap()
}
