//! `continue` and `reset`: get an agent going again.

use clap::Args;
use muster_client::{AgentState, Command, Problem, PromptKind, SessionId, View};

use super::send::{Patience, Sent, queued_by};
use crate::context::{self, Context};
use crate::output;

/// Tell agents at a usage or credit limit to carry on
#[derive(Args)]
#[command(after_help = "\
Sends ui.credit_recovery_prompt, once however often it is asked, after picking \"wait\" if the
agent shows a chooser. After switching accounts, use `muster restart --limited`.

Examples:
  muster continue fix-login
  muster continue --all")]
pub struct Continue {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    /// Every limited agent
    #[arg(long, conflicts_with = "session")]
    all: bool,
    #[command(flatten)]
    patience: Patience,
}

/// Clear an agent's context; the session, files and prompt history stay
#[derive(Args)]
pub struct Reset {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    #[command(flatten)]
    patience: Patience,
}

pub fn limited(view: &View) -> Vec<SessionId> {
    view.sessions
        .values()
        .filter(|session| session.state == AgentState::Limited)
        .map(|s| s.id)
        .collect()
}

impl Continue {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let ids = match self.all {
            true => limited(&view),
            false => vec![context::session(&view, self.session.as_deref())?.id],
        };
        if ids.is_empty() && !context.json {
            return output::line("No agent is limited.");
        }
        let answers: Vec<_> = ids
            .iter()
            .map(|&session| context.client.command(Command::Continue { session }))
            .collect();
        let mut watch = context.client.watch()?;
        let sent = ids.into_iter().zip(answers).map(|(id, answer)| {
            // An answer with no prompt means that an earlier one is already on its way.
            let receipts =
                watch.view().sessions.get(&id).into_iter().flat_map(|session| &session.prompts);
            let earlier = receipts.rev().find(|receipt| receipt.kind == PromptKind::Recovery);
            let queued = answer.and_then(|answer| {
                earlier.map_or_else(|| queued_by(&answer), |r| Ok((id, r.prompt)))
            });
            Sent { target: id.to_string(), queued }
        });
        let sent: Vec<_> = sent.collect();
        self.patience.report(context, &mut watch, &sent)
    }
}

impl Reset {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let mut watch = context.client.watch()?;
        let session = context::session(watch.view(), self.session.as_deref())?.id;
        context.confirm(&format!("Make {session} forget its conversation?"))?;
        let queued = queued_by(&context.client.command(Command::Reset { session })?);
        self.patience.report(context, &mut watch, &[Sent { target: session.to_string(), queued }])
    }
}
