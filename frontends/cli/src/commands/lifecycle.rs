//! `close`, `archive`, `resume`, `reap` and `undo`.

use clap::Args;
use muster_client::{
    Aftermath, Command, Logged, OnClose, Problem, SiteKind, View, WorkspaceId, WorkspaceState,
    WorkspaceView,
};
use muster_events::{Event, Verdict};
use serde_json::{Value, json};

use crate::context::{self, Context};
use crate::output::{self, Tone, cell, toned};

#[derive(Args)]
#[command(after_help = "\
Uncommitted changes become a `wip:` commit, and ignored files such as .env are set aside. A folder
that is not a worktree stays where it is. `muster resume` or `muster undo` brings it all back.

Examples:
  muster close fix-login
  muster archive old-idea --force")]
pub struct Close {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    /// Also when an agent has background work running
    #[arg(long)]
    force: bool,
}

/// Build a workspace's checkout again, and carry on with its agent and conversation
#[derive(Args)]
#[command(after_help = "\
It also rebuilds a folder that was deleted or moved.

Examples:
  muster resume fix-login
  muster resume api/fix-login --no-agent")]
pub struct Resume {
    /// [default: the one that this folder is in]
    workspace: Option<String>,
    /// Start no agent
    #[arg(long)]
    no_agent: bool,
}

/// Remove the worktrees and branches whose work has landed
#[derive(Args)]
#[command(after_help = "\
Whatever is dirty, unmerged, or has a session or any process in it is kept.

Examples:
  muster reap --dry-run      What would go, and why the rest would stay
  muster reap")]
pub struct Reap {
    /// [default: all]
    workspaces: Vec<String>,
    /// Change nothing
    #[arg(long)]
    dry_run: bool,
}

/// Reverse the last close, archive, reap or restore, files included
#[derive(Args)]
#[command(after_help = "\
Each undo goes one step further back. A reap can be undone for 30 days.

Examples:
  muster undo
  muster undo fix-login      The last thing done to that workspace")]
pub struct Undo {
    /// [default: any]
    workspace: Option<String>,
}

impl Close {
    pub fn run(self, context: &Context, archive: bool) -> Result<(), Problem> {
        let view = context.client.view()?;
        let found = context::workspace(&view, self.workspace.as_deref())?;
        let (workspace, force) = (found.workspace.clone(), self.force);
        let live = view.sessions_of(&workspace).filter(|it| it.is_live()).count();
        if live > 0 {
            context.confirm(&format!("End {} in {workspace}?", output::count(live, "session")))?;
        }
        let command = match archive {
            true => Command::Archive { workspace, force },
            false => Command::Close { workspace, force },
        };
        close(context, found, command)
    }
}

fn close(context: &Context, found: &WorkspaceView, command: Command) -> Result<(), Problem> {
    let id = &found.workspace;
    let aftermath = carry_out(context, "Saving and removing the checkout…", command)?;
    let view = await_closed(context, id)?;
    let mut lines = aftermath.account();
    if let Some(now) = view.workspaces.get(id) {
        if lines.is_empty() {
            lines.push(format!("{id} is {}.", now.state.name()));
        }
        if now.kind != SiteKind::Worktree {
            lines.push(format!("Its files stay in {}.", now.path.display()));
        }
        lines.push(format!("`muster resume {id}` brings it back."));
    }
    let mut value = described(&view, found);
    value["saved"] = json!(aftermath.events.iter().find_map(|it| match &it.event {
        Event::WorkspaceSaved(saved) => Some(saved),
        _ => None,
    }));
    context.print(&value, || lines.join("\n"))
}

fn await_closed(context: &Context, id: &WorkspaceId) -> Result<View, Problem> {
    let closed = context.client.watch()?.until(None, |view| {
        let is_closing =
            view.workspaces.get(id).is_some_and(|it| it.state == WorkspaceState::Closing);
        Ok((!is_closing && !view.sessions_of(id).any(|it| it.stopping)).then(|| view.clone()))
    });
    Ok(closed?.unwrap_or_default())
}

/// What `worktree.on_close` asks for, once a person has closed a session of this workspace.
pub fn after_closing_session(context: &Context, id: &WorkspaceId) -> Result<(), Problem> {
    let view = await_closed(context, id)?;
    let Some(found) = view.workspaces.get(id).filter(|_| !context.json) else { return Ok(()) };
    let is_vacant = found.kind == SiteKind::Worktree && view.sessions_of(id).next().is_none();
    match (found.state, view.overview.on_close) {
        (WorkspaceState::Parked, _) => {
            output::line(&format!("{id} is parked. `muster resume {id}` brings it back."))
        }
        (WorkspaceState::Live, OnClose::Ask) if is_vacant => {
            match context
                .agrees(&format!("That was the last session in {id}. Close the workspace too?"))
            {
                Some(true) => {
                    close(context, found, Command::Close { workspace: id.clone(), force: false })
                }
                Some(false) => Ok(()),
                None => output::line(&format!(
                    "{id} has no session left. `muster close {id}` puts it away."
                )),
            }
        }
        _ => Ok(()),
    }
}

impl Resume {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let found = context::workspace(&view, self.workspace.as_deref())?;
        let id = &found.workspace;
        let command = Command::Resume { workspace: id.clone(), no_agent: self.no_agent };
        let aftermath = carry_out(context, "Building the checkout…", command)?;
        let view = context.client.view()?;
        let agent = view.sessions_of(id).find(|it| it.agent.is_some() && it.is_live());
        let is_lost =
            aftermath.events.iter().any(|it| it.event == Event::SessionConversationLost {});
        let mut value = described(&view, found);
        (value["session"], value["conversation_lost"]) =
            (json!(agent.map(|it| it.id)), json!(is_lost));
        context.print(&value, || {
            let mut lines = aftermath.account();
            lines.push(match agent {
                Some(it) => {
                    format!("{} runs as {} in {}", it.program(), it.id, found.path.display())
                }
                None => format!(
                    "It is in {}. `muster spawn {id}` starts an agent there.",
                    found.path.display()
                ),
            });
            lines.join("\n")
        })
    }
}

impl Reap {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let view = context.client.view()?;
        let named =
            self.workspaces.iter().map(|name| Ok(view.find_workspace(name)?.workspace.clone()));
        let named: Vec<_> = named.collect::<Result<_, Problem>>()?;
        let mut verdicts =
            output::patiently("Looking at what has landed…", || context.client.verdicts())?;
        verdicts.retain(|it| named.is_empty() || named.contains(&it.workspace));
        for id in named {
            if !verdicts.iter().any(|it| it.workspace == id) {
                verdicts.push(Verdict {
                    workspace: id,
                    reason: Some("it is not a worktree".to_owned()),
                });
            }
        }
        let due = verdicts.iter().filter(|it| it.reason.is_none());
        let workspaces: Vec<_> = due.map(|it| it.workspace.clone()).collect();
        if !self.dry_run && !workspaces.is_empty() {
            let answer = context.client.command(Command::Reap { workspaces })?;
            let aftermath = output::patiently("Reaping…", || context.client.aftermath(&answer))?;
            verdicts
                .iter_mut()
                .filter(|it| it.reason.is_none())
                .for_each(|it| it.reason = why_kept(&aftermath, &it.workspace));
        }
        let action = |it: &Verdict| match (&it.reason, self.dry_run) {
            (Some(_), _) => ("kept", Tone::Faint),
            (None, true) => ("would reap", Tone::Good),
            (None, false) => ("reaped", Tone::Good),
        };
        if context.json {
            let row = |it: &Verdict| {
                let (landed, reaped) = (it.reason.is_none(), it.reason.is_none() && !self.dry_run);
                json!({"workspace": it.workspace, "reapable": landed, "reaped": reaped, "reason": it.reason})
            };
            return output::json(&verdicts.iter().map(row).collect::<Vec<_>>());
        }
        if verdicts.is_empty() {
            return output::line("There is no worktree to reap.");
        }
        let row = |it: &Verdict| {
            let reason = it.reason.as_deref().unwrap_or("it has landed");
            [cell(&it.workspace), toned(action(it).0, action(it).1), cell(reason)]
        };
        output::table(["WORKSPACE", "RESULT", "WHY"], verdicts.iter().map(row).collect())?;
        if !self.dry_run && verdicts.iter().any(|it| it.reason.is_none()) {
            output::aside("`muster undo` brings them back.");
        }
        Ok(())
    }
}

fn why_kept(aftermath: &Aftermath, id: &WorkspaceId) -> Option<String> {
    match aftermath.events.iter().rfind(|it| it.workspace == *id).map(|it| &it.event) {
        Some(Event::WorkspaceReaped {}) => None,
        Some(Event::WorkspaceRequestFailed { problem }) => Some(problem.causes.join(": ")),
        _ => Some("it changed in the meantime".to_owned()),
    }
}

impl Undo {
    pub fn run(self, context: &Context) -> Result<(), Problem> {
        let aftermath =
            carry_out(context, "Undoing…", Command::Undo { workspace: self.workspace })?;
        let view = context.client.view()?;
        let undone =
            aftermath.events.iter().filter_map(|Logged { workspace: id, event, .. }| match event {
                Event::WorkspaceUndone { record } => {
                    let now = view.workspaces.get(id);
                    let (state, path) = (now.map(|it| it.state), now.map(|it| &it.path));
                    Some(json!({"workspace": id, "undone": record, "state": state, "path": path}))
                }
                _ => None,
            });
        context.print(&undone.collect::<Vec<_>>(), || aftermath.account().join("\n"))
    }
}

/// Sends the command, and waits for all that it sets off.
pub fn carry_out(context: &Context, doing: &str, command: Command) -> Result<Aftermath, Problem> {
    let aftermath =
        output::patiently(doing, || context.client.aftermath(&context.client.command(command)?))?;
    aftermath.problem().map_or(Ok(aftermath), Err)
}

/// As `ls` has it. One that has just been reaped is described as it last was.
fn described(view: &View, before: &WorkspaceView) -> Value {
    view.workspaces.get(&before.workspace).map_or_else(
        || {
            let mut value = json!(before);
            value["state"] = json!("reaped");
            value
        },
        |now| json!(now),
    )
}
