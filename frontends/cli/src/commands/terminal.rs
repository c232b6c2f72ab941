//! `read`, `keys` and `attach`, which reach a session's holder directly.

use std::path::PathBuf;

use clap::Args;
use muster_client::{AgentState, Problem, SessionId};
use muster_terminal::input::{Input, Key};
use muster_terminal::{Detached, last_terminal_of};
use serde_json::json;

use crate::context::{self, Context, any_session};
use crate::output;

/// Print a session's screen as text
#[derive(Args)]
#[command(after_help = "Example:\n  muster read fix-login --lines 200")]
pub struct Read {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
    /// Print the last N lines, scrollback included
    #[arg(long, value_name = "N")]
    lines: Option<usize>,
}

/// Press keys in a session, as if you were typing there
#[derive(Args)]
#[command(after_help = "\
Examples:
  muster keys fix-login esc
  muster keys s3 down enter
  muster keys s3 ctrl-c")]
pub struct Keys {
    session: String,
    /// A character, or a name such as enter, esc, tab, space, up, ctrl-c or shift-enter
    #[arg(required = true, value_name = "KEY")]
    keys: Vec<Key>,
}

/// Show one session full screen; ]]q leaves it running
#[derive(Args)]
pub struct Attach {
    /// [default: the one of the workspace that this folder is in]
    session: Option<String>,
}

impl Read {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (id, dir) = terminal(context, self.session.as_deref())?;
        let text = muster_terminal::read(&dir, self.lines)?;
        context
            .print(&json!({"session": id, "text": text}), || text.trim_end_matches('\n').to_owned())
    }
}

impl Keys {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (id, dir) = terminal(context, Some(&self.session))?;
        if !muster_terminal::is_alive(&dir) {
            return Err(
                Problem::new(format!("Session {id} is not running")).hint("`muster ls` shows why.")
            );
        }
        let inputs: Vec<_> = self.keys.into_iter().map(Input::Key).collect();
        muster_terminal::press(&dir, &inputs)?;
        if context.json { output::json(&json!({"session": id})) } else { Ok(()) }
    }
}

impl Attach {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let (id, dir) = terminal(context, self.session.as_deref())?;
        if !context::is_interactive() {
            return Err(Problem::usage("attach needs a terminal").hint(format!(
                "`muster read {id}` prints the screen, and `muster keys {id}` types."
            )));
        }
        if context.client.own_session() == Some(id) {
            return Err(Problem::new(format!("This is session {id}, which cannot show itself"))
                .hint("Attach from another terminal."));
        }
        output::aside(&match muster_terminal::attach(&dir)? {
            Detached::Left => format!("Left {id}, which runs on."),
            Detached::Exited(_) | Detached::Gone => {
                format!("{id} has ended. `muster read {id}` shows its last screen.")
            }
        });
        Ok(())
    }
}

/// The folder of a session's holder. An id whose holder runs needs no daemon.
fn terminal(context: &Context, target: Option<&str>) -> Result<(SessionId, PathBuf), Problem> {
    let last_of = |id| last_terminal_of(&context.client.home().terminals_dir(), id);
    if let Some(id) = target.and_then(|target| target.parse().ok())
        && let Some(dir) = last_of(id).filter(|dir| muster_terminal::is_alive(dir))
    {
        return Ok((id, dir));
    }
    let id = match target {
        Some(target) => any_session(context, target)?,
        None => context::session(&context.client.view()?, None)?.id,
    };
    let dir = context.client.watch()?.until(None, |view| {
        Ok(match view.sessions.get(&id) {
            Some(session) if session.state == AgentState::Starting && session.pid.is_none() => None,
            Some(session) => Some(Some(context.client.terminal_dir(session))),
            None => Some(last_of(id)),
        })
    })?;
    let gone =
        || Problem::new(format!("Session {id} has closed, and its screen is no longer kept"));
    Ok((
        id,
        dir.flatten()
            .ok_or_else(|| gone().hint(format!("`muster log --session {id}` tells its story.")))?,
    ))
}
