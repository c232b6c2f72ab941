//! `stop` and `restart`.

use clap::Args;
use muster_client::{Command, Problem, SessionId};
use serde_json::json;

use super::recovery::limited;
use crate::context::{self, Context};
use crate::output;

/// End a session and everything that it started
#[derive(Args)]
#[command(after_help = "\
The session stays listed, so that `muster restart` can resume its conversation.

Examples:
  muster stop fix-login
  muster stop s3 --close")]
pub struct Stop {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    /// Also take it off the list
    #[arg(long)]
    close: bool,
}

/// Start a session again, with the same id and conversation
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster restart fix-login
  muster restart --limited      After switching accounts: every limited agent carries on
  muster restart --limited --profile spare")]
pub struct Restart {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    /// Read credentials from a new login shell, then tell the agent to carry on
    #[arg(long)]
    recover: bool,
    /// Every limited agent, as with --recover
    #[arg(long, conflicts_with_all = ["session", "id"])]
    limited: bool,
    /// Move the conversation to this profile, which must run the same agent
    #[arg(long, value_name = "PROFILE")]
    profile: Option<String>,
    /// Repeating a key restarts nothing twice
    #[arg(long, value_name = "KEY")]
    id: Option<String>,
}

impl Stop {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let session = context::session(&context.client.view()?, self.session.as_deref())?.clone();
        let id = session.id;
        context.client.command(Command::Stop { session: id, close: self.close })?;
        await_end(context, &[id])?;
        context.print(&json!({"session": id, "closed": self.close}), || match self.close {
            true => format!("Closed {id}."),
            false => format!("Stopped {id}. `muster restart {id}` resumes it, and `muster stop {id} --close` removes it."),
        })?;
        if self.close {
            super::lifecycle::after_closing_session(context, &session.workspace)
        } else {
            Ok(())
        }
    }
}

/// Returns once none of these sessions is still being stopped.
pub fn await_end(context: &Context, ids: &[SessionId]) -> Result<(), Problem> {
    output::patiently("Waiting for processes to end…", || {
        context.client.watch()?.until(None, |view| {
            let is_stopping = |id| view.sessions.get(id).is_some_and(|session| session.stopping);
            Ok((!ids.iter().any(is_stopping)).then_some(()))
        })
    })
    .map(drop)
}

impl Restart {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let config = context.config()?;
        let profile = self.profile.as_deref().map(|name| config.profile(name)).transpose()?;
        // A profile takes the limited sessions of its own agent, and leaves the others.
        let fits = |id: &SessionId| {
            profile.is_none_or(|profile| view.sessions[id].agent.as_ref() == Some(&profile.agent))
        };
        let ids: Vec<_> = match self.limited {
            true => limited(&view).into_iter().filter(fits).collect(),
            false => vec![context::session(&view, self.session.as_deref())?.id],
        };
        let restart = |&session: &SessionId| {
            let command = Command::Restart {
                session,
                recover: self.recover || self.limited,
                profile: self.profile.clone(),
            };
            context.command(command, &format!("restart/{session}"), self.id.as_deref())
        };
        // One that cannot be restarted does not keep the others from it.
        let answers: Vec<_> = ids.iter().map(restart).collect();
        output::patiently("Restarting…", || {
            answers.into_iter().try_for_each(|answer| context.client.started(&answer?))
        })?;
        let value =
            if self.limited { json!({"sessions": ids}) } else { json!({"session": ids.first()}) };
        context.print(&value, || match ids.as_slice() {
            [] => "No agent is limited.".to_owned(),
            ids => format!("Restarted {}.", output::listed(ids)),
        })
    }
}
