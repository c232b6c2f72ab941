//! A raw connection to the daemon's or a holder's socket.

use std::io::{BufRead, BufReader, ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;

use muster_events::protocol::VERSION;
use serde_json::{Value, json};

use super::{DEADLINE, Fleet};

pub struct Wire(BufReader<UnixStream>);

impl Fleet {
    /// Starts no daemon.
    pub fn wire(&self) -> Wire {
        Wire::open(&self.home.join("daemon.sock")).expect("the daemon listens")
    }
}

impl Wire {
    pub fn open(socket: &Path) -> Option<Self> {
        let stream = muster_home::socket::connect(socket).ok()?;
        stream.set_read_timeout(Some(DEADLINE)).ok()?;
        stream.set_write_timeout(Some(DEADLINE)).ok()?;
        Some(Self(BufReader::new(stream)))
    }

    /// The other side may close before it has read them all.
    pub fn send(&mut self, bytes: &[u8]) {
        let _ = self.0.get_mut().write_all(bytes);
    }

    pub fn call(&mut self, request: Value) {
        self.send(format!("{}\n", json!({"protocol": VERSION, "request": request})).as_bytes());
    }

    /// Null once the other side has closed.
    pub fn reply(&mut self) -> Value {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Err(error) if error.kind() == ErrorKind::WouldBlock => json!("no reply in time"),
            _ => serde_json::from_str(&line).unwrap_or_default(),
        }
    }
}
