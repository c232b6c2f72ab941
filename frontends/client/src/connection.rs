//! One open socket to the daemon.

use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use muster_events::limits::FRAME_BYTES_MAX;
use muster_events::protocol::{Call, Reply, Request, VERSION};
use muster_events::{Problem, ProblemKind};

/// A daemon that is silent for this long in the middle of a call is taken to be stuck.
const PATIENCE: Duration = Duration::from_secs(60);

pub(crate) struct Connection {
    reader: BufReader<UnixStream>,
    /// The start of a line that a deadline cut short.
    line: Vec<u8>,
}

pub(crate) enum Failure {
    /// The daemon went away. Another may answer the same call.
    Lost,
    Final(Problem),
}

impl From<Problem> for Failure {
    fn from(problem: Problem) -> Self {
        Self::Final(problem)
    }
}

impl Connection {
    pub fn new(stream: UnixStream) -> Self {
        Self { reader: BufReader::new(stream), line: Vec::new() }
    }

    pub fn send(&mut self, request: Request) -> Result<(), Failure> {
        let mut line =
            serde_json::to_vec(&Call { protocol: VERSION, request }).map_err(|error| {
                Problem::usage("Cannot send this request")
                    .because(error)
                    .hint("muster needs paths and texts in UTF-8.")
            })?;
        if line.len() >= FRAME_BYTES_MAX {
            let message = format!("The request is larger than {} MiB", FRAME_BYTES_MAX >> 20);
            let hint = "Save a long text in a file, and tell the agent to read that.";
            return Err(Problem::new(message).hint(hint).into());
        }
        line.push(b'\n');
        let stream = self.reader.get_mut();
        let sent = stream.set_write_timeout(Some(PATIENCE)).and_then(|()| stream.write_all(&line));
        sent.map_err(|error| if is_timeout(&error) { stuck() } else { Failure::Lost })
    }

    pub fn reply(&mut self) -> Result<Reply, Failure> {
        self.reply_before(Some(Instant::now() + PATIENCE))?.ok_or_else(stuck)
    }

    /// `None` once the deadline has passed.
    pub fn reply_before(&mut self, deadline: Option<Instant>) -> Result<Option<Reply>, Failure> {
        loop {
            // A timeout of zero would mean none at all.
            let left = deadline.map(|deadline| {
                deadline.saturating_duration_since(Instant::now()).max(Duration::from_millis(1))
            });
            // This fails on macOS once the peer has closed, and the read below then tells.
            let _ = self.reader.get_ref().set_read_timeout(left);
            match self.reader.read_until(b'\n', &mut self.line) {
                Ok(_) if self.line.ends_with(b"\n") => {}
                Err(error) if is_timeout(&error) => return Ok(None),
                _ => return Err(Failure::Lost),
            }
            match serde_json::from_slice(&std::mem::take(&mut self.line)).map_err(misunderstood)? {
                Reply::Unknown => {}
                Reply::Problem(problem) => return Err(problem.into()),
                reply => return Ok(Some(reply)),
            }
        }
    }
}

fn is_timeout(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::TimedOut)
}

fn stuck() -> Failure {
    let problem = Problem::new(format!("The daemon has not answered for {} s", PATIENCE.as_secs()));
    let hint = "Kill the process whose id is in daemon.lock, in $MUSTER_HOME or else \
                ~/.local/state/muster. No session ends with it.";
    problem.of_kind(ProblemKind::Unavailable).hint(hint).into()
}

pub(crate) fn misunderstood(cause: impl std::fmt::Display) -> Problem {
    Problem::new("Cannot understand the daemon's reply")
        .because(cause)
        .hint("It may be another version of muster. `muster daemon status` says which to update.")
}

pub(crate) fn unexpected() -> Problem {
    misunderstood("it answers another request")
}
