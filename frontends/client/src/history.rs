//! The past, as the daemon's log has it.

use muster_events::history::{Finding, History, Query};
use muster_events::protocol::{Reply, Request, Since};
use muster_events::{Problem, WorkspaceId};

use crate::Client;
use crate::connection::unexpected;

/// Where a frontend that shows the past begins.
#[derive(Clone, Debug, Default)]
pub struct ReplayStart {
    /// The latest record, if not given.
    pub at: Option<Since>,
    /// The only one to show.
    pub workspace: Option<WorkspaceId>,
    /// The history is from a file, so this home's recordings are not its own.
    pub is_export: bool,
}

impl History for Client {
    fn ask(&self, query: Query) -> Result<Finding, Problem> {
        match self.call(Request::History { query })?.0 {
            Reply::History { finding } => Ok(finding),
            _ => Err(unexpected()),
        }
    }
}
