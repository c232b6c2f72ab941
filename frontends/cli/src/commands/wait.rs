//! `wait`: return once a session is in a state.

use std::time::Duration;

use clap::Args;
use muster_client::{AgentState, Problem, ProblemKind, SessionView};
use serde_json::json;

use crate::context::{self, Context, any_session};
use crate::input;

/// Return once a session is in one of some states
#[derive(Args)]
#[command(after_help = "\
An agent with a prompt on its way does not count as idle, so `send` then `wait` sees the turn.

Example:
  muster wait fix-login --until idle,waiting --timeout 600")]
pub struct Wait {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    /// The states to wait for
    #[arg(long, required = true, value_delimiter = ',', value_name = "STATE")]
    #[arg(value_parser = input::one_of(&AgentState::ALL, AgentState::name))]
    until: Vec<AgentState>,
    /// Give up after this long, with exit code 124
    #[arg(long, value_name = "SECS", value_parser = input::timeout)]
    timeout: Option<Duration>,
}

impl Wait {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let deadline = input::deadline(self.timeout);
        let mut watch = context.client.watch()?;
        let id = match &self.session {
            Some(target) => any_session(context, target)?,
            None => context::session(watch.view(), None)?.id,
        };
        let wanted = self.until.iter().map(|state| state.name()).collect::<Vec<_>>().join(" or ");
        let mut state = AgentState::Starting;
        let reached = watch.until(deadline, |view| {
            let session = view.sessions.get(&id);
            if session.is_none() && id.0 > view.overview.session_count {
                return Ok(None);
            }
            state = session.map_or(AgentState::Exited, |session| session.state);
            if self.until.contains(&state) && !session.is_some_and(is_about_to_work) {
                return Ok(Some(()));
            }
            if !state.has_ended() {
                return Ok(None);
            }
            Err(Problem::new(format!("Session {id} ended before it was {wanted}"))
                .because(
                    session
                        .and_then(SessionView::epitaph)
                        .unwrap_or_else(|| "it has closed".to_owned()),
                )
                .hint(format!("`muster read {id}` shows its last screen.")))
        })?;
        reached.ok_or_else(|| {
            Problem::new(format!("Session {id} was not {wanted} in time"))
                .of_kind(ProblemKind::TimedOut)
                .because(format!("it is {state}"))
                .hint(format!("`muster read {id}` shows its screen."))
        })?;
        context.print(&json!({"session": id, "state": state}), || format!("{id} is {state}"))
    }
}

fn is_about_to_work(session: &SessionView) -> bool {
    let mut unfinished = session.prompts.iter().filter(|receipt| !receipt.finished);
    session.state == AgentState::Idle
        && unfinished.any(|receipt| !receipt.hold.is_some_and(|hold| hold.needs_you()))
}
