//! Calls about the log itself. Each `progress` hears which record has been reached, and the last.

use muster_events::audit::{Archived, Forgotten, Unwanted};
use muster_events::protocol::{Reply, Request, Since, Verified};
use muster_events::{Problem, Seq};

use crate::Client;
use crate::connection::unexpected;

impl Client {
    /// Checks the whole log. `progress` hears how many records are done, and of how many.
    pub fn verify(&self, progress: impl FnMut(Seq, Seq)) -> Result<Verified, Problem> {
        match self.call_patiently(Request::Verify, progress)? {
            Reply::Verified(verified) => Ok(verified),
            _ => Err(unexpected()),
        }
    }

    /// Hands `take` the file in parts of whole lines. The daemon sends them at that pace.
    pub fn export(
        &self,
        redact: bool,
        mut take: impl FnMut(&str) -> Result<(), Problem>,
        mut progress: impl FnMut(Seq, Seq),
    ) -> Result<(), Problem> {
        let (mut reply, mut connection) = self.call(Request::Export { redact })?;
        loop {
            let Reply::Export { lines, done, total } = reply else { return Err(unexpected()) };
            take(&lines)?;
            progress(done, total);
            if done == total {
                return Ok(());
            }
            reply = connection.reply().map_err(|failure| self.problem(failure))?;
        }
    }

    /// Erases a text from disk, or with `dry_run` only tells what that would do.
    pub fn forget(
        &self,
        unwanted: Unwanted,
        dry_run: bool,
        progress: impl FnMut(Seq, Seq),
    ) -> Result<Forgotten, Problem> {
        match self.call_patiently(Request::Forget { unwanted, dry_run }, progress)? {
            Reply::Forgotten(forgotten) => Ok(forgotten),
            _ => Err(unexpected()),
        }
    }

    /// Moves the records before that point to a file.
    pub fn archive_log(
        &self,
        before: Since,
        progress: impl FnMut(Seq, Seq),
    ) -> Result<Archived, Problem> {
        match self.call_patiently(Request::Archive { before }, progress)? {
            Reply::Archived(archived) => Ok(archived),
            _ => Err(unexpected()),
        }
    }
}
