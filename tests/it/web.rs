//! The HTTP API of `muster web`. The page has its own suite, in `tests/browser`.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;

use muster_events::limits::{
    WEB_BODY_BYTES_MAX, WEB_ENTRIES_MAX, WEB_ENTRY_CHARS_MAX, WEB_KEYS_MAX,
};
use serde_json::{Value, json};

use crate::harness::http::{call, send_raw, status_and_json, status_on};
use crate::harness::transcripts::talk;
use crate::harness::{Fleet, Running, assert_mentions, items, number, text};

struct Web {
    url: String,
    bearer: String,
    _server: Running,
}

/// A stream of server-sent events.
struct Events(Box<dyn BufRead>);

#[derive(Debug, Default)]
struct Event {
    name: String,
    id: Option<u64>,
    data: Value,
}

impl Web {
    fn start(fleet: &Fleet, options: &[&str]) -> Self {
        let server = fleet.muster(&[&["web", "--json", "--port", "0"], options].concat()).start();
        let told = server.wait_for_lines(1).remove(0);
        let (url, bearer) = (text(&told["url"]), format!("Bearer {}", text(&told["token"])));
        Self { url, bearer, _server: server }
    }

    fn open(&self, path: &str, headers: &[(&str, &str)]) -> ureq::http::Response<ureq::Body> {
        let headers = [&[("authorization", self.bearer.as_str())], headers].concat();
        call("GET", &format!("{}/api/{path}", self.url), &headers, ())
    }

    fn try_get(&self, path: &str) -> (u16, Value) {
        status_and_json(self.open(path, &[]))
    }

    #[track_caller]
    fn get(&self, path: &str) -> Value {
        let (status, reply) = self.try_get(path);
        assert_eq!(status, 200, "{reply}");
        reply
    }

    fn post(&self, path: &str, headers: &[(&str, &str)], body: Value) -> (u16, Value) {
        let headers = [&[("authorization", self.bearer.as_str())], headers].concat();
        let url = format!("{}/api/{path}", self.url);
        status_and_json(call("POST", &url, &headers, body.to_string()))
    }

    fn events(&self, path: &str, headers: &[(&str, &str)]) -> Events {
        Events(Box::new(BufReader::new(self.open(path, headers).into_body().into_reader())))
    }

    /// `rest` is any further headers, the blank line and the body.
    fn raw(&self, line: &str, rest: &str) -> std::net::TcpStream {
        let head = format!("host: localhost\r\nauthorization: {}", self.bearer);
        send_raw(&self.url, &format!("{line} HTTP/1.1\r\n{head}\r\n{rest}"))
    }
}

impl Iterator for Events {
    type Item = Event;

    fn next(&mut self) -> Option<Event> {
        let mut event = Event::default();
        for line in self.0.as_mut().lines().map(Result::unwrap) {
            match line.split_once(": ") {
                Some(("event", name)) => event.name = name.to_owned(),
                Some(("id", id)) => event.id = id.parse().ok(),
                Some(("data", data)) => event.data = serde_json::from_str(data).unwrap(),
                _ if !event.name.is_empty() => return Some(event),
                _ => {}
            }
        }
        None
    }
}

impl Events {
    #[track_caller]
    fn until(&mut self, name: &str, part: &str) -> Event {
        self.find(|it| it.name == name && it.data.to_string().contains(part)).unwrap()
    }
}

#[test]
fn every_route_refuses_a_missing_or_wrong_token_and_a_foreign_site() {
    let fleet = Fleet::new();
    let web = Web::start(&fleet, &[]);
    let document = web.get("openapi.json");
    assert_eq!(document, fleet.json(&["web", "--openapi"]));
    let own = ("authorization", web.bearer.as_str());
    for (path, methods) in document["paths"].as_object().unwrap() {
        let url = format!("{}{}", web.url, path.replace(['{', '}'], ""));
        let method = methods.as_object().unwrap().keys().next().unwrap().to_uppercase();
        let status = |headers: &[_]| call(&method, &url, headers, ()).status().as_u16();
        assert_eq!(status(&[]), 401, "{path}");
        assert_eq!(status(&[("authorization", "Bearer wrong")]), 401, "{path}");
        assert_eq!(status(&[own, ("host", "example.test")]), 403, "{path}");
        assert_eq!(status(&[own, ("origin", "http://example.test")]), 403, "{path}");
        assert!(![401, 403, 405].contains(&status(&[own])), "{path}");
    }
    assert_eq!(call("GET", &web.url, &[], ()).status(), 200);
    assert_eq!(call("GET", &web.url, &[("host", "example.test")], ()).status(), 403);
}

#[test]
fn bad_requests_get_a_problem_and_a_large_body_is_never_awaited() {
    let fleet = Fleet::new();
    let web = Web::start(&fleet, &[]);
    assert_eq!(status_on(&web.raw("POST /api/commands", "content-length: 999999999\r\n\r\n")), 413);
    let mut endless = web.raw("POST /api/commands", "transfer-encoding: chunked\r\n\r\n");
    write!(endless, "ffffffff\r\n{}", " ".repeat(WEB_BODY_BYTES_MAX + 1)).unwrap();
    assert_eq!(status_on(&endless), 413);

    let send = json!({"type": "prompt.send", "session": "s9", "text": "hello"});
    for ((status, problem), expected, words) in [
        (web.try_get("nothing"), 404, "no such route"),
        (web.try_get("commands"), 405, "another method"),
        (web.try_get("view?at=teatime"), 400, "teatime"),
        (web.try_get("view?when=1"), 400, "`at`"),
        (web.try_get("view?at=999"), 409, "no record 999"),
        (web.try_get("prompts/x"), 400, "prompt id"),
        (web.try_get("sessions/..%2F..%2Fetc/screen"), 404, "no workspace"),
        (web.post("commands", &[], json!({"type": "fly"})), 400, "fly"),
        (web.post("commands", &[], send), 409, "no session s9"),
        (web.post("sessions/s1/keys", &[], json!({"keys": ["warp"]})), 400, "warp"),
        (
            web.post("sessions/s1/keys", &[], json!({"keys": vec!["y"; WEB_KEYS_MAX + 1]})),
            400,
            "at most",
        ),
    ] {
        assert_eq!(status, expected, "{problem}");
        assert_mentions(&text(&problem["message"]), &[words]);
    }
}

#[test]
fn a_command_with_one_key_is_done_once_and_the_past_can_be_asked_for() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let web = Web::start(&fleet, &[]);
    let send = json!({"type": "prompt.send", "session": agent.id, "text": "RUN true"});
    let give =
        |command: &Value| web.post("commands", &[("idempotency-key", "one")], command.clone());
    assert_eq!(give(&json!({"type": "prompt.send", "session": "s9", "text": "refused"})).0, 409);
    let answer = give(&send);
    assert_eq!((answer.0, give(&send)), (200, answer));
    assert_eq!(give(&json!({"type": "prompt.send", "session": agent.id, "text": "other"})).0, 422);
    agent.wait_for_state("waiting");
    let waiting = web.get("view");
    assert_eq!(waiting["sessions"][0]["needs_you"], true);

    assert_eq!(web.post("sessions/s1/keys", &[], json!({"keys": ["1"]})).0, 200);
    agent.wait_for_status("p1", "answered");
    assert_eq!(agent.received(), ["RUN true"]);
    assert_eq!(web.get("prompts/p1")["status"], "answered");
    assert_eq!(web.get(&format!("view?at={}", waiting["seq"]))["sessions"], waiting["sessions"]);
    agent.wait_for_state("idle");
    let spans = items(&web.get("timeline")["lanes"][0]["spans"]);
    assert!(
        spans.iter().any(|it| it["state"] == "waiting" && it["until"].is_string()),
        "{spans:?}"
    );
}

#[test]
fn a_long_transcript_comes_in_pages_and_a_long_entry_is_cut() {
    let fleet = Fleet::new();
    let talk = |answer: &str| talk(&fleet, "c1", &fleet.repo, Default::default(), answer);
    (0..WEB_ENTRIES_MAX / 2).for_each(|_| drop(talk("Done.")));
    talk(&"é".repeat(WEB_ENTRY_CHARS_MAX + 1));
    let web = Web::start(&fleet, &[]);
    let page = web.get("conversations/c1");
    let entries = items(&page["entries"]);
    assert_eq!((number(&page["first"]), entries.len()), (2, WEB_ENTRIES_MAX));
    assert_eq!(entries[WEB_ENTRIES_MAX - 1]["text"], "é".repeat(WEB_ENTRY_CHARS_MAX) + "…");
    assert_eq!(items(&web.get("conversations/c1?before=2")["entries"]).len(), 2);
}

#[test]
fn events_begin_with_a_snapshot_resume_without_a_gap_and_outlast_the_daemon() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    let web = Web::start(&fleet, &[]);
    let first = web.events("events", &[]).next().unwrap();
    assert_eq!((first.name.as_str(), first.id), ("snapshot", first.data["seq"].as_u64()));
    assert_eq!(first.data["sessions"][0]["state"], "idle");

    // More than one page of records is missed.
    (0..15).for_each(|number| agent.ask(&format!("missed {number}")));
    let last = first.id.unwrap();
    let mut events = web.events("events", &[("last-event-id", &last.to_string())]);
    assert_eq!(events.next().map(|it| (it.name, it.id)), Some(("snapshot".into(), Some(last))));
    let mut queued = web.events("events?type=prompt.queued,nothing", &[]);
    fleet.kill_daemon();
    agent.ask("afterwards");
    let logged = fleet.records(&["--since", &last.to_string()]);
    let records = events.by_ref().filter(|it| it.name == "record").take(logged.len());
    let records: Vec<_> =
        records.inspect(|it| assert_eq!(it.id, it.data["seq"].as_u64())).collect();
    assert_eq!(records.into_iter().map(|it| it.data).collect::<Vec<_>>(), logged);
    assert_eq!(queued.until("record", "").data["data"]["text"], "afterwards");
    agent.send("RUN true");
    events.until("update", r#""state":"waiting""#);

    fleet.muster(&["daemon", "stop"]).ok();
    events.until("daemon", "false");
    assert_eq!(web.try_get("view").0, 503);
    assert_mentions(&web.get("sessions/s1/screen").to_string(), &["afterwards"]);
    assert_eq!(fleet.daemon_pid(), None);
    fleet.muster(&["daemon", "start"]).ok();
    events.until("daemon", "true");
}

#[test]
fn a_stalled_reader_delays_nobody_and_then_misses_nothing() {
    let fleet = Fleet::new();
    let agent = fleet.agent("claude");
    agent.keep_busy();
    let web = Web::start(&fleet, &[]);
    let (stalled, mut lively) = (web.events("events", &[]), web.events("events", &[]));
    let _half_sent = web.raw("POST /api/commands", "content-length: 9\r\n\r\n{");
    // Far more than a socket's buffers hold.
    for _ in 0..32 {
        let send = json!({"type": "prompt.send", "session": "s1", "text": "x".repeat(250_000)});
        let (_, answer) = web.post("commands", &[], send);
        lively.find(|event| event.id == Some(number(&answer["seq"]))).unwrap();
    }
    let prompts = stalled.filter(|event| event.data["type"] == "prompt.queued").take(32);
    let expected = (2..34).map(|number| format!("p{number}"));
    assert!(prompts.map(|event| text(&event.data["data"]["prompt"])).eq(expected));
}

#[test]
fn a_screen_streams_to_its_end_and_looking_takes_no_size() {
    let fleet = Fleet::new();
    let session = fleet.script(r"printf '\033[1;31mready\n'; read line; stty size; exit 3");
    session.wait_for_text("ready");
    let web = Web::start(&fleet, &[]);
    let mut screens = web.events("sessions/s1/screens", &[]);
    let first = screens.next().unwrap().data;
    assert_eq!(items(&first["rows"]).len(), 40);
    assert_eq!(first["rows"][0]["runs"], json!([{"text": "ready", "fg": 1, "styles": ["bold"]}]));

    // The first viewer with a size is the one in use, although the page was there before it.
    let dir = session.terminal_dir();
    let viewer = muster_terminal::Viewer::open(&dir, (50, 10).into()).unwrap();
    screens.until("screen", r#""columns":50"#);
    drop(viewer);
    web.post("sessions/s1/keys", &[], json!({"keys": ["enter"]}));
    screens.until("screen", "10 50");
    screens.for_each(drop);
    assert_mentions(&web.get("sessions/s1/screen").to_string(), &["10 50"]);
    assert_mentions(
        &web.events("sessions/s1/screens", &[]).last().unwrap().data.to_string(),
        &["10 50"],
    );
}

#[test]
fn a_token_is_new_each_time_unless_a_file_keeps_it() {
    let fleet = Fleet::new();
    let file = fleet.root.join("token");
    let keep = ["--token-file", file.to_str().unwrap()];
    let first = Web::start(&fleet, &keep);
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(Web::start(&fleet, &keep).bearer, first.bearer);
    assert_ne!(Web::start(&fleet, &[]).bearer, first.bearer);

    let taken = first.url.rsplit(':').next().unwrap();
    assert_mentions(&fleet.muster(&["web", "--port", taken]).fails(1), &[taken, "--port"]);
    std::fs::write(&file, "my notes").unwrap();
    let refusal = fleet.muster(&["web", "--port", "0", keep[0], keep[1]]).fails(1);
    assert_mentions(&refusal, &["16 or more"]);
    assert_eq!(std::fs::read_to_string(&file).unwrap(), "my notes");
}
