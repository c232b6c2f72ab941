//! Injecting a script's steps.

use muster_events::protocol::{Reply, Request};
use muster_events::script::{Line, Rehearsed};
use muster_events::{Answer, Problem};
use serde_json::{Map, Value};

use crate::Client;
use crate::client::{fresh_key, variables};
use crate::connection::unexpected;

impl Client {
    /// Checks a whole script against the fleet, and tells what it would do. This has no effect.
    pub fn rehearse(&self, lines: Vec<Line>) -> Result<Vec<Rehearsed>, Problem> {
        match self.call(Request::Rehearse { lines, env: variables() })?.0 {
            Reply::Rehearsal { steps } => Ok(steps),
            _ => Err(unexpected()),
        }
    }

    /// Plays one event or command, with the origin `script`.
    pub fn inject(&self, step: Map<String, Value>) -> Result<Answer, Problem> {
        match self.call(Request::Inject { key: fresh_key(), step, env: variables() })?.0 {
            Reply::Answer(answer) => Ok(answer),
            _ => Err(unexpected()),
        }
    }
}
