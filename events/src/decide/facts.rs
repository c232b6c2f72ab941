//! Rules for facts that a script makes up. They act like real ones, unless State contradicts them.

use super::{Batch, observations};
use crate::script::Fact;
use crate::{AgentState, Observation, Phase, Problem, SessionId};

pub fn inject(batch: &mut Batch, id: SessionId, fact: &Fact) -> Result<(), Problem> {
    let session = batch.session(id)?;
    let contradiction = match fact {
        _ if !matches!(session.phase, Phase::Running(_)) => "is not running",
        Fact::LimitEnded if session.limit.is_none() => "is at no limit",
        Fact::Observed(Observation::Limit(_) | Observation::Model { .. })
            if session.program.agent().is_none() =>
        {
            "is not an agent"
        }
        Fact::Observed(Observation::Activity(activity))
            if session.limit.is_some() && activity.state != AgentState::Working =>
        {
            "is limited until it works again or its limit ends"
        }
        Fact::LimitEnded => {
            observations::end_limit(batch, &session, "a script ended the limit");
            return Ok(());
        }
        Fact::Observed(observation) => {
            observations::observe(batch, id, observation);
            return Ok(());
        }
    };
    Err(Problem::new(format!("Session {id} {contradiction}"))
        .hint("`muster ls` shows how things stand."))
}
