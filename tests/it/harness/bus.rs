//! A session's end of the bus: plain HTTP, with what its process was given.

use std::io::{Read, Write};
use std::net::TcpStream;

use serde_json::{Value, json};

use super::{DEADLINE, Session, text};

#[derive(Clone, Debug, PartialEq)]
pub struct Bus {
    pub address: String,
    pub token: String,
}

impl Session<'_> {
    #[track_caller]
    pub fn bus(&self) -> Bus {
        let environment = std::fs::read_to_string(format!("/proc/{}/environ", self.pid())).unwrap();
        let after = |start| environment.split('\0').find_map(|it| it.strip_prefix(start)).unwrap();
        let address = after("MUSTER_BUS_URL=http://").strip_suffix("/mcp").unwrap().to_owned();
        Bus { address, token: after("MUSTER_BUS_TOKEN=").to_owned() }
    }
}

impl Bus {
    pub fn headers(&self) -> String {
        format!("Host: {}\r\nAuthorization: Bearer {}\r\n", self.address, self.token)
    }

    /// The status and the body.
    pub fn post(&self, headers: &str, body: &Value) -> (u16, String) {
        self.try_post(headers, body).expect("a response")
    }

    fn try_post(&self, headers: &str, body: &Value) -> Option<(u16, String)> {
        let mut stream = TcpStream::connect(&self.address).ok()?;
        stream.set_read_timeout(Some(DEADLINE)).unwrap();
        let body = body.to_string();
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{headers}Connection: close\r\nContent-Type: application/json\r\n\
             Accept: application/json, text/event-stream\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        // A refusal may come, and the connection close, before all of it is written.
        let mut response = Vec::new();
        let _ = stream.write_all(request.as_bytes());
        let _ = stream.read_to_end(&mut response);
        let response = String::from_utf8(response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n")?;
        Some((head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned()))
    }

    pub fn status_with(&self, headers: &str) -> u16 {
        self.post(headers, &json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})).0
    }

    /// The tool's result, or the text of its error.
    #[track_caller]
    pub fn try_call(&self, tool: &str, arguments: Value) -> Result<Value, String> {
        self.attempt(tool, arguments).expect("an answer")
    }

    /// `None` if no daemon lived to answer.
    #[track_caller]
    pub fn attempt(&self, tool: &str, arguments: Value) -> Option<Result<Value, String>> {
        let params = json!({"name": tool, "arguments": arguments});
        let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let (status, body) = self.try_post(&self.headers(), &call)?;
        assert_eq!(status, 200, "{body}");
        let mut result = serde_json::from_str::<Value>(&body).ok()?["result"].take();
        Some(match result["isError"].as_bool() {
            Some(true) => Err(text(&result["content"][0]["text"])),
            _ => Ok(result["structuredContent"].take()),
        })
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.try_call(tool, arguments).unwrap()
    }

    #[track_caller]
    pub fn refusal(&self, tool: &str, arguments: Value) -> String {
        self.try_call(tool, arguments).unwrap_err()
    }
}
