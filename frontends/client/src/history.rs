//! The past, as the daemon's log has it.

use muster_events::Problem;
use muster_events::history::{Finding, History, Question};
use muster_events::protocol::{Reply, Request};

use crate::Client;
use crate::connection::unexpected;

impl History for Client {
    fn ask(&self, question: Question) -> Result<Finding, Problem> {
        match self.call(Request::History { question })?.0 {
            Reply::History { finding } => Ok(finding),
            _ => Err(unexpected()),
        }
    }
}
