//! Takes an agent's requests on loopback, one a connection, and passes each byte on as it comes.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, SystemTime};

use muster_events::limits::{PROXY_CONNECT_WAIT, PROXY_CONNECTIONS_MAX, PROXY_SILENCE_MAX};
use serde_json::json;
use ureq::Body;
use ureq::http::header::{CONTENT_LENGTH, EXPECT, TRANSFER_ENCODING, UPGRADE};
use ureq::http::{Method, Request, Response, StatusCode};

use crate::ledger::Ledger;
use crate::tally::Tally;
use crate::upstream::{Upstream, end_to_end};
use crate::{quota, request};

/// Accepting fails while the process has no descriptor to spare.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);
/// Closing on an unread body resets the connection, and the refusal is lost with it.
const UNWANTED_BYTES_MAX: u64 = 64 << 20;

struct Proxy {
    /// The first part of every path. Only the session knows it.
    secret: String,
    upstream: Upstream,
    ledger: Ledger,
}

/// A status and its reason, in place of the upstream's reply.
type Refusal = (StatusCode, String);

/// Returns the URL that stands for the upstream's.
pub fn start(upstream: Upstream, ledger: Ledger) -> io::Result<String> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
    let secret = muster_loopback::new_token();
    let url = format!("http://{}/{secret}", listener.local_addr()?);
    let proxy = Arc::new(Proxy { secret, upstream, ledger });
    thread::Builder::new().spawn(move || {
        for stream in listener.incoming() {
            match stream {
                // Each connection's thread holds one reference, and this thread one more.
                Ok(_) if Arc::strong_count(&proxy) > PROXY_CONNECTIONS_MAX => {}
                Ok(stream) => {
                    let proxy = proxy.clone();
                    // The agent sees the connection close, and tries again.
                    let _ = thread::Builder::new().spawn(move || proxy.serve(&stream));
                }
                Err(_) => thread::sleep(ACCEPT_PAUSE),
            }
        }
    })?;
    Ok(url)
}

impl Proxy {
    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        stream.set_nodelay(true)?;
        stream.set_read_timeout(Some(PROXY_CONNECT_WAIT))?;
        stream.set_write_timeout(Some(PROXY_SILENCE_MAX))?;
        let mut reader = BufReader::new(stream);
        let head = request::read_head(&mut reader)?;
        let (status, reason) = match self.forward(&head, &mut reader) {
            Ok(reply) => return self.relay(head.method(), reply, stream),
            Err(refusal) => refusal,
        };
        // Both providers' clients show an error of this shape.
        let error = json!({"type": "api_error", "message": format!("muster's proxy: {reason}")});
        let body = json!({"type": "error", "error": error}).to_string();
        let headers = format!("content-type: application/json\r\ncontent-length: {}", body.len());
        let reply = format!("HTTP/1.1 {status}\r\nconnection: close\r\n{headers}\r\n\r\n{body}");
        stream.write_all(reply.as_bytes())?;
        stream.shutdown(Shutdown::Write)?;
        io::copy(&mut reader.take(UNWANTED_BYTES_MAX), &mut io::sink()).map(drop)
    }

    fn forward(
        &self,
        head: &Request<()>,
        reader: &mut BufReader<&TcpStream>,
    ) -> Result<Response<Body>, Refusal> {
        let target = head.uri().to_string();
        let target = target.strip_prefix('/').unwrap_or_default();
        let (secret, path) = target.split_at(target.find(['/', '?']).unwrap_or(target.len()));
        if !muster_loopback::is_same_token(secret, &self.secret)
            || muster_loopback::check_site(head.headers()).is_err()
        {
            return Err((StatusCode::FORBIDDEN, "it serves only its own session".to_owned()));
        }
        // At this status Codex gives up on a WebSocket, and carries on with plain requests.
        if head
            .headers()
            .get(UPGRADE)
            .is_some_and(|it| it.as_bytes().eq_ignore_ascii_case(b"websocket"))
        {
            return Err((StatusCode::UPGRADE_REQUIRED, "it carries no WebSocket".to_owned()));
        }
        let broken = |error: io::Error| (StatusCode::BAD_REQUEST, error.to_string());
        if head.headers().contains_key(EXPECT) {
            reader.get_mut().write_all(b"HTTP/1.1 100 Continue\r\n\r\n").map_err(broken)?;
        }
        let mut body = request::body(head, reader).map_err(broken)?;
        let reply = self.upstream.send(head, path, body.as_mut().map(|body| body as &mut dyn Read));
        reply.map_err(|error| (StatusCode::BAD_GATEWAY, format!("cannot reach the API: {error}")))
    }

    /// A reply that breaks off gets no last chunk, so the agent can tell that it did.
    fn relay(&self, method: &Method, reply: Response<Body>, mut out: &TcpStream) -> io::Result<()> {
        let (head, body) = reply.into_parts();
        let mut headers = end_to_end(&head.headers);
        if head.headers.contains_key(TRANSFER_ENCODING) {
            headers.remove(CONTENT_LENGTH);
        }
        let has_body = method != Method::HEAD && ![204, 304].contains(&head.status.as_u16());
        let is_chunked = has_body && !headers.contains_key(CONTENT_LENGTH);
        let mut lines = format!("HTTP/1.1 {}\r\nconnection: close\r\n", head.status).into_bytes();
        for (name, value) in &headers {
            lines.extend([name.as_str().as_bytes(), b": ", value.as_bytes(), b"\r\n"].concat());
        }
        lines
            .extend(if is_chunked { "transfer-encoding: chunked\r\n\r\n" } else { "\r\n" }.bytes());
        out.write_all(&lines)?;

        let mut tally = Tally::default();
        let copied = copy(body.into_reader(), |bytes| {
            tally.feed(bytes);
            match is_chunked {
                true => out.write_all(
                    &[format!("{:x}\r\n", bytes.len()).as_bytes(), bytes, b"\r\n"].concat(),
                ),
                false => out.write_all(bytes),
            }
        });
        // An interrupted turn has been paid for as far as it got.
        let now = SystemTime::now().into();
        self.ledger.record(tally.finish(now), &quota::windows(&head.headers, now));
        copied.and_then(|()| out.write_all(if is_chunked { b"0\r\n\r\n" } else { b"" }))
    }
}

fn copy(mut from: impl Read, mut to: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
    let mut buffer = [0; 16 << 10];
    loop {
        match from.read(&mut buffer) {
            Ok(0) => return Ok(()),
            Ok(count) => to(&buffer[..count])?,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
}
