//! Calls for reviewing a workspace's changes.

use muster_events::protocol::{Reply, Request};
use muster_events::{Comparison, Problem, WorkspaceId};

use crate::Client;
use crate::connection::unexpected;

impl Client {
    /// Brings the View's tokens and conflicts up to date, for one workspace or for all. Returns
    /// what could not be measured.
    pub fn measure(&self, workspace: Option<WorkspaceId>) -> Result<Vec<Problem>, Problem> {
        match self.call(Request::Measure { workspace })?.0 {
            Reply::Measured { problems } => Ok(problems),
            _ => Err(unexpected()),
        }
    }

    /// What to give `git diff` to see all that a workspace has changed since `base`, or its own.
    pub fn compare(
        &self,
        workspace: WorkspaceId,
        base: Option<String>,
    ) -> Result<Comparison, Problem> {
        match self.call(Request::Compare { workspace, base })?.0 {
            Reply::Comparison(comparison) => Ok(comparison),
            _ => Err(unexpected()),
        }
    }
}
