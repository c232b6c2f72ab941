//! The metering proxy, between a stand-in for an agent and an upstream that the test plays.
//!
//! Every session here is given its upstream, which is always on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};

use crate::harness::http::{call, send_raw, status_and_json, status_on};
use crate::harness::{Fleet, Session, assert_mentions, text};

const START: &str = concat!(
    r#"data: {"type":"message_start","message":{"id":"msg_1","model":"claude-sonnet-4-6","#,
    r#""usage":{"input_tokens":2000,"cache_read_input_tokens":500,"output_tokens":1}}}"#,
    "\n\n: a private answer\n\n"
);
const END: &str = "data: {\"type\":\"message_delta\",\"usage\":{\"output_tokens\":40}}\n\n";

struct Upstream {
    listener: TcpListener,
    url: String,
}

impl Upstream {
    fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self { url: format!("http://{}/gateway", listener.local_addr().unwrap()), listener }
    }

    /// Reads the next request up to the line `last`, and starts to answer it.
    fn answer(&self, fleet: &Fleet, last: &str, reply: &str) -> (String, TcpStream) {
        let (mut stream, _) = fleet.wait_for("a request", || self.listener.accept().ok());
        stream.set_nonblocking(false).unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let request = lines.take_while(|line| line != last).collect::<Vec<_>>().join("\n");
        stream.write_all(reply.as_bytes()).unwrap();
        (request, stream)
    }
}

/// A fleet whose `claude` shows the URL that it was given.
fn fleet(config: &str) -> Fleet {
    let fleet = Fleet::new();
    fleet.configure(config);
    let keep = r#"printf %s "$ANTHROPIC_BASE_URL" > "$HOME/$MUSTER_SESSION""#;
    fleet.install("claude", &format!("{keep}; echo ready; exec sh"));
    fleet
}

fn metered_fleet() -> Fleet {
    fleet("agent: {metering_proxy: true}")
}

fn agent<'a>(fleet: &'a Fleet, upstream: &str) -> (Session<'a>, String) {
    let new = fleet.muster(&["new", "--agent", "claude", "--json"]);
    let session = fleet.session(&new.env("ANTHROPIC_BASE_URL", upstream).json());
    session.wait_for_text("ready");
    let url = fs::read_to_string(fleet.user_home.join(&session.id)).unwrap();
    (session, url)
}

/// One whole request and reply.
fn turn(fleet: &Fleet, upstream: &Upstream, url: &str, headers: &str, body: &str) {
    std::thread::scope(|scope| {
        let reply = format!("HTTP/1.1 200 OK\r\n{headers}\r\n{body}");
        scope.spawn(move || drop(upstream.answer(fleet, "", &reply)));
        assert_eq!(call("GET", url, &[], ()).body_mut().read_to_string().unwrap(), body);
    });
}

fn total(fleet: &Fleet) -> Value {
    fleet.json(&["usage"])["total"].take()
}

#[test]
fn a_stream_passes_untouched_as_it_comes_across_a_daemon_kill_and_counts_once() {
    let (fleet, upstream) = (metered_fleet(), Upstream::new());
    let (_session, url) = agent(&fleet, &upstream.url);
    let (mut reply, (request, mut stream)) = std::thread::scope(|scope| {
        let head = format!("HTTP/1.1 200 OK\r\nrequest-id: r1\r\n\r\n{START}");
        let (fleet, upstream) = (&fleet, &upstream);
        let answering = scope.spawn(move || upstream.answer(fleet, "end", &head));
        let (url, key) = (format!("{url}/v1/messages?beta=true"), ("x-api-key", "private-key"));
        (call("POST", &url, &[key], "a private prompt\nend\n"), answering.join().unwrap())
    });
    let parts = ["POST /gateway/v1/messages?beta=true ", "x-api-key: private-key", "\n\na private"];
    assert_mentions(&request, &parts);
    assert_eq!(reply.headers()["request-id"], "r1");
    let (mut body, mut start) = (reply.body_mut().as_reader(), vec![0; START.len()]);
    body.read_exact(&mut start).unwrap();
    assert_eq!(start, START.as_bytes());

    fleet.kill_daemon();
    stream.write_all(END.as_bytes()).unwrap();
    drop(stream);
    assert_eq!(std::io::read_to_string(body).unwrap(), END);
    let counts = json!({"input": 2000, "output": 40, "cache_read": 500, "cache_write": 0});
    assert_eq!(total(&fleet), counts);
    fleet.assert_no_file_holds("private-key");
    fleet.assert_no_file_holds("a private");

    let usage = json!({"input_tokens": 2000, "cache_read_input_tokens": 500, "output_tokens": 40});
    let message = json!({"id": "msg_1", "model": "claude-sonnet-4-6", "usage": usage});
    let project = fleet.user_home.join(".claude/projects/demo");
    fs::create_dir_all(&project).unwrap();
    let line = json!({"type": "assistant", "requestId": "r1", "message": message});
    fs::write(project.join("one.jsonl"), format!("{line}\n")).unwrap();
    assert_eq!(total(&fleet), counts);
    // A request that no transcript has, as for a title.
    turn(&fleet, &upstream, &url, "", &START.replace("msg_1", "msg_2"));
    assert_eq!(total(&fleet)["input"], 4000);
}

#[test]
fn it_serves_only_its_own_session_and_reaches_only_that_ones_upstream() {
    let (fleet, upstream, elsewhere) = (metered_fleet(), Upstream::new(), Upstream::new());
    let (session, url) = agent(&fleet, &upstream.url);
    let (address, secret) = url.rsplit_once('/').unwrap();
    let other = elsewhere.listener.local_addr().unwrap();
    for (target, headers, status) in [
        ("/v1/messages".to_owned(), "host: localhost", 403),
        (format!("/{secret}@{other}/"), "host: localhost", 403),
        (format!("http://{other}/{secret}/"), "host: localhost", 403),
        (format!("/{secret}/"), "host: example.test", 403),
        (format!("/{secret}/"), "host: localhost\r\nupgrade: websocket", 426),
    ] {
        let stream = send_raw(address, &format!("GET {target} HTTP/1.1\r\n{headers}\r\n\r\n"));
        assert_eq!(status_on(&stream), status, "{target}");
    }
    let stream = send_raw(address, &format!("GET /{secret} HTTP/1.1\r\nhost: {other}\r\n\r\n"));
    let moved = format!("HTTP/1.1 307 Moved\r\nlocation: {}\r\n\r\n", elsewhere.url);
    upstream.answer(&fleet, "", &moved);
    assert_eq!(status_on(&stream), 307);
    assert!(elsewhere.listener.accept().is_err());

    // What the agent starts must not depend on its proxy, which ends with it.
    session.type_text("muster new --agent claude");
    session.keys(&["enter"]);
    let kept = || fs::read_to_string(fleet.user_home.join("s2")).ok().filter(|it| !it.is_empty());
    let nested = fleet.wait_for("the nested agent", kept);
    fleet.muster(&["stop", &session.id]).ok();
    fleet.wait_until("the first proxy ends", || TcpStream::connect(&address[7..]).is_err());
    turn(&fleet, &upstream, &nested, "", START);
    assert_eq!(total(&fleet)["input"], 2000);
}

#[test]
fn a_reply_that_breaks_off_is_seen_to_and_a_dead_upstream_is_named() {
    let (fleet, upstream) = (metered_fleet(), Upstream::new());
    let (_session, url) = agent(&fleet, &upstream.url);
    std::thread::scope(|scope| {
        let head = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n";
        let cut = format!("{head}\r\n{:x}\r\n{START}\r\n", START.len());
        let (fleet, upstream) = (&fleet, &upstream);
        scope.spawn(move || drop(upstream.answer(fleet, "", &cut)));
        assert!(call("GET", &url, &[], ()).body_mut().read_to_string().is_err());
    });
    assert_eq!(total(&fleet)["input"], 2000);

    let (status, body) = std::thread::scope(|scope| {
        scope.spawn(|| drop(upstream.answer(&fleet, "", "")));
        status_and_json(call("GET", &url, &[], ()))
    });
    assert_eq!(status, 502);
    assert_mentions(&text(&body["error"]["message"]), &["muster's proxy", "cannot reach"]);
}

#[test]
fn it_is_off_by_default_and_an_agent_starts_without_it_where_it_cannot_work() {
    let upstream = Upstream::new();
    assert_eq!(agent(&fleet(""), &upstream.url).1, upstream.url);

    let (fleet, with_key) = (metered_fleet(), format!("{}?key=private", upstream.url));
    assert_eq!(agent(&fleet, &with_key).1, with_key);
    let log = fs::read_to_string(fleet.home.join("daemon.log")).unwrap();
    assert!(log.contains("s1 is not metered") && !log.contains("private"), "{log}");

    // With nowhere to keep its counts, it still carries the request.
    fs::write(fleet.home.join("metered"), "in the way").unwrap();
    turn(&fleet, &upstream, &agent(&fleet, &upstream.url).1, "", START);
    assert_mentions(&fs::read_to_string(fleet.home.join("daemon.log")).unwrap(), &["cannot save"]);
}

#[test]
fn the_header_shows_usage_and_quota_as_requests_pass() {
    let (fleet, upstream) = (metered_fleet(), Upstream::new());
    let (_session, url) = agent(&fleet, &upstream.url);
    let tui = crate::tui::open(&fleet);
    // The count starts again at midnight, which for a fleet is UTC's.
    let minute_of_day = || UNIX_EPOCH.elapsed().unwrap().as_secs() / 60 % (24 * 60);
    fleet.wait_until("the day has a minute left", || minute_of_day() < 24 * 60 - 1);
    turn(&fleet, &upstream, &url, "", START);
    tui.wait_for_text("claude 2k tok · $0.01");
    let quota = "anthropic-ratelimit-unified-5h-utilization: 0.85\r\n";
    turn(&fleet, &upstream, &url, quota, &START.replace("msg_1", "msg_2"));
    tui.wait_for_text("▲ claude 5k tok · 5h 85%");
}
