//! An OpenTelemetry collector on a loopback port of its own.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;

use super::poll;

pub struct Collector {
    pub endpoint: String,
    inbox: Arc<Mutex<Inbox>>,
}

#[derive(Default)]
struct Inbox {
    /// With none, a request is never answered.
    status: Option<u16>,
    requests: Vec<Request>,
}

#[derive(Clone)]
pub struct Request {
    /// The request line and headers, in lower case.
    pub head: String,
    pub body: Vec<u8>,
    pub status: Option<u16>,
}

impl Collector {
    pub fn answering(status: Option<u16>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let inbox = Arc::new(Mutex::new(Inbox { status, requests: Vec::new() }));
        let shared = inbox.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let inbox = shared.clone();
                std::thread::spawn(move || serve(&stream, &inbox));
            }
        });
        Self { endpoint, inbox }
    }

    pub fn answer(&self, status: u16) {
        self.inbox.lock().unwrap().status = Some(status);
    }

    pub fn requests(&self) -> Vec<Request> {
        self.inbox.lock().unwrap().requests.clone()
    }

    /// The spans of the requests that it accepted.
    pub fn spans(&self) -> Vec<Span> {
        let accepted = self.requests().into_iter().filter(|request| request.status == Some(200));
        accepted
            .flat_map(|it| ExportTraceServiceRequest::decode(&*it.body).unwrap().resource_spans)
            .flat_map(|resource| resource.scope_spans)
            .flat_map(|scope| scope.spans)
            .collect()
    }

    /// The first span of this name that has these attributes.
    #[track_caller]
    pub fn wait_for_span(&self, name: &str, wanted: &[(&str, &str)]) -> Span {
        let is_meant = |span: &Span| {
            let found = attributes(span);
            let has = |(key, value): &(&str, &str)| found.get(*key).is_some_and(|it| it == value);
            span.name == name && wanted.iter().all(has)
        };
        let Some(span) = poll(|| self.spans().into_iter().find(is_meant)) else {
            let seen: Vec<_> =
                self.spans().into_iter().map(|it| (attributes(&it), it.name)).collect();
            panic!("no span {name} with {wanted:?} among {seen:#?}")
        };
        span
    }
}

pub fn attributes(span: &Span) -> BTreeMap<String, String> {
    let text = |value| match value {
        Some(Value::StringValue(text)) => text,
        Some(Value::IntValue(number)) => number.to_string(),
        other => panic!("{other:?} is neither a word nor a number"),
    };
    let pairs = span.attributes.iter().cloned();
    pairs.map(|pair| (pair.key, text(pair.value.and_then(|it| it.value)))).collect()
}

fn serve(mut stream: &TcpStream, inbox: &Mutex<Inbox>) -> io::Result<()> {
    let (mut reader, mut head) = (BufReader::new(stream), String::new());
    while !head.ends_with("\r\n\r\n") {
        if reader.read_line(&mut head)? == 0 {
            return Ok(());
        }
    }
    let head = head.to_lowercase();
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap()];
    reader.read_exact(&mut body)?;
    let mut inbox = inbox.lock().unwrap();
    let status = inbox.status;
    inbox.requests.push(Request { head, body, status });
    drop(inbox);
    match status {
        Some(code) => {
            write!(stream, "HTTP/1.1 {code} -\r\ncontent-length: 0\r\nconnection: close\r\n\r\n")
        }
        None => reader.read_to_end(&mut Vec::new()).map(drop),
    }
}
