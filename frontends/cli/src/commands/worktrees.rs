//! Worktrees that come from elsewhere than `new`: `child`, `adopt`, and Claude Code's hooks.

use std::path::PathBuf;

use clap::Args;
use muster_client::{Command, NewWorkspace, Place, Problem, Purpose, SiteKind, WorkspaceView};
use muster_events::limits::FRAME_BYTES_MAX;
use muster_events::{Conversation, PastAgent, Program, names};
use muster_home::files::real;
use serde::Deserialize;
use serde_json::json;

use super::lifecycle::carry_out;
use super::new::make;
use crate::context::{self, Context};
use crate::{input, output};

/// Make a worktree of another repository for this workspace's task, and print only its path
#[derive(Args)]
#[command(after_help = "Example:\n  cd \"$(muster child ../client)\"")]
pub struct Child {
    /// A folder in that repository, or its name in `muster repo`
    repo: PathBuf,
    /// Its name [default: this workspace's]
    name: Option<String>,
    /// The commit to branch from [default: HEAD]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
}

/// Make workspaces of worktrees that muster did not make
#[derive(Args)]
#[command(after_help = "\
muster may then close and reap them like its own. A main checkout is never adopted.

Examples:
  muster adopt ../api-hotfix
  muster adopt --all            Every worktree of this repository")]
pub struct Adopt {
    /// A folder in the worktree [default: this one]
    path: Option<PathBuf>,
    /// Its name [default: its folder's]
    #[arg(long, conflicts_with = "all")]
    name: Option<String>,
    /// Every worktree of that folder's repository
    #[arg(long)]
    all: bool,
}

/// Serve Claude Code's WorktreeCreate and WorktreeRemove hooks, so that `claude --worktree` uses muster
#[derive(Args)]
#[command(after_help = r#"In Claude Code's settings.json:
  {"hooks": {
    "WorktreeCreate": [{"hooks": [{"type": "command", "command": "muster worktree-hook"}]}],
    "WorktreeRemove": [{"hooks": [{"type": "command", "command": "muster worktree-hook"}]}]}}"#)]
pub struct WorktreeHook {}

fn new_worktree(name: Option<String>, folder: PathBuf, base: Option<String>) -> Command {
    let place = Place::Worktree { folder, base };
    Command::NewWorkspace(NewWorkspace { name, place, purpose: Purpose::Work, start: None })
}

impl Child {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let own = context.client.own_session().and_then(|id| view.sessions.get(&id));
        let around = || context::workspace(&view, None).ok().map(|it| it.workspace.clone());
        let parent = own.map(|it| it.workspace.clone()).or_else(around);
        let given = context::folder(context.client.home(), Some(self.repo.clone()))?;
        let listed = self.repo.to_str().and_then(|name| view.overview.repositories.get(name));
        let folder = listed.filter(|_| !given.exists()).map_or(given, |it| it.path.clone());
        let name = self.name.or_else(|| parent.as_ref().map(|it| it.name().to_owned()));
        let made = make(context, new_worktree(name, folder, self.base))?;
        if parent.is_some() {
            let (workspace, parent) = (made.workspace.clone(), parent.clone());
            context.client.command(Command::Attribute { workspace, parent, agent: None })?;
        }
        let value = json!({"workspace": made.workspace, "path": made.path, "branch": made.branch, "parent": parent});
        context.print(&value, || made.path.display().to_string())
    }
}

impl Adopt {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let folder = context::folder(context.client.home(), self.path)?;
        let folders =
            if self.all { context::git().linked_worktrees(&folder)? } else { vec![folder] };
        let adopt = |folder| make(context, Command::Adopt { folder, name: self.name.clone() });
        let adopted: Vec<_> = folders.into_iter().map(adopt).collect::<Result<_, _>>()?;
        let line =
            |it: &WorkspaceView| format!("{} is workspace {}.", it.path.display(), it.workspace);
        context.print(&adopted, || match adopted.is_empty() {
            true => "This repository has no worktree but its main checkout.".to_owned(),
            false => adopted.iter().map(line).collect::<Vec<_>>().join("\n"),
        })
    }
}

#[derive(Deserialize)]
#[serde(tag = "hook_event_name")]
enum Payload {
    WorktreeCreate { cwd: PathBuf, name: String, session_id: Option<String> },
    WorktreeRemove { worktree_path: PathBuf },
}

impl WorktreeHook {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let text =
            input::text_from(None, "hook's payload", FRAME_BYTES_MAX, "Check what calls this.")?;
        let payload = serde_json::from_str(&text).map_err(|error| {
            Problem::usage("This is not the payload of a WorktreeCreate or WorktreeRemove hook")
                .because(error)
                .hint("`muster worktree-hook --help` shows how to set the hooks up.")
        })?;
        match payload {
            Payload::WorktreeCreate { cwd, name, session_id } => {
                let name =
                    if names::check(&name).is_ok() { Some(name) } else { names::slug(&name) };
                let made = make(context, new_worktree(name, cwd, None))?;
                let agent = Some(PastAgent {
                    program: Program::Agent {
                        agent: "claude".to_owned(),
                        tier: None,
                        profile: None,
                    },
                    conversation: session_id.map(|id| Conversation { id, transcript: None }),
                    model: None,
                    effort: None,
                });
                context.client.command(Command::Attribute {
                    workspace: made.workspace,
                    parent: None,
                    agent,
                })?;
                output::line(&made.path.to_string_lossy())
            }
            Payload::WorktreeRemove { worktree_path } => {
                let (view, path) = (context.client.view()?, real(worktree_path));
                let known = view
                    .workspaces
                    .values()
                    .find(|it| it.path == path && it.kind == SiteKind::Worktree);
                let workspace = known.map(|it| it.workspace.clone()).ok_or_else(|| {
                    Problem::new(format!("{} is not one of muster's worktrees", path.display()))
                        .hint("`muster adopt` makes it one.")
                })?;
                carry_out(context, "Closing…", Command::Close { workspace, force: false }).map(drop)
            }
        }
    }
}
