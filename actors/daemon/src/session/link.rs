//! The daemon's connection to one holder. It carries signals, never terminal output.

use std::io;
use std::path::Path;
use std::time::Duration;

use muster_terminal::protocol::{Hello, Numbered, Request};
use serde::Deserialize;

use crate::wire::Wire;

/// A holder that takes longer to read is tried again on a new connection.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);

pub(super) struct Link(Wire);

pub(super) enum Heard {
    Signal(Numbered),
    /// A signal of a newer holder, of which only the number is understood.
    Unknown(u64),
}

impl Link {
    /// Waits for as long as the holder lives. Fresh connections to one that is suspended would fill
    /// its socket's queue, and then `connect` would block every actor.
    pub async fn open(dir: &Path) -> io::Result<(Self, Hello)> {
        let mut link = Self(Wire::new(muster_terminal::connect(dir)?)?);
        link.send(&Request::Watch).await?;
        let line = link.0.read().await?;
        let hello = serde_json::from_slice(&line.ok_or(io::ErrorKind::UnexpectedEof)?)?;
        Ok((link, hello))
    }

    pub async fn send(&mut self, request: &Request) -> io::Result<()> {
        tokio::time::timeout(PATIENCE, self.0.write(request)).await?
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Heard> {
        #[derive(Deserialize)]
        struct Number {
            number: u64,
        }
        loop {
            let line = self.0.read().await?.ok_or(io::ErrorKind::UnexpectedEof)?;
            if let Ok(signal) = serde_json::from_slice(&line) {
                return Ok(Heard::Signal(signal));
            }
            if let Ok(Number { number }) = serde_json::from_slice(&line) {
                return Ok(Heard::Unknown(number));
            }
        }
    }
}
