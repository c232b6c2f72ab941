//! Queries about the past. The daemon answers them from its log, and an export from its file.

use serde::{Deserialize, Serialize};

use crate::protocol::{Filter, Since};
use crate::timeline::Timeline;
use crate::work::{PolicyStanding, Trial};
use crate::{Digest, Problem, PublicRecord, Seq, TaskId, Timestamp, Update, View};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Query {
    /// The View at a record or a time, or else at the latest record.
    View { at: Option<Since> },
    /// The first matching records after this one.
    After {
        seq: Seq,
        #[serde(default)]
        filter: Filter,
        max: usize,
    },
    /// The last matching records before this one.
    Before {
        seq: Seq,
        #[serde(default)]
        filter: Filter,
        max: usize,
    },
    /// What led to this record, and what followed from it.
    Why { seq: Seq },
    /// What happened after this point.
    Digest { since: Since },
    /// How the policies stand now, for one task or for all that they could act on.
    Policies { task: Option<TaskId> },
    /// What the policies would have done after this point, had they been on.
    Trial { since: Since },
    /// What each session was doing after this point.
    Timeline { since: Since },
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Finding {
    /// `update` starts from an empty View. `at` is its record's time, and `head` the log's end.
    View {
        update: Update,
        at: Timestamp,
        head: Seq,
    },
    /// Oldest first.
    Records {
        records: Vec<PublicRecord>,
    },
    Why(Why),
    Digest(Digest),
    Policies {
        standings: Vec<PolicyStanding>,
    },
    Trial(Trial),
    Timeline(Timeline),
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Why {
    /// From the first cause to the record that was asked about.
    pub chain: Vec<PublicRecord>,
    /// What that record caused, directly or not, oldest first.
    pub effects: Vec<PublicRecord>,
    /// There are more effects than these.
    pub has_more_effects: bool,
}

/// The fleet as it was.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Past {
    pub view: View,
    /// The time of the View's last record.
    pub at: Timestamp,
    /// The last record that there is.
    pub head: Seq,
}

/// Whatever can be asked about the past. Asking has no effect.
pub trait History {
    fn ask(&self, query: Query) -> Result<Finding, Problem>;

    fn view_at(&self, at: Option<Since>) -> Result<Past, Problem> {
        let Finding::View { update, at, head } = self.ask(Query::View { at })? else {
            return Err(beside_the_point());
        };
        let mut view = View::default();
        view.apply(update);
        Ok(Past { view, at, head })
    }

    fn after(&self, seq: Seq, filter: Filter, max: usize) -> Result<Vec<PublicRecord>, Problem> {
        records(self.ask(Query::After { seq, filter, max })?)
    }

    fn before(&self, seq: Seq, filter: Filter, max: usize) -> Result<Vec<PublicRecord>, Problem> {
        records(self.ask(Query::Before { seq, filter, max })?)
    }

    fn why(&self, seq: Seq) -> Result<Why, Problem> {
        match self.ask(Query::Why { seq })? {
            Finding::Why(why) => Ok(why),
            _ => Err(beside_the_point()),
        }
    }

    fn policies(&self, task: Option<TaskId>) -> Result<Vec<PolicyStanding>, Problem> {
        match self.ask(Query::Policies { task })? {
            Finding::Policies { standings } => Ok(standings),
            _ => Err(beside_the_point()),
        }
    }

    fn trial(&self, since: Since) -> Result<Trial, Problem> {
        match self.ask(Query::Trial { since })? {
            Finding::Trial(trial) => Ok(trial),
            _ => Err(beside_the_point()),
        }
    }

    fn timeline(&self, since: Since) -> Result<Timeline, Problem> {
        match self.ask(Query::Timeline { since })? {
            Finding::Timeline(timeline) => Ok(timeline),
            _ => Err(beside_the_point()),
        }
    }

    fn digest(&self, since: Since) -> Result<Digest, Problem> {
        match self.ask(Query::Digest { since })? {
            Finding::Digest(digest) => Ok(digest),
            _ => Err(beside_the_point()),
        }
    }
}

fn records(finding: Finding) -> Result<Vec<PublicRecord>, Problem> {
    match finding {
        Finding::Records { records } => Ok(records),
        _ => Err(beside_the_point()),
    }
}

fn beside_the_point() -> Problem {
    Problem::new("The daemon answered another query")
        .hint("It may be another version of muster. Run `muster daemon restart`; sessions run on.")
}
