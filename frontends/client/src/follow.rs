//! Subscriptions to the View and to records, which outlast the daemon that began them.
//!
//! They restart a daemon that crashed. One that was stopped on purpose is left stopped, and they
//! wait for its return.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use muster_events::protocol::{Filter, Reply, Request, Since};
use muster_events::{Problem, ProblemKind, PublicRecord, View};

use crate::Client;
use crate::connection::{Connection, Failure, unexpected};

const RETURN_CHECK_PAUSE: Duration = Duration::from_millis(200);

pub struct Watch {
    client: Client,
    connection: Option<Connection>,
    view: View,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seen {
    /// The View is newer. Several changes may have come as one.
    Changed,
    /// The daemon has gone. The next `Changed` means that it is back.
    Lost,
    TimedOut,
}

impl Watch {
    pub(crate) fn open(client: Client) -> Result<Self, Problem> {
        let mut watch = Self { client, connection: None, view: View::default() };
        watch.subscribe()?;
        Ok(watch)
    }

    pub fn view(&self) -> &View {
        &self.view
    }

    pub fn wait(&mut self, deadline: Option<Instant>) -> Result<Seen, Problem> {
        let Some(connection) = &mut self.connection else {
            if !await_return(&self.client, deadline)? {
                return Ok(Seen::TimedOut);
            }
            return self.subscribe().map(|()| Seen::Changed);
        };
        match connection.reply_before(deadline) {
            Ok(Some(Reply::Update(update))) => {
                self.view.apply(update);
                Ok(Seen::Changed)
            }
            Ok(Some(_)) => Err(unexpected()),
            Ok(None) => Ok(Seen::TimedOut),
            Err(Failure::Lost) => {
                self.connection = None;
                Ok(Seen::Lost)
            }
            Err(Failure::Final(problem)) => Err(problem),
        }
    }

    /// Returns what `look` first finds in the View, or `None` at the deadline.
    pub fn until<T>(
        &mut self,
        deadline: Option<Instant>,
        mut look: impl FnMut(&View) -> Result<Option<T>, Problem>,
    ) -> Result<Option<T>, Problem> {
        loop {
            if let Some(found) = look(&self.view)? {
                return Ok(Some(found));
            }
            let is_late = deadline.is_some_and(|deadline| Instant::now() >= deadline);
            if is_late || self.wait(deadline)? == Seen::TimedOut {
                return Ok(None);
            }
        }
    }

    fn subscribe(&mut self) -> Result<(), Problem> {
        let (Reply::Update(update), connection) =
            self.client.call(Request::View { follow: true })?
        else {
            return Err(unexpected());
        };
        self.view = View::default();
        self.view.apply(update);
        self.connection = Some(connection);
        Ok(())
    }
}

/// Ends after an error.
pub struct Records {
    client: Client,
    connection: Option<Connection>,
    since: Since,
    filter: Filter,
    follow: bool,
    unread: VecDeque<PublicRecord>,
    has_begun: bool,
    has_ended: bool,
}

impl Records {
    pub(crate) fn new(client: Client, since: Since, filter: Filter, follow: bool) -> Self {
        let unread = VecDeque::new();
        let (has_begun, has_ended) = (false, false);
        Self { client, connection: None, since, filter, follow, unread, has_begun, has_ended }
    }

    fn fetch(&mut self) -> Result<(), Problem> {
        let reply = match self.connection.as_mut().map(|connection| connection.reply_before(None)) {
            Some(Ok(reply)) => reply,
            Some(Err(Failure::Final(problem))) => return Err(problem),
            Some(Err(Failure::Lost)) | None => {
                if self.has_begun && self.follow {
                    await_return(&self.client, None)?;
                }
                let (since, filter, follow) = (self.since, self.filter.clone(), self.follow);
                let (reply, connection) =
                    self.client.call(Request::Records { since, filter, follow })?;
                (self.connection, self.has_begun) = (Some(connection), true);
                Some(reply)
            }
        };
        let Some(Reply::Records { records, through, caught_up }) = reply else {
            return Err(unexpected());
        };
        self.unread.extend(records);
        self.since = Since::Seq(through);
        self.has_ended = caught_up && !self.follow;
        Ok(())
    }
}

impl Iterator for Records {
    type Item = Result<PublicRecord, Problem>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.unread.is_empty() && !self.has_ended {
            if let Err(problem) = self.fetch() {
                self.has_ended = true;
                return Some(Err(problem));
            }
        }
        self.unread.pop_front().map(Ok)
    }
}

/// A daemon removes its socket only when it is told to stop. Returns false at the deadline.
fn await_return(client: &Client, deadline: Option<Instant>) -> Result<bool, Problem> {
    let home = client.home();
    while client.is_daemon_stopped() {
        if !home.log_dir().exists() {
            return Err(Problem::new(format!("{} has been deleted", home.log_dir().display()))
                .of_kind(ProblemKind::Unavailable)
                .hint("Put it back, or rebuild it with `muster log recover`."));
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok(false);
        }
        std::thread::sleep(RETURN_CHECK_PAUSE);
    }
    Ok(true)
}
