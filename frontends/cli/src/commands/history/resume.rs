//! `history resume`.

use std::os::unix::process::CommandExt;
use std::process::Command;

use clap::Args;
use muster_client::{Problem, WorkspaceState};
use muster_home::Environment;
use muster_transcripts::Conversation;
use serde_json::json;

use super::selection::{Filter, Selection, tilde};
use crate::context::{self, Context};
use crate::input;
use crate::output::{self, cell};

const CHOICES_MAX: usize = 15;

/// Carry on a conversation, in this terminal or as a session
#[derive(Args)]
#[command(after_help = "\
The agent starts in the conversation's folder and profile. With --json it prints the command instead.

Examples:
  muster history resume --dir .          Choose among this folder's
  muster history resume 3f9c21ab --as-session")]
pub struct Resume {
    /// Its id, or a start or an end of that [default: choose from a list]
    conversation: Option<String>,
    /// Run it as a session of muster's, in a workspace that is its folder
    #[arg(long)]
    as_session: bool,
    #[command(flatten)]
    filter: Filter,
}

impl Resume {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let selection = Selection::read(context, &self.filter)?;
        let conversation = match &self.conversation {
            Some(id) => selection.history.find(id)?,
            None => choose(&selection)?,
        };
        let here = context::current_dir().ok();
        let (mut argv, folder) = conversation.way_back(here.as_deref())?;
        if conversation.cwd.as_deref().is_some_and(|cwd| cwd != folder) {
            refuse_if_parked(context, conversation)?;
            let gone = tilde(&selection.home, conversation.cwd.as_deref());
            output::warning(&format!("{gone} is gone, so the agent starts in this folder."));
        }
        if let Some(sign) = conversation.sign_of_use(selection.now) {
            output::warning(&format!(
                "The conversation may be going on elsewhere: {sign}. Two agents on it would mix \
                 their turns, so end the other first."
            ));
            // The agent is about to take the screen, and the warning with it.
            if !context.json {
                context.confirm("Resume it all the same?")?;
            }
        }
        if self.as_session {
            let answer = context.client.command(conversation.as_session(Some(folder))?)?;
            context.client.started(&answer)?;
            let (Some(workspace), Some(session)) = (&answer.workspace, answer.session) else {
                return Ok(());
            };
            let value = json!({"workspace": workspace, "session": session, "conversation": conversation.id});
            return context
                .print(&value, || format!("Session {session} carries it on in {workspace}."));
        }

        let configured = selection.config.agents.get(&conversation.root.agent);
        argv[0] = configured.and_then(|agent| agent.command.clone()).unwrap_or(argv[0].clone());
        if context.json {
            let (id, profile) = (&conversation.id, &conversation.root.profile);
            return output::json(
                &json!({"conversation": id, "command": argv, "cwd": folder, "profile": profile}),
            );
        }
        let mut env = Environment::current();
        conversation.root.enter(&mut env);
        env.set("PWD", folder.to_string_lossy());
        let mut agent = Command::new(&argv[0]);
        let error = agent.args(&argv[1..]).current_dir(folder).env_clear().envs(env).exec();
        Err(Problem::new(format!("Cannot run {}", argv[0]))
            .because(error)
            .hint("Check that the agent is installed and on your PATH."))
    }
}

/// Here, the agent would carry on a worktree's work in the wrong checkout.
fn refuse_if_parked(context: &Context, conversation: &Conversation) -> Result<(), Problem> {
    let view = context.view_without_starting().unwrap_or_default();
    let mut parked = view.workspaces.values().filter(|it| it.state == WorkspaceState::Parked);
    match parked.find(|it| !it.path.exists() && conversation.is_in(&it.path)) {
        Some(it) => Err(Problem::new(format!("Its workspace, {}, is parked", it.workspace))
            .hint(format!("Bring that back: muster resume {}", it.workspace))),
        None => Ok(()),
    }
}

fn choose(selection: &Selection) -> Result<&Conversation, Problem> {
    if !context::is_interactive() {
        return Err(Problem::usage(
            "No conversation was named, and there is no terminal to ask in",
        )
        .hint("Name one; `muster history` lists them."));
    }
    let mut choices = selection.listed();
    choices.truncate(CHOICES_MAX);
    if choices.is_empty() {
        return Err(Problem::new(selection.nothing("conversations")));
    }
    let mut numbers = 1..;
    super::table(selection, &choices, |_| cell(numbers.next().unwrap_or_default()))?;
    let number = input::answer_to("Resume which? ").parse::<usize>().ok();
    let chosen = number.and_then(|number| choices.get(number.checked_sub(1)?));
    chosen.copied().ok_or_else(|| Problem::new("Nothing was resumed"))
}
