//! The ways in which a request fails, told apart by what may be done next.

use muster_events::{Problem, ProblemKind, Timestamp};

use crate::token::how_to_log_in;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The token is no good.
    Unauthorized,
    /// Nothing may be asked before then.
    Limited { until: Timestamp },
    /// What is left of the hour's quota is kept for the agents, who share it.
    Sparing { until: Timestamp },
    /// GitHub said no, in these words, and did nothing.
    Refused { status: u16, reason: String },
    /// No answer came, or a server error. A write may have happened all the same.
    Unclear(String),
}

impl Fault {
    pub(crate) fn refused(reason: impl Into<String>) -> Self {
        Self::Refused { status: 200, reason: reason.into() }
    }

    /// Its message stays the same for as long as the trouble does.
    pub fn problem(&self, host: &str) -> Problem {
        let waiting = |message: String, until: &Timestamp| {
            let hint = format!("muster asks again at {until}.");
            Problem::new(message).hint(hint).of_kind(ProblemKind::Unavailable)
        };
        match self {
            Self::Unauthorized => {
                Problem::new(format!("{host} rejects the token")).hint(how_to_log_in(host))
            }
            Self::Limited { until } => {
                waiting(format!("The rate limit of {host} is reached"), until)
            }
            Self::Sparing { until } => {
                waiting(format!("The rest of the quota on {host} is left to your agents"), until)
            }
            Self::Refused { reason, .. } => Problem::new(format!("{host} refuses")).because(reason),
            Self::Unclear(reason) => Problem::new(format!("{host} does not answer"))
                .because(reason)
                .hint("muster keeps trying, and `muster sync` tries now.")
                .of_kind(ProblemKind::Unavailable),
        }
    }
}
